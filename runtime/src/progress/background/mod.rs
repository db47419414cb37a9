//! Work that advances while the program computes: triggered operations, futures and non-blocking collectives.
//!
//! Every wait polls it, and so does the progress thread when no thread waits. Whoever adds work starts that thread.

mod due;
mod poll;
mod signal_words;
mod sleeper;
mod tasks;
mod waitlist;
#[cfg(test)]
mod waitlist_tests;
mod work;

pub(crate) use due::Deferred;
pub use poll::issue_due;
pub(crate) use poll::{clear, describe_source, poll, serve, take_attendance};
pub(crate) use signal_words::{defer, read_all_words, read_words_in, retire_words};
pub(crate) use tasks::{Task, TaskStatus, spawn};
pub use waitlist::read_counter;
pub(crate) use waitlist::{Entry, Key, Waitlist};
pub(crate) use work::{advances, is_idle, park, unpark};

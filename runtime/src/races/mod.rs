//! The race detector. Every PE logs its accesses and its synchronisation, and a thread on PE 0 analyses all logs.
//!
//! The analysis follows only the standard's rules, so it knows nothing of transports or of when an operation really ended.

mod analysis;
mod callers;
mod calls;
mod collector;
mod filter;
mod hooks;
mod log;
mod record;
mod recorder;
mod ring;
mod service;
mod streak;
mod thread_end;

pub use hooks::{Hooks, attach, is_attached};
pub(crate) use service::{RaceDetector, STATUS, end_log, has_raced, settle};

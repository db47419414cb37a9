//! Services that know nothing of a job: errors, the log, settings, and the operating system.

pub(crate) mod bias;
pub(crate) mod comparison;
#[cfg(test)]
pub(crate) mod counting_allocator;
pub(crate) mod error;
pub(crate) mod interpreter;
pub(crate) mod language;
pub(crate) mod log;
pub(crate) mod os;
pub(crate) mod primitive;
pub(crate) mod ranges;
pub(crate) mod sanitizer;
pub(crate) mod settings;
mod spin_lock;
pub(crate) mod spin_mutex;
pub(crate) mod statics;
pub(crate) mod stream_mutex;
pub(crate) mod sweep;
pub(crate) mod symbols;
pub(crate) mod valgrind;

//! Remembers the job's latest panic for later messages, because a test harness may have hidden the original report.

use std::fmt::Display;
use std::panic::PanicHookInfo;
use std::thread;

use parking_lot::Mutex;

use crate::base::log;
use crate::bootstrap;
use crate::fatal::PANIC_STATUS;
use crate::job::Job;

/// A static, because the panic hook writes it.
static LATEST: Mutex<Option<String>> = Mutex::new(None);

pub(super) fn clear() {
    *LATEST.lock() = None;
}

pub(super) fn record(panic: &PanicHookInfo) {
    let location = panic.location().map_or_else(String::new, |location| format!(" at {location}"));
    let text = panic.payload_as_str().map_or_else(String::new, |text| format!(": {text}"));
    let thread = thread::current();
    *LATEST.lock() =
        Some(format!("thread '{}' panicked{location}{text}", thread.name().unwrap_or("<unnamed>")));
}

/// The latest panic, worded as Rust words it.
pub(crate) fn latest() -> Option<String> {
    LATEST.lock().clone()
}

/// Ends the job, and names the latest panic as the cause.
pub(super) fn end_job(job: &Job, reason: impl Display) -> ! {
    bootstrap::defer_to_ending();
    let panic = latest().map_or_else(String::new, |panic| format!(": {panic}"));
    log::report(format_args!("a panic ends the job{reason}{panic}"));
    job.termination.end_job(PANIC_STATUS)
}

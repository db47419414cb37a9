//! Ends the job over a mistake or a failure that no caller can handle.

use std::fmt::Display;
use std::time::Duration;

use crate::base::error::Routine;
use crate::base::log::report;
use crate::base::{interpreter, settings, symbols};
use crate::bootstrap;

/// The status of a Rust program that panicked.
pub(crate) const PANIC_STATUS: i32 = 101;

/// Prints the routine, this PE's number and the cause, and ends the whole job.
#[cold]
#[inline(never)]
pub fn fatal(routine: Routine, cause: impl Display) -> ! {
    bootstrap::defer_to_ending();
    let caller = settings::verbosity()
        .source_lines
        .then(|| interpreter::source_line().or_else(|| symbols::source_line(&symbols::return_addresses())))
        .flatten();
    report(format_args!(
        "{routine}: {cause}{}",
        caller.map_or_else(String::new, |line| format!("\n  called at {line}"))
    ));
    bootstrap::abort(1)
}

/// Like [`fatal`], for a PE that cannot be reached. It waits first: if that PE has died, the launcher or the failure
/// detector can say how, and end the job with the right status.
#[cold]
pub(crate) fn fatal_loss(routine: Routine, cause: impl Display) -> ! {
    std::thread::sleep(Duration::from_millis(500));
    fatal(routine, cause)
}

/// Runs a callback of the program, and ends the job if it panics, because a panic must not unwind through the
/// runtime. `source` names the callback in the message.
#[inline(always)]
pub(crate) fn without_unwinding<R>(source: &'static str, code: impl FnOnce() -> R) -> R {
    let guard = scopeguard::guard((), |()| end_after_panic(source));
    let result = code();
    scopeguard::ScopeGuard::into_inner(guard);
    result
}

/// Ends the job on behalf of a thread that is panicking in `source`.
#[cold]
pub(crate) fn end_after_panic(source: &str) -> ! {
    let thread = std::thread::current();
    let name = thread.name().unwrap_or("<unnamed>");
    report(format_args!("a panic ends the job, because it came from {source}, on thread '{name}'"));
    bootstrap::abort(PANIC_STATUS)
}

//! Ends the job over a mistake or a failure that no caller can handle.

use std::backtrace::Backtrace;
use std::fmt::Display;
use std::time::Duration;

use crate::error::Routine;
use crate::message::report;
use crate::{bootstrap, settings};

/// The status of a Rust program that panicked.
pub(crate) const PANIC_STATUS: i32 = 101;

/// Ends the whole job with the routine, this PE and the cause.
#[cold]
#[inline(never)]
pub fn fatal(routine: Routine, cause: impl Display) -> ! {
    bootstrap::defer_to_ending();
    let caller: Option<String> =
        settings::checking().then(|| source_line(&Backtrace::force_capture())).flatten();
    report(format_args!(
        "{routine}: {cause}{}",
        caller.map_or_else(String::new, |line| format!("\n  called at {line}"))
    ));
    bootstrap::abort(1)
}

/// [`fatal`], for the loss of another PE. If that PE has died, its launcher or its neighbour knows how, and gets
/// the time to say so first and to end the job with the right status.
#[cold]
pub(crate) fn fatal_loss(routine: Routine, cause: impl Display) -> ! {
    std::thread::sleep(Duration::from_millis(500));
    fatal(routine, cause)
}

/// Runs code of the program from inside the runtime, which a panic must not unwind. `source` names that code.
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

/// The file and line of the innermost frame that is the program's own, if it has debug information.
pub(crate) fn source_line(backtrace: &Backtrace) -> Option<String> {
    const OUR_NAMES: [&str; 8] =
        ["tally::", "tally_c::", "std::", "core::", "alloc::", "shmem", "pshmem", "__rust"];
    // An inlined frame may have a bare name, and is known by its file.
    const OUR_FILES: [&str; 4] = ["/rustc/", "runtime/src/", "bindings/c/src/", "/tally-shmem-"];
    // The standard library offers frames only as text: a numbered name, then perhaps "at FILE:LINE".
    let text: String = backtrace.to_string();
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(frame) = lines.next() {
        let name: &str =
            frame.split_once(": ").map_or(frame, |(_, name)| name).trim_start_matches(['<', '&']);
        let place: Option<&str> =
            lines.next_if(|line| line.starts_with("at ")).map(|line| &line["at ".len()..]);
        let is_our_file =
            |place: &str| place.contains(".rs:") && OUR_FILES.iter().any(|part| place.contains(part));
        if !OUR_NAMES.iter().any(|prefix| name.starts_with(prefix)) && !place.is_some_and(is_our_file) {
            return place.map(str::to_owned);
        }
    }
    None
}

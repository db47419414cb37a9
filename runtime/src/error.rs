//! Errors that a caller can handle, and the messages of those that end the job.

use std::backtrace::Backtrace;
use std::fmt::{self, Display};
use std::io::Write;

use crate::{bootstrap, settings};

/// The name of the user's call, for messages.
pub type Routine = &'static str;

/// The result of a call that the caller can recover from.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An environment variable is malformed.
    Setting,
    /// The job could not be formed.
    Launch,
    /// No network could be started, or an operation on it failed.
    Fabric,
    /// The symmetric heap cannot hold the request.
    OutOfMemory,
    /// Some other resource ran out, or the system refused it.
    Resource,
    /// An argument is out of range.
    InvalidArgument,
    /// PEs disagree on the arguments or the order of a collective call.
    Mismatch,
    /// A wait ran out of time.
    TimedOut,
    /// An operation that a counter counts has failed.
    OperationFailed,
}

/// What went wrong, with the remedy where there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string().into() }
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Prints one line that names this PE, in a single write so that lines of PEs do not mix.
pub fn report(message: impl Display) {
    let line: String = match bootstrap::known_pe() {
        Some(pe) => format!("tally: PE {pe}: {message}\n"),
        None => format!("tally: {message}\n"),
    };
    // Nothing is left to tell the user with if standard error is closed.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Reports something that the job survives.
pub fn warn(message: impl Display) {
    report(format_args!("warning: {message}"));
}

/// Reports a choice that the runtime made, under `SHMEM_DEBUG`.
pub fn debug(message: impl Display) {
    if settings::debugging() {
        report(message);
    }
}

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

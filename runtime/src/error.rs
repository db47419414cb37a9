//! Errors that a caller can handle, and the messages of those that end the job.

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
    report(format_args!("{routine}: {cause}"));
    bootstrap::abort(1)
}

//! Errors that a caller can handle.

use std::fmt::{self, Display};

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

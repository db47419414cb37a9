//! The limit on open files (`ulimit -n`): raising it, measuring what is left, and naming it when it is reached.

use std::fmt::Display;
use std::io;
use std::os::fd::RawFd;

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::standard::FIRST_ORDINARY;
use crate::base::error::{Error, ErrorKind, Result};

/// One more than the highest number that a new descriptor can have.
pub(crate) fn limit() -> usize {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(RawFd::MAX as u64) as usize
}

/// How many more descriptors can be opened, counted up to `enough`.
pub(crate) fn spare(enough: usize) -> usize {
    // SAFETY: this command only reads a flag, and fails on a number that is not open.
    let is_free = |&number: &RawFd| unsafe { libc::fcntl(number, libc::F_GETFD) } < 0;
    // The highest numbers are the last to be used, so this search is short unless the limit is near.
    (FIRST_ORDINARY..limit() as RawFd).rev().filter(is_free).take(enough).count()
}

/// Raises the soft limit by `wanted`, if that many sockets would use up descriptors that the program counts on.
pub(crate) fn make_room(wanted: usize) {
    let soft = limit();
    if wanted > soft / 8 || spare(wanted) < wanted {
        let maximum = getrlimit(Resource::Nofile).maximum;
        let raised = ((soft + wanted) as u64).min(maximum.unwrap_or(u64::MAX));
        // If this fails and the room is needed, the call that needs it says so.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum });
    }
}

/// Makes room for `needed` more descriptors, or fails with the limit, the need and the remedy.
pub(crate) fn require(needed: usize, purpose: &str) -> Result<()> {
    make_room(needed);
    if spare(needed) < needed {
        return Err(Error::new(ErrorKind::Resource, describe_shortage(format_args!("{needed} {purpose}"))));
    }
    Ok(())
}

/// Whether a call failed because this process may open no more files.
pub(crate) fn is_exhaustion(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(libc::EMFILE)
}

/// The error for `what`, which takes one descriptor and could not be created.
pub(crate) fn creation_error(what: &str, cause: Errno) -> Error {
    let message = match cause {
        Errno::MFILE => describe_shortage(format_args!("1 for {what}")),
        _ => format!("cannot create {what}: {cause}"),
    };
    Error::new(ErrorKind::Resource, message)
}

/// A message with the limit, the need and the remedy. `need` completes "Tally needs ...".
pub(crate) fn describe_shortage(need: impl Display) -> String {
    let limit = limit();
    format!(
        "too few file descriptors: this PE has {} free under its limit of {limit}, but Tally needs {need}; \
         raise `ulimit -n`",
        spare(limit)
    )
}

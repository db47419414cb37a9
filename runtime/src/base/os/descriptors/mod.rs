//! The one way in which the runtime opens file descriptors.
//!
//! The kernel gives a new descriptor the lowest free number. If the program has closed a standard stream, that number
//! is 0, 1 or 2, and the program's own output would then land in symmetric memory or in a connection. So every call
//! that opens a descriptor goes through [`open!`], and every call into a library that may open one goes through
//! [`guarded`]. `runtime/clippy.toml` forbids the bare calls.

mod limit;
mod standard;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::Path;

pub(crate) use limit::{creation_error, describe_shortage, is_exhaustion, limit, make_room, require, spare};
use rustix::fs::{Mode, OFlags};
pub(crate) use standard::{Relocate, guarded, guarded_if, is_any_closed};

/// Evaluates a call that returns a `Result` of new descriptors, none of which is then 0, 1 or 2.
macro_rules! open {
    ($call:expr) => {
        $crate::base::os::descriptors::guarded(|| {
            #[allow(clippy::disallowed_methods)]
            let opened = $call;
            opened.and_then(|opened| {
                $crate::base::os::descriptors::Relocate::relocate(opened).map_err(Into::into)
            })
        })
    };
}
pub(crate) use open;

/// The guarded form of `rustix::fs::open`.
pub(crate) fn open_file(path: &str, flags: OFlags, mode: Mode) -> rustix::io::Result<OwnedFd> {
    open!(rustix::fs::open(path, flags, mode))
}

/// The text of a file. Bytes that are not UTF-8, as in the paths that `/proc` lists, are replaced.
pub(crate) fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = Vec::new();
    open!(File::open(path))?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The names in a directory, or none if it cannot be read.
pub(crate) fn list_directory(path: &str) -> Vec<OsString> {
    #[allow(clippy::disallowed_methods)]
    guarded(|| {
        std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    })
}

//! Bindings to libpmix, loaded at run time.
//!
//! Only calls and layouts that all releases since PMIx 2.1 share are bound.

#[allow(non_camel_case_types, non_snake_case, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated;

use std::ffi::OsStr;

pub use generated::*;
use libloading::os::unix::{Library as Handle, RTLD_GLOBAL, RTLD_LAZY};

/// The name that the library has on the search path.
pub const SONAME: &str = "libpmix.so.2";

/// Loads the library; the error is the dynamic linker's text.
///
/// # Safety
/// `path` must name a libpmix, whose initialisers run.
pub unsafe fn load(path: &OsStr) -> Result<Library, String> {
    // SAFETY: the caller vouches for the library. Its plug-ins may expect its symbols to be global.
    unsafe {
        Handle::open(Some(path), RTLD_LAZY | RTLD_GLOBAL).and_then(|handle| Library::from_library(handle))
    }
    .map_err(|cause| cause.to_string())
}

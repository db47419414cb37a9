//! Ownership of libfabric's objects, calls through their tables, and their error codes.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::{self, NonNull};

use tally_libfabric_sys::{FI_EAGAIN, FI_ENOMEM, FI_ENOSYS, FI_EPERM, Library, fid};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log;

/// `call!(object => table.entry(arguments))` calls an entry of one of an object's tables, with the
/// object as its first argument. The status is an `isize`; a missing entry gives `-FI_ENOSYS`.
macro_rules! call {
    ($object:expr => $table:ident . $entry:ident ($($argument:expr),*)) => {{
        let object = $object;
        match (*(*object).$table).$entry {
            Some(entry) => entry(object.cast() $(, $argument)*) as isize,
            None => $crate::fabric::ofi::object::UNSUPPORTED,
        }
    }};
}
pub(super) use call;

pub(super) const UNSUPPORTED: isize = status(FI_ENOSYS);

/// What a call returns for the error `code`.
pub(super) const fn status(code: u32) -> isize {
    -(code as isize)
}

/// A failed call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Failure {
    pub call: &'static str,
    pub status: isize,
}

pub(super) fn check(call: &'static str, status: isize) -> Result<(), Failure> {
    if status < 0 { Err(Failure { call, status }) } else { Ok(()) }
}

impl Failure {
    /// Whether this is the kernel's refusal to pin more memory.
    pub(super) fn lacks_locked_memory(self) -> bool {
        [FI_ENOMEM, FI_EPERM, FI_EAGAIN].map(status).contains(&self.status)
    }

    pub(super) fn explain(self, library: &Library) -> Error {
        // SAFETY: fi_strerror takes any number and gives a static string.
        let cause = unsafe { text((library.strerror)(-self.status as c_int)) };
        Error::new(ErrorKind::Fabric, format_args!("{}: {cause}", self.call))
    }
}

/// # Safety
/// `string` is null or a C string.
pub(super) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { string.as_ref().map(|start| CStr::from_ptr(start).to_string_lossy().into_owned()) }
        .unwrap_or_default()
}

/// An open `fid_*` object, closed when dropped. Its owner drops it before those that it depends on.
pub(super) struct Fid<T>(NonNull<T>);

impl<T> Fid<T> {
    /// # Safety
    /// `T` starts with a `fid`, and `open` stores an open object wherever it reports success.
    pub(super) unsafe fn open(
        call: &'static str,
        open: impl FnOnce(*mut *mut T) -> isize,
    ) -> Result<Self, Failure> {
        let mut object = ptr::null_mut();
        check(call, open(&mut object))?;
        NonNull::new(object).map(Self).ok_or(Failure { call, status: UNSUPPORTED })
    }

    pub(super) fn raw(&self) -> *mut T {
        self.0.as_ptr()
    }

    pub(super) fn fid(&self) -> *mut fid {
        self.raw().cast()
    }

    /// # Safety
    /// `argument` is what `command` takes.
    pub(super) unsafe fn control<A>(&self, command: u32, argument: *mut A) -> isize {
        // SAFETY: the object is open; the rest is the caller's promise.
        unsafe { call!(self.fid() => ops.control(command as c_int, argument.cast())) }
    }

    pub(super) fn bind<U>(&self, call: &'static str, other: &Fid<U>, flags: u64) -> Result<(), Failure> {
        // SAFETY: both objects are open.
        check(call, unsafe { call!(self.fid() => ops.bind(other.fid(), flags)) })
    }
}

impl<T> Drop for Fid<T> {
    fn drop(&mut self) {
        // SAFETY: the object is open, and nothing else closes it.
        let status = unsafe { call!(self.fid() => ops.close()) };
        if status < 0 {
            log::debug(format_args!("closing a {} failed with {status}", std::any::type_name::<T>()));
        }
    }
}

//! Ownership of the objects that libibverbs makes.

use std::ffi::c_int;
use std::io;
use std::ptr::NonNull;

use tally_rdma_core_sys::Library;

use crate::base::log;

/// The library's functions.
pub(super) fn verbs() -> &'static Library {
    tally_rdma_core_sys::library().expect("a device is listed only once the library is loaded")
}

/// The result of a call that returns 0 or an error number.
pub(super) fn check(status: c_int) -> io::Result<()> {
    match status {
        0 => Ok(()),
        -1 => Err(io::Error::last_os_error()),
        _ => Err(io::Error::from_raw_os_error(status.abs())),
    }
}

/// Destroyed on drop. Its owner declares it before the objects that it depends on.
pub(super) struct IbvObject<T> {
    raw: NonNull<T>,
    destroy: unsafe extern "C" fn(*mut T) -> c_int,
    process: u32,
}

// SAFETY: libibverbs' objects belong to no thread, and its calls on them are thread-safe.
unsafe impl<T> Send for IbvObject<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for IbvObject<T> {}

impl<T> IbvObject<T> {
    /// # Safety
    /// `raw` has just come from the call that `destroy` undoes, which sets `errno` if it gives null.
    pub(super) unsafe fn own(
        raw: *mut T,
        destroy: unsafe extern "C" fn(*mut T) -> c_int,
    ) -> io::Result<Self> {
        let raw = NonNull::new(raw).ok_or_else(io::Error::last_os_error)?;
        Ok(Self { raw, destroy, process: std::process::id() })
    }

    pub(super) fn raw(&self) -> *mut T {
        self.raw.as_ptr()
    }

    /// For the fields that are fixed at creation.
    pub(super) fn fields(&self) -> &T {
        // SAFETY: the object lives until we drop, and the library changes it only inside our calls.
        unsafe { self.raw.as_ref() }
    }
}

impl<T> Drop for IbvObject<T> {
    fn drop(&mut self) {
        // A forked child shares the device's descriptor, and would destroy its parent's object.
        if std::process::id() != self.process {
            return;
        }
        // SAFETY: we own the object, and this is the call that undoes its creation.
        if let Err(cause) = check(unsafe { (self.destroy)(self.raw()) }) {
            log::warn(format_args!("cannot release an {}: {cause}", std::any::type_name::<T>()));
        }
    }
}

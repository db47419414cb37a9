//! A pointer into the runtime that a handle may outlast, as long as it is then only dropped.

use std::ops::Deref;
use std::ptr::NonNull;

/// Like a `&T`, but allowed to dangle: a handle goes out of scope after finalize, and may free its target.
pub struct Lent<T>(NonNull<T>);

// SAFETY: it is used as a `&T` is.
unsafe impl<T: Sync> Send for Lent<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Lent<T> {}

impl<T> Lent<T> {
    /// # Safety
    /// The result must not be dereferenced once `target` is gone.
    #[inline]
    pub unsafe fn new(target: &T) -> Self {
        Self(target.into())
    }
}

impl<T> Clone for Lent<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T> Deref for Lent<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the promise made to `new`.
        unsafe { self.0.as_ref() }
    }
}

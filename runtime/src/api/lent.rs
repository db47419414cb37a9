//! A reference without a lifetime, for handles that may be dropped after their target is gone.

use std::ops::Deref;
use std::ptr::NonNull;

/// Like a `&T`, but allowed to dangle. A handle may go out of scope after finalize has freed its target, or may free
/// the target itself while it is being dropped.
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

//! The C library's copy, which is assembly tuned to this CPU.

use std::ffi::c_void;

/// # Safety
/// `source` is readable and `dest` writable for `bytes`.
#[inline(always)]
pub(super) unsafe fn memmove(dest: *mut u8, source: *const u8, bytes: usize) {
    type Move = unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void;
    static MOVE: Move = libc::memmove;
    // SAFETY: the volatile read of a constant hides the callee from the compiler; the caller vouches for the ranges.
    unsafe { (&raw const MOVE).read_volatile()(dest.cast(), source.cast(), bytes) };
}

//! Finds the domain of an address that the program has passed.

use std::ptr::NonNull;

use super::buffer::Buffer;
use super::device;
use super::domain::MemoryDomain;
use super::local_segments::LOCAL_SEGMENTS;
use super::strided::Strided;

impl Buffer {
    /// A buffer that the program has passed; `None` for a null pointer.
    #[inline(always)]
    pub fn at(start: *const u8) -> Option<Self> {
        let start = NonNull::new(start.cast_mut())?.as_ptr();
        let domain = if device::is_in_use() { look_up(start) } else { MemoryDomain::Host };
        // SAFETY: the pointer is not null.
        Some(unsafe { Self::in_domain(domain, start) })
    }
}

#[cold]
#[inline(never)]
fn look_up(address: *const u8) -> MemoryDomain {
    match LOCAL_SEGMENTS.locate(address, 1) {
        Some(at) => at.segment.domain(),
        None if device::current().is_some_and(|device| device.holds(address)) => MemoryDomain::Device,
        None => MemoryDomain::Host,
    }
}

/// [`super::copy`] between any two domains.
///
/// # Safety
/// `source` is readable and `dest` writable for `bytes`.
#[inline(always)]
pub(crate) unsafe fn copy_anywhere(dest: *mut u8, source: *const u8, bytes: usize) {
    #[cold]
    #[inline(never)]
    unsafe fn by_domain(dest: *mut u8, source: *const u8, bytes: usize) {
        if let Some((dest, source)) = Buffer::at(dest).zip(Buffer::at(source)) {
            // SAFETY: passed on from our caller.
            unsafe { dest.copy_from(source, Strided::contiguous(bytes)) }
        }
    }
    // SAFETY: passed on from our caller.
    unsafe {
        if device::is_in_use() {
            by_domain(dest, source, bytes)
        } else {
            super::copy::copy(dest, source, bytes)
        }
    }
}

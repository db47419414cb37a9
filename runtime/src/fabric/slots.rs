//! Equal buffers in one mapping, which a back end registers once: for packets and bounced transfers.

use std::ptr::{self, NonNull};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::limits;

/// The mapping is zeroed and page-aligned, and takes memory only as it is touched or registered.
pub(crate) struct Slots {
    start: NonNull<u8>,
    slot_bytes: usize,
    count: usize,
    /// A stack, so that a light load keeps to a few slots that are in the cache.
    free: Vec<u32>,
}

impl Slots {
    pub(crate) fn new(count: usize, slot_bytes: usize) -> Result<Self> {
        let slot_bytes = slot_bytes.next_multiple_of(64);
        let bytes = count * slot_bytes;
        // SAFETY: a new mapping at an address of the kernel's choice.
        let mapped = unsafe {
            mmap_anonymous(ptr::null_mut(), bytes, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)
        };
        let start = mapped.map_err(|cause| {
            Error::new(
                ErrorKind::Resource,
                format_args!(
                    "cannot map {bytes} bytes of network buffers: {cause}; {}",
                    limits::explain_mapping_failure(bytes)
                ),
            )
        })?;
        let start = NonNull::new(start.cast()).expect("mmap gives no null mapping");
        Ok(Self { start, slot_bytes, count, free: (0..count as u32).rev().collect() })
    }

    /// The whole mapping, for registration.
    pub(crate) fn span(&self) -> (*mut u8, usize) {
        (self.start.as_ptr(), self.count * self.slot_bytes)
    }

    pub(crate) fn address(&self, slot: u32) -> *mut u8 {
        debug_assert!((slot as usize) < self.count);
        self.start.as_ptr().wrapping_add(slot as usize * self.slot_bytes)
    }

    pub(crate) fn take(&mut self) -> Option<u32> {
        self.free.pop()
    }

    pub(crate) fn give_back(&mut self, slot: u32) {
        self.free.push(slot);
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        let (start, bytes) = self.span();
        // SAFETY: our own mapping. Its owner closes the endpoint that uses it first.
        let _ = unsafe { munmap(start.cast(), bytes) };
    }
}

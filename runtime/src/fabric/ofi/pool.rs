//! Equal buffers that are registered once, and added a batch at a time as they are needed.

use std::ffi::c_void;
use std::ptr;

use super::regions::Regions;
use super::resources::Resources;
use crate::base::error::Result;
use crate::fabric::slots::Slots;

/// A buffer, and what the provider knows its registration by.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub start: *mut u8,
    pub descriptor: *mut c_void,
}

/// Dropping it unmaps the buffers, so it must outlive the endpoint and its regions.
pub(super) struct Pool {
    /// What the buffers are for, in an error.
    purpose: &'static str,
    pub slot_bytes: usize,
    access: u64,
    /// A stack, so that a light load keeps to a few slots that are in the cache.
    free: Vec<Slot>,
    batches: Vec<Slots>,
    /// Growth has failed once, and is not tried again.
    pub is_full: bool,
}

impl Pool {
    pub(super) fn new(purpose: &'static str, slot_bytes: usize, access: u64) -> Self {
        Self { purpose, slot_bytes, access, free: Vec::new(), batches: Vec::new(), is_full: false }
    }

    #[cold]
    pub(super) fn grow(&mut self, count: usize, regions: &mut Regions, resources: &Resources) -> Result<()> {
        self.is_full = true;
        let batch = Slots::new(count, self.slot_bytes)?;
        let descriptor = if resources.takes_descriptors {
            let (start, bytes) = batch.span();
            // SAFETY: the pool outlives the regions.
            unsafe { regions.keep(resources, self.purpose, start, bytes, self.access) }?
        } else {
            ptr::null_mut()
        };
        self.free
            .extend((0..count as u32).rev().map(|index| Slot { start: batch.address(index), descriptor }));
        self.batches.push(batch);
        self.is_full = false;
        Ok(())
    }

    #[inline]
    pub(super) fn take(&mut self) -> Option<Slot> {
        self.free.pop()
    }

    #[inline]
    pub(super) fn give_back(&mut self, slot: Slot) {
        self.free.push(slot);
    }
}

//! The collective calls of the device heap. They are those of the host's heap, and the first opens the devices.

use std::ptr::{self, NonNull};

use super::{kernel_queue, open, sharing};
use crate::base::error::{Result, Routine};
use crate::base::spin_mutex::SpinGuard;
use crate::fatal::fatal;
use crate::instrument;
use crate::job::{self, Job};
use crate::memory::device::DeviceHeap;
use crate::memory::{Allocator, GRANULE, LOCAL_SEGMENTS, Segment};
use crate::symmetric::blocks::{self, Heap, HeapRequest, Refusal};

#[derive(Clone, Copy)]
struct OnDevice<'a>(&'a Job, &'a DeviceHeap);

impl<'a> Heap<'a> for OnDevice<'a> {
    const SEGMENT: Segment = Segment::Device;

    fn allocator(self) -> SpinGuard<'a, Allocator> {
        self.1.allocator()
    }

    fn extend(self, routine: Routine, end: usize) -> Result<(), Refusal> {
        let (Self(job, heap), extent) = (self, self.1.extent_for(end));
        sharing::grow(routine, job, heap, LOCAL_SEGMENTS.bytes(Segment::Device), extent)?;
        job.memory.extend_device_heap(extent);
        Ok(())
    }

    fn zero(self, routine: Routine, offset: usize, bytes: usize) {
        self.1.zero(offset, bytes).unwrap_or_else(|cause| fatal(routine, cause));
    }

    /// The memory stays with the heap, because adapters may have registered it.
    fn release(self, _offset: usize, _bytes: usize) {}

    fn limit(self, _needed: usize) -> (usize, String) {
        let remedy = match (self.0.settings.device_symmetric_size, self.1.has_fixed_size()) {
            (_, true) => "its size is fixed at the start, so raise SHMEM_DEVICE_SYMMETRIC_SIZE",
            (Some(cap), _) if cap == self.1.limit() => {
                "SHMEM_DEVICE_SYMMETRIC_SIZE caps it, so raise or unset that"
            }
            _ => {
                "that is all of the smallest device, or some PE's SHMEM_DEVICE_SYMMETRIC_SIZE, so allocate less"
            }
        };
        (self.1.limit(), remedy.to_owned())
    }
}

fn new_block(routine: Routine, bytes: usize, alignment: usize, zeroed: bool) -> Result<*mut u8, Refusal> {
    let job = job::current(routine);
    if job.memory.device_heap().is_none() {
        let _call = instrument::enter(routine);
        // A PE that is in some other call must not take part in the opening.
        HeapRequest::Allocate { bytes, alignment }.agree(routine, Segment::Device, || ());
        open::open(routine)?;
    }
    let heap = job.memory.device_heap().expect("the devices are open");
    blocks::allocate(routine, job, OnDevice(job, heap), bytes, alignment, zeroed)
}

fn allocate_or_null(routine: Routine, bytes: usize, alignment: usize, zeroed: bool) -> *mut u8 {
    let job = job::current(routine);
    if bytes == 0 {
        return ptr::null_mut();
    }
    new_block(routine, bytes, alignment, zeroed).unwrap_or_else(|refusal| refusal.report(routine, job))
}

/// A block of `bytes`, or null on every PE.
pub fn allocate(routine: Routine, bytes: usize) -> *mut u8 {
    allocate_or_null(routine, bytes, GRANULE, false)
}

/// A zeroed block for `count` elements of `size` bytes, or null on every PE.
pub fn allocate_zeroed(routine: Routine, count: usize, size: usize) -> *mut u8 {
    allocate_or_null(routine, count.saturating_mul(size), GRANULE, true)
}

/// A block whose address is a multiple of `alignment` on every PE, or null on every PE.
pub fn allocate_aligned(routine: Routine, alignment: usize, bytes: usize) -> *mut u8 {
    allocate_or_null(routine, bytes, alignment, false)
}

/// A block, or an error on every PE that is left to the caller to report.
pub fn try_allocate(routine: Routine, bytes: usize, alignment: usize, zeroed: bool) -> Result<NonNull<u8>> {
    let block = new_block(routine, bytes, alignment, zeroed).map_err(|refusal| refusal.error)?;
    Ok(NonNull::new(block).expect("the heap has an address"))
}

/// Frees a block; null is ignored.
///
/// # Safety
/// Nothing uses the block afterwards.
pub unsafe fn free(routine: Routine, block: *mut u8) {
    if !block.is_null() {
        let job = job::current(routine);
        let heap =
            job.memory.device_heap().unwrap_or_else(|| blocks::not_a_block(routine, Segment::Device, block));
        kernel_queue::complete(routine);
        blocks::free(routine, job, OnDevice(job, heap), block);
    }
}

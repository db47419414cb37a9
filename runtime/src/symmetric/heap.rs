//! The collective calls of the host's symmetric heap.

use std::ptr::{self, NonNull};

use super::blocks::{self, Heap, HeapRequest, Refusal, back, check, live_block, place};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::spin_mutex::SpinGuard;
use crate::collective::{ActiveCollective, CallSummary};
use crate::instrument::ProgramEvent;
use crate::job::{self, Job};
use crate::memory::{Allocator, GRANULE, Segment, SymmetricAddress};
use crate::team::barrier_all;
use crate::{instrument, memory, team};

#[derive(Clone, Copy)]
struct OnHost<'a>(&'a Job);

impl<'a> Heap<'a> for OnHost<'a> {
    const SEGMENT: Segment = Segment::Heap;

    fn allocator(self) -> SpinGuard<'a, Allocator> {
        self.0.memory.allocator()
    }

    fn extend(self, routine: Routine, end: usize) -> Result<(), Refusal> {
        let Self(job) = self;
        let mine = job.memory.try_back(end);
        let active = ActiveCollective::begin(routine, team::world(routine), || CallSummary::new([]));
        let reporter = active.minimum(if mine.is_ok() { job.n_pes } else { job.pe });
        if reporter == job.n_pes {
            job.memory.extend_to(end);
            return Ok(());
        }
        let error = mine.err().unwrap_or_else(|| {
        let message = format!("the node of PE {reporter} has no memory for a heap of {end} bytes; allocate less, or run fewer PEs on it");
        Error::new(ErrorKind::OutOfMemory, message)
    });
        Err(Refusal { error, reporter })
    }

    fn note_allocation(self, offset: usize, bytes: usize) {
        self.0.memory.note_allocation(offset, bytes);
    }

    fn zero(self, _routine: Routine, offset: usize, bytes: usize) {
        self.0.memory.zero(offset, bytes);
    }

    fn release(self, offset: usize, bytes: usize) {
        self.0.memory.note_free(offset, bytes);
        self.0.release(offset, bytes);
    }

    fn limit(self, needed: usize) -> (usize, String) {
        (self.0.memory.limit(), self.0.memory.explain_limit(&self.0.settings, needed))
    }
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
    let job = job::current(routine);
    let block = blocks::allocate(routine, job, OnHost(job), bytes, alignment, zeroed)
        .map_err(|refusal| refusal.error)?;
    Ok(NonNull::new(block).expect("the heap is mapped"))
}

fn allocate_or_null(routine: Routine, bytes: usize, alignment: usize, zeroed: bool) -> *mut u8 {
    let job = job::current(routine);
    if bytes == 0 {
        return ptr::null_mut();
    }
    blocks::allocate(routine, job, OnHost(job), bytes, alignment, zeroed)
        .unwrap_or_else(|refusal| refusal.report(routine, job))
}

/// Resizes a block, which may move; on failure every PE gets null and keeps the block.
///
/// # Safety
/// Nothing uses the block during the call, nor its old address after a success.
pub unsafe fn reallocate(routine: Routine, block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() {
        return allocate(routine, bytes);
    }
    if bytes == 0 {
        // SAFETY: the caller's promise.
        unsafe { free(routine, block) };
        return ptr::null_mut();
    }
    let job = job::current(routine);
    let mut call = instrument::enter(routine);
    let (offset, old_bytes) = live_block(routine, OnHost(job), block);
    check(routine, job, [("the block's heap offset", offset), ("bytes", bytes)]);
    HeapRequest::Resize { offset, bytes }.agree(routine, Segment::Heap, || ());
    let stays = job.memory.allocator().resize_in_place(offset, bytes);
    let resized = if stays {
        let annotate = |()| {
            job.memory.note_free(offset, old_bytes);
            job.memory.note_allocation(offset, bytes);
            block
        };
        back(routine, OnHost(job), offset + bytes).map(annotate).inspect_err(|_| {
            job.memory.allocator().resize_in_place(offset, old_bytes);
        })
    } else {
        place(routine, OnHost(job), bytes, GRANULE).map(|new_offset| {
            let moved = job.memory.heap().wrapping_add(new_offset);
            job.memory.note_allocation(new_offset, bytes);
            // SAFETY: two live blocks, which no PE uses between the barriers.
            unsafe { memory::copy(moved, block, bytes.min(old_bytes)) };
            discard(job, offset);
            moved
        })
    };
    barrier_all(routine);
    call.report(|call| {
        if let Ok(block) = &resized {
            let new_offset = block.addr() - job.memory.heap().addr();
            call.emit(ProgramEvent::Freed { at: in_heap(offset), bytes: old_bytes });
            call.emit(ProgramEvent::Allocated { at: in_heap(new_offset), bytes });
        }
    });
    resized.unwrap_or_else(|refusal| refusal.report(routine, job))
}

/// Frees a block; null is ignored.
///
/// # Safety
/// Nothing uses the block afterwards.
pub unsafe fn free(routine: Routine, block: *mut u8) {
    if !block.is_null() {
        let job = job::current(routine);
        blocks::free(routine, job, OnHost(job), block);
    }
}

fn in_heap(offset: usize) -> SymmetricAddress {
    SymmetricAddress { segment: Segment::Heap, offset }
}

/// The bytes in live blocks.
pub fn used(routine: Routine) -> usize {
    job::current(routine).memory.allocator().used()
}

/// The bytes left under the heap's limit.
pub fn available(routine: Routine) -> usize {
    job::current(routine).memory.allocator().available()
}

fn discard(job: &Job, offset: usize) {
    let bytes = job.memory.allocator().free(offset);
    OnHost(job).release(offset, bytes.expect("a live block"));
}

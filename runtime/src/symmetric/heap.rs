//! The collective calls of the symmetric heap. Every PE's allocator sees the same requests and so gives the same
//! offsets. The PEs need to agree only on backing new memory, which can fail on one node alone. Each call's first
//! barrier carries the request, and ends the job if the requests differ.

use std::ptr::{self, NonNull};

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::warn;
use crate::collective::algorithms::{Disagreement, Words};
use crate::collective::{ActiveCollective, CallSummary, barrier_comparing};
use crate::fatal::fatal;
use crate::instrument::ProgramEvent;
use crate::job::{self, Job};
use crate::memory::{GRANULE, Segment, SymmetricAddress};
use crate::team::barrier_all;
use crate::{instrument, memory, team};

/// A request that failed on every PE.
struct Refusal {
    error: Error,
    /// The one PE that prints the warning.
    reporter: usize,
}

/// What every PE must ask for in one call.
#[derive(Clone, Copy)]
enum HeapRequest {
    Allocate { bytes: usize, alignment: usize },
    Resize { offset: usize, bytes: usize },
    Free { offset: usize },
}

impl HeapRequest {
    #[inline(always)]
    fn words(self) -> Words {
        match self {
            Self::Allocate { bytes, alignment } => [0, bytes, alignment],
            Self::Resize { offset, bytes } => [1, offset, bytes],
            Self::Free { offset } => [2, offset, 0],
        }
        .map(|word| word as u64)
    }

    fn describe(words: Words) -> String {
        match words {
            [0, bytes, alignment] if alignment == GRANULE as u64 => format!("asks for {bytes} bytes"),
            [0, bytes, alignment] => format!("asks for {bytes} bytes aligned to {alignment}"),
            [1, offset, bytes] => format!("resizes the block at heap offset {offset} to {bytes} bytes"),
            [_, offset, _] => format!("frees the block at heap offset {offset}"),
        }
    }

    /// A barrier of all PEs that ends the job unless all make this request.
    #[inline(always)]
    fn agree(self, routine: Routine, meanwhile: impl FnOnce()) {
        let words = self.words();
        barrier_comparing(routine, team::world(routine), words, meanwhile, |other| {
            Self::mismatch(routine, words, other)
        });
    }

    #[cold]
    #[inline(never)]
    fn mismatch(routine: Routine, words: Words, other: Disagreement) -> ! {
        let elsewhere = "is in another collective call (a size of 0 skips this one)";
        fatal(
            routine,
            format_args!(
                "PE {} {}, but PE {} {}; every PE must make the same heap calls with the same arguments",
                job::current(routine).pe,
                Self::describe(words),
                other.pe,
                other.words.map_or(elsewhere.to_owned(), Self::describe)
            ),
        )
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
    let block = new_block(routine, job::current(routine), bytes, alignment, zeroed)
        .map_err(|refusal| refusal.error)?;
    Ok(NonNull::new(block).expect("the heap is mapped"))
}

fn allocate_or_null(routine: Routine, bytes: usize, alignment: usize, zeroed: bool) -> *mut u8 {
    let job = job::current(routine);
    if bytes == 0 {
        return ptr::null_mut();
    }
    new_block(routine, job, bytes, alignment, zeroed).unwrap_or_else(|refusal| refusal.report(routine, job))
}

fn new_block(
    routine: Routine,
    job: &Job,
    bytes: usize,
    alignment: usize,
    zeroed: bool,
) -> Result<*mut u8, Refusal> {
    let mut call = instrument::enter(routine);
    check(routine, job, [("bytes", bytes), ("alignment", alignment)]);
    if !alignment.is_power_of_two() {
        HeapRequest::Allocate { bytes, alignment }.agree(routine, || ());
        return Err(Refusal::of_alignment(routine, alignment));
    }
    let request = HeapRequest::Allocate { bytes, alignment: alignment.max(GRANULE) };
    let placed = if job.memory.has_backed_room(bytes, alignment) {
        let allocate = || job.memory.allocator().allocate(bytes, alignment);
        let mut offset = None;
        if zeroed {
            // Another PE may write to the block as soon as it has passed the barrier.
            offset = allocate().inspect(|&offset| job.memory.zero(offset, bytes));
            request.agree(routine, || ());
        } else {
            request.agree(routine, || offset = allocate());
        }
        offset.ok_or_else(|| Refusal::explain(job, bytes, alignment))
    } else {
        request.agree(routine, || ());
        let extent = job.memory.extent();
        let placed = place(routine, job, bytes, alignment);
        if let (Ok(offset), true) = (&placed, zeroed) {
            job.memory.zero(*offset, bytes);
        }
        if zeroed || job.memory.extent() != extent {
            barrier_all(routine);
        }
        placed
    };
    let offset = placed?;
    call.report(move |call| call.emit(ProgramEvent::Allocated { at: in_heap(offset), bytes }));
    Ok(job.memory.heap().wrapping_add(offset))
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
    let (offset, old_bytes) = live_block(routine, job, block);
    check(routine, job, [("the block's heap offset", offset), ("bytes", bytes)]);
    HeapRequest::Resize { offset, bytes }.agree(routine, || ());
    let stays = job.memory.allocator().resize_in_place(offset, bytes);
    let resized = if stays {
        back(routine, job, offset + bytes).map(|()| block).inspect_err(|_| {
            job.memory.allocator().resize_in_place(offset, old_bytes);
        })
    } else {
        place(routine, job, bytes, GRANULE).map(|new_offset| {
            let moved = job.memory.heap().wrapping_add(new_offset);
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
    if block.is_null() {
        return;
    }
    let job = job::current(routine);
    let mut call = instrument::enter(routine);
    let (offset, bytes) = live_block(routine, job, block);
    check(routine, job, [("the block's heap offset", offset)]);
    HeapRequest::Free { offset }.agree(routine, || _ = job.memory.allocator().free(offset));
    job.release(offset, bytes);
    call.report(move |call| call.emit(ProgramEvent::Freed { at: in_heap(offset), bytes }));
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

#[inline]
fn check<const N: usize>(routine: Routine, job: &Job, values: [(&'static str, usize); N]) {
    if job.settings.check {
        ActiveCollective::begin(routine, team::world(routine), || CallSummary::new(values));
    }
}

/// The offset and size of the block that starts at `block`.
fn live_block(routine: Routine, job: &Job, block: *mut u8) -> (usize, usize) {
    let offset = block.addr().wrapping_sub(job.memory.heap().addr());
    let bytes = job.memory.allocator().size_of(offset);
    let bytes = bytes.unwrap_or_else(|| {
        fatal(
            routine,
            format_args!(
                "{block:p} is not the start of a live block of the symmetric heap; was it freed already?"
            ),
        )
    });
    (offset, bytes)
}

fn discard(job: &Job, offset: usize) {
    let bytes = job.memory.allocator().free(offset);
    job.release(offset, bytes.expect("a live block"));
}

/// The offset of a new block that every PE has backed.
fn place(routine: Routine, job: &Job, bytes: usize, alignment: usize) -> Result<usize, Refusal> {
    let offset = job.memory.allocator().allocate(bytes, alignment);
    let offset = offset.ok_or_else(|| Refusal::explain(job, bytes, alignment))?;
    back(routine, job, offset + bytes).map(|()| offset).inspect_err(|_| {
        job.memory.allocator().free(offset);
    })
}

/// Makes the heap usable up to `end` on every PE, or on none.
fn back(routine: Routine, job: &Job, end: usize) -> Result<(), Refusal> {
    if end <= job.memory.extent() {
        return Ok(());
    }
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

impl Refusal {
    #[cold]
    fn of_alignment(routine: Routine, alignment: usize) -> Self {
        let message = format!("the alignment is {alignment}; it must be a power of two");
        if instrument::is_checking() {
            fatal(routine, message);
        }
        Self { error: Error::new(ErrorKind::InvalidArgument, message), reporter: 0 }
    }

    #[cold]
    fn explain(job: &Job, bytes: usize, alignment: usize) -> Self {
        let mut allocator = job.memory.allocator();
        let fits_unaligned = allocator.allocate(bytes, 1).and_then(|offset| allocator.free(offset)).is_some();
        let (used, limit) = (allocator.used(), job.memory.limit());
        let remedy = job.memory.explain_limit(&job.settings, used.saturating_add(bytes));
        let message = if fits_unaligned {
            format!(
                "the symmetric heap has room for {bytes} bytes, but not aligned to {alignment}; ask for a smaller alignment"
            )
        } else {
            format!(
                "the symmetric heap has no room for {bytes} bytes, with {used} of its {limit} in use; {remedy}"
            )
        };
        Self { error: Error::new(ErrorKind::OutOfMemory, message), reporter: 0 }
    }

    #[cold]
    fn report(self, routine: Routine, job: &Job) -> *mut u8 {
        if job.pe == self.reporter {
            warn(format_args!("{routine} returns NULL on every PE: {}", self.error));
        }
        ptr::null_mut()
    }
}

//! Allocating and freeing on either symmetric heap. Every PE's allocator sees the same requests and so gives the same
//! offsets. The PEs need to agree only on backing new memory, which can fail on one node alone. Each call's first
//! barrier carries the request, and ends the job if the requests differ.

use std::ptr;

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::warn;
use crate::base::spin_mutex::SpinGuard;
use crate::collective::algorithms::{Disagreement, Words};
use crate::collective::{ActiveCollective, CallSummary, barrier_comparing};
use crate::fatal::fatal;
use crate::instrument::ProgramEvent;
use crate::job::{self, Job};
use crate::memory::{Allocator, GRANULE, LOCAL_SEGMENTS, Segment, SymmetricAddress};
use crate::team::barrier_all;
use crate::{instrument, team};

/// What differs between the host's heap and the device's.
pub(crate) trait Heap<'a>: Copy {
    const SEGMENT: Segment;

    fn allocator(self) -> SpinGuard<'a, Allocator>;

    /// Makes the heap usable up to `end` on every PE, or on none.
    fn extend(self, routine: Routine, end: usize) -> Result<(), Refusal>;

    /// A block has been allocated, and nothing has written to it.
    fn note_allocation(self, _offset: usize, _bytes: usize) {}

    /// Zeroes a block that has just been allocated.
    fn zero(self, routine: Routine, offset: usize, bytes: usize);

    /// A block has been freed.
    fn release(self, offset: usize, bytes: usize);

    /// The most that the heap can hold, and how to get room for `needed` bytes in all.
    fn limit(self, needed: usize) -> (usize, String);
}

/// A request that failed on every PE.
pub(crate) struct Refusal {
    pub error: Error,
    /// The one PE that prints the warning.
    pub reporter: usize,
}

/// What every PE must ask for in one call.
#[derive(Clone, Copy)]
pub(crate) enum HeapRequest {
    Allocate { bytes: usize, alignment: usize },
    Resize { offset: usize, bytes: usize },
    Free { offset: usize },
}

/// Added to the first word of a request to the device heap.
const ON_DEVICE: u64 = 4;

impl HeapRequest {
    #[inline(always)]
    fn words(self, heap: Segment) -> Words {
        let base = if heap == Segment::Device { ON_DEVICE as usize } else { 0 };
        match self {
            Self::Allocate { bytes, alignment } => [base, bytes, alignment],
            Self::Resize { offset, bytes } => [base + 1, offset, bytes],
            Self::Free { offset } => [base + 2, offset, 0],
        }
        .map(|word| word as u64)
    }

    fn describe([kind, first, second]: Words) -> String {
        let place = if kind & ON_DEVICE == 0 { "" } else { " on its device" };
        match [kind & !ON_DEVICE, first, second] {
            [0, bytes, alignment] if alignment == GRANULE as u64 => format!("asks for {bytes} bytes{place}"),
            [0, bytes, alignment] => format!("asks for {bytes} bytes{place} aligned to {alignment}"),
            [1, offset, bytes] => format!("resizes the block at heap offset {offset} to {bytes} bytes"),
            [_, offset, _] => format!("frees the block at heap offset {offset}{place}"),
        }
    }

    /// A barrier of all PEs that ends the job unless all make this request.
    #[inline(always)]
    pub fn agree(self, routine: Routine, heap: Segment, meanwhile: impl FnOnce()) {
        let words = self.words(heap);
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

pub(crate) fn allocate<'a, H: Heap<'a>>(
    routine: Routine,
    job: &Job,
    heap: H,
    bytes: usize,
    alignment: usize,
    zeroed: bool,
) -> Result<*mut u8, Refusal> {
    let mut call = instrument::enter(routine);
    check(routine, job, [("bytes", bytes), ("alignment", alignment)]);
    if !alignment.is_power_of_two() {
        HeapRequest::Allocate { bytes, alignment }.agree(routine, H::SEGMENT, || ());
        return Err(Refusal::of_alignment(routine, alignment));
    }
    let (request, extent) = (
        HeapRequest::Allocate { bytes, alignment: alignment.max(GRANULE) },
        LOCAL_SEGMENTS.bytes(H::SEGMENT),
    );
    let (top, has_gaps) = {
        let allocator = heap.allocator();
        (allocator.top(), allocator.has_gaps())
    };
    let has_backed_room = top.saturating_add(alignment).saturating_add(bytes) <= extent;
    // Another PE may write to the block as soon as it has passed the barrier, so the block must be ready by then.
    let must_prepare = zeroed || has_gaps;
    let prepare = |&offset: &usize| {
        heap.note_allocation(offset, bytes);
        if zeroed {
            heap.zero(routine, offset, bytes);
        }
    };
    let placed = if has_backed_room {
        let allocate = || heap.allocator().allocate(bytes, alignment);
        let mut offset = None;
        if must_prepare {
            offset = allocate().inspect(prepare);
            request.agree(routine, H::SEGMENT, || ());
        } else {
            request.agree(routine, H::SEGMENT, || offset = allocate());
        }
        offset.ok_or_else(|| Refusal::explain(heap, bytes, alignment))
    } else {
        request.agree(routine, H::SEGMENT, || ());
        let placed = place(routine, heap, bytes, alignment).inspect(prepare);
        if must_prepare || LOCAL_SEGMENTS.bytes(H::SEGMENT) != extent {
            barrier_all(routine);
        }
        placed
    };
    let at = SymmetricAddress { segment: H::SEGMENT, offset: placed? };
    call.report(move |call| call.emit(ProgramEvent::Allocated { at, bytes }));
    Ok(LOCAL_SEGMENTS.start(H::SEGMENT).wrapping_add(at.offset))
}

pub(crate) fn free<'a, H: Heap<'a>>(routine: Routine, job: &Job, heap: H, block: *mut u8) {
    let mut call = instrument::enter(routine);
    let (offset, bytes) = live_block(routine, heap, block);
    check(routine, job, [("the block's heap offset", offset)]);
    HeapRequest::Free { offset }.agree(routine, H::SEGMENT, || _ = heap.allocator().free(offset));
    heap.release(offset, bytes);
    let at = SymmetricAddress { segment: H::SEGMENT, offset };
    call.report(move |call| call.emit(ProgramEvent::Freed { at, bytes }));
}

#[inline]
pub(super) fn check<const N: usize>(routine: Routine, job: &Job, values: [(&'static str, usize); N]) {
    if job.settings.check {
        ActiveCollective::begin(routine, team::world(routine), || CallSummary::new(values));
    }
}

/// The offset and size of the block that starts at `block`.
pub(super) fn live_block<'a, H: Heap<'a>>(routine: Routine, heap: H, block: *mut u8) -> (usize, usize) {
    let offset = block.addr().wrapping_sub(LOCAL_SEGMENTS.start(H::SEGMENT).addr());
    let bytes = heap.allocator().size_of(offset);
    (offset, bytes.unwrap_or_else(|| not_a_block(routine, H::SEGMENT, block)))
}

#[cold]
pub(crate) fn not_a_block(routine: Routine, heap: Segment, block: *mut u8) -> ! {
    let advice = match LOCAL_SEGMENTS.locate(block, 1).map(|at| at.segment).filter(|&found| found != heap) {
        Some(Segment::Device) => "it is in the device heap, which only shmemg_free takes",
        Some(Segment::Heap) => "it is in the host's heap, so use shmem_free",
        _ => "was it freed already?",
    };
    fatal(routine, format_args!("{block:p} is not the start of a live block of the {}; {advice}", name(heap)))
}

fn name(heap: Segment) -> &'static str {
    if heap == Segment::Device { "device heap" } else { "symmetric heap" }
}

/// The offset of a new block that every PE has backed.
pub(super) fn place<'a>(
    routine: Routine,
    heap: impl Heap<'a>,
    bytes: usize,
    alignment: usize,
) -> Result<usize, Refusal> {
    let offset = heap.allocator().allocate(bytes, alignment);
    let offset = offset.ok_or_else(|| Refusal::explain(heap, bytes, alignment))?;
    back(routine, heap, offset + bytes).map(|()| offset).inspect_err(|_| {
        heap.allocator().free(offset);
    })
}

/// Extends the heap to `end`, unless it reaches that far.
pub(super) fn back<'a, H: Heap<'a>>(routine: Routine, heap: H, end: usize) -> Result<(), Refusal> {
    if end <= LOCAL_SEGMENTS.bytes(H::SEGMENT) { Ok(()) } else { heap.extend(routine, end) }
}

/// For an error that every PE has.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, reporter: 0 }
    }
}

impl Refusal {
    #[cold]
    fn of_alignment(routine: Routine, alignment: usize) -> Self {
        let message = format!("the alignment is {alignment}; it must be a power of two");
        if instrument::is_checking() {
            fatal(routine, message);
        }
        Error::new(ErrorKind::InvalidArgument, message).into()
    }

    #[cold]
    fn explain<'a, H: Heap<'a>>(heap: H, bytes: usize, alignment: usize) -> Self {
        let mut allocator = heap.allocator();
        let fits_unaligned = allocator.allocate(bytes, 1).and_then(|offset| allocator.free(offset)).is_some();
        let (name, used) = (name(H::SEGMENT), allocator.used());
        let (limit, remedy) = heap.limit(used.saturating_add(bytes));
        let message = if fits_unaligned {
            format!(
                "the {name} has room for {bytes} bytes, but not aligned to {alignment}; ask for a smaller alignment"
            )
        } else {
            format!("the {name} has no room for {bytes} bytes, with {used} of its {limit} in use; {remedy}")
        };
        Error::new(ErrorKind::OutOfMemory, message).into()
    }

    #[cold]
    pub fn report(self, routine: Routine, job: &Job) -> *mut u8 {
        if job.pe == self.reporter {
            warn(format_args!("{routine} returns NULL on every PE: {}", self.error));
        }
        ptr::null_mut()
    }
}

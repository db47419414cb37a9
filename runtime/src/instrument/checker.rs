//! Checking mode's rules for the buffers that a program passes. A broken rule ends the job.

use std::sync::OnceLock;

use super::event::{ArgumentRole, MemoryAccess, ProgramEvent, RmaOperation, Timing};
use crate::base::error::Routine;
use crate::base::ranges;
use crate::fatal::fatal;
use crate::job;
use crate::memory::{LOCAL_SEGMENTS, Segment, SymmetricAddress};

static ELEMENT_ALIGNMENT: OnceLock<fn(Routine) -> usize> = OnceLock::new();

pub(super) fn consume(routine: Routine, event: &ProgramEvent<'_>) {
    match event {
        ProgramEvent::Access(access) => check_buffer(routine, access),
        // A triggered operation was checked when it was armed.
        ProgramEvent::Rma(operation) if !matches!(operation.timing, Timing::Fired { .. }) => {
            check_operation(routine, operation);
        }
        _ => {}
    }
}

fn check_operation(routine: Routine, operation: &RmaOperation) {
    let [dest, source, signal] =
        [ArgumentRole::Dest, ArgumentRole::Source, ArgumentRole::Signal].map(|role| operation.access(role));
    if let Some(signal) = signal {
        check_buffer(routine, signal);
        if dest.is_some_and(|dest| overlap(dest, signal)) {
            fatal(routine, "dest and sig_addr overlap; keep the signal outside the data");
        }
    }
    if operation.accesses().any(|access| access.count > 1 && access.stride < access.block) {
        fatal(routine, "a stride is below 1, or below the block size");
    }
    dest.into_iter().chain(source).for_each(|access| check_buffer(routine, access));
    // A copy onto itself is allowed. It changes nothing, and loops over all PEs make one.
    if let Some((dest, source)) = dest.zip(source)
        && operation.pe == job::current(routine).pe
        && dest.is_dense()
        && source.is_dense()
        && dest.address() != source.address()
        && overlap(dest, source)
    {
        fatal(routine, "dest and source overlap on this PE; use memmove");
    }
}

fn overlap(first: &MemoryAccess, second: &MemoryAccess) -> bool {
    ranges::overlap((first.address().addr(), first.span()), (second.address().addr(), second.span()))
}

/// A buffer must be aligned for the routine's elements and, if it is in a heap, lie within one live block.
fn check_buffer(routine: Routine, access: &MemoryAccess) {
    // These have a type of their own, whatever the routine's elements are.
    if !matches!(access.role, ArgumentRole::Signal | ArgumentRole::SyncArray | ArgumentRole::Sizes) {
        require_aligned(routine, access.role.name(), access.address());
    }
    require_live(routine, access.role.name(), access.address(), access.span());
}

/// Lets a typed binding say how the elements of each of its routines must be aligned.
pub fn set_element_alignment(of_routine: fn(Routine) -> usize) {
    let _ = ELEMENT_ALIGNMENT.set(of_routine);
}

fn require_aligned(routine: Routine, role: &str, address: *const u8) {
    let alignment = ELEMENT_ALIGNMENT.get().map_or(1, |of_routine| of_routine(routine));
    if !address.addr().is_multiple_of(alignment) {
        fatal(
            routine,
            format_args!(
                "{role} {address:p} is misaligned; its elements need {alignment} bytes (the mem routines need none)"
            ),
        );
    }
}

fn require_live(routine: Routine, role: &str, address: *const u8, bytes: usize) {
    let Some(SymmetricAddress { segment, offset }) = LOCAL_SEGMENTS.locate(address, 1) else { return };
    let memory = &job::current(routine).memory;
    let (heap, allocator) = match (segment, memory.device_heap()) {
        (Segment::Heap, _) => ("heap", memory.allocator()),
        (Segment::Device, Some(heap)) => ("device heap", heap.allocator()),
        _ => return,
    };
    // The gap counts as part of the block, so that a small overrun is reported as one.
    let block = allocator
        .block_before(offset)
        .filter(|&(start, size)| Some(offset - start) < allocator.footprint(size));
    drop(allocator);
    let Some((start, size)) = block else {
        fatal(
            routine,
            format_args!(
                "{role} {address:p} is in no live block of the {heap}; it was freed, or is far past the end of one"
            ),
        );
    };
    if bytes > (start + size).saturating_sub(offset) {
        let excess = (offset - start).saturating_add(bytes) - size;
        fatal(
            routine,
            format_args!(
                "{role} runs {excess} bytes past the end of its block of {size} bytes; check the count and the strides"
            ),
        );
    }
}

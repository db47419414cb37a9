//! The sizes of the segments, and where each lies in a PE's slot of the node's file.
//!
//! A slot holds the PE's control segment, its globals and its heap. The last two are aligned to a huge page.

use super::address_space::{self, Constraint, HUGE_PAGE};
use super::capacity;
use crate::bootstrap::Exchange;
use crate::memory::segments::Segment;

/// Each PE's control segment starts at a different page within this many bytes. A collective reads the same page of
/// each, and at equal distances those pages would all compete for one set of the TLB.
pub(super) const STAGGER_BYTES: usize = 1 << 20;

/// The sizes that all PEs have agreed on.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub control: usize,
    pub globals: usize,
    /// The address space that is reserved for the heap. It is backed only as it is used.
    pub heap: usize,
    /// The alignment of every PE's heap in its own address space.
    pub alignment: usize,
    /// The limit that made the reservation smaller than the machine's memory, if one did.
    pub shrunk_by: Option<Constraint>,
    /// The heap has gaps between its blocks, because some PE is being checked.
    pub has_gaps: bool,
}

impl Geometry {
    /// The largest geometry that this PE could map for the PEs of its node.
    pub(crate) fn propose(
        exchange: &Exchange,
        control: usize,
        globals: usize,
        heap_cap: Option<usize>,
        has_gaps: bool,
    ) -> Self {
        let pe = exchange.pe();
        let local_pes = exchange.layout().neighbours(pe).len();
        let heap = heap_cap
            .unwrap_or(usize::MAX)
            .saturating_mul(1 + usize::from(has_gaps))
            .min(capacity::installed())
            .next_multiple_of(HUGE_PAGE);
        let ideal = Self { control, globals, heap, alignment: 1 << 30, shrunk_by: None, has_gaps };
        let wanted = ideal.slot() * local_pes + ideal.alignment;
        match address_space::shortfall(wanted) {
            None => ideal,
            Some((room, limit)) => {
                let slot = room.saturating_sub(HUGE_PAGE) / local_pes;
                let heap = heap.min(slot.saturating_sub(ideal.offset(Segment::Heap)) / HUGE_PAGE * HUGE_PAGE);
                let shrunk_by = (heap < ideal.heap).then(|| Constraint::new(limit, pe, local_pes));
                Self { heap, alignment: HUGE_PAGE, shrunk_by, ..ideal }
            }
        }
    }

    pub(super) fn offset(&self, segment: Segment) -> usize {
        let control = (STAGGER_BYTES + self.control).next_multiple_of(HUGE_PAGE);
        match segment {
            Segment::Control => 0,
            Segment::Globals => control,
            Segment::Heap => control + self.globals.next_multiple_of(HUGE_PAGE),
            _ => unreachable!("{segment:?} is not in the node's file"),
        }
    }

    pub(super) fn slot(&self) -> usize {
        self.offset(Segment::Heap) + self.heap
    }
}

//! The executable's `const` variables, which any PE may read and none may write.
//!
//! Most hold the same bytes on every PE, so a reader uses its own copy. Those that hold an address are relocated when
//! the program is loaded, and differ. Each PE keeps a copy of these at the end of its control segment.

use std::ops::Range;

use crate::memory::{LOCAL_SEGMENTS, Segment, SymmetricAddress};

#[derive(Clone, Debug, Default)]
pub(crate) struct Constants {
    /// The segments that the loader maps read-only.
    pub(super) plain: Vec<Range<usize>>,
    /// What the loader makes read-only once it has relocated it (RELRO).
    pub(super) relocated: Range<usize>,
}

/// Where another PE's value of a constant can be read.
#[derive(Clone, Copy)]
pub(crate) enum Constant {
    /// In this PE's own variable.
    Same,
    /// At this symmetric address on that PE.
    Copied(SymmetricAddress),
}

/// The copy keeps each variable's alignment, up to this.
const ALIGNMENT: usize = 4096;

impl Constants {
    /// How much of the control segment the copy takes.
    pub fn copy_bytes(&self) -> usize {
        self.relocated.len().next_multiple_of(ALIGNMENT) + 2 * ALIGNMENT
    }

    fn copy_of(&self, address: usize) -> SymmetricAddress {
        let start = (LOCAL_SEGMENTS.bytes(Segment::Control) - self.copy_bytes()).next_multiple_of(ALIGNMENT);
        SymmetricAddress {
            segment: Segment::Control,
            offset: start + address - self.relocated.start / ALIGNMENT * ALIGNMENT,
        }
    }

    /// Makes this PE's copy. Call it once the control segment is mapped, and before the PEs' last step of start-up.
    pub(in crate::memory) fn publish(&self) {
        let copy = LOCAL_SEGMENTS.resolve(self.copy_of(self.relocated.start), self.relocated.len());
        let copy = copy.expect("the control segment has room for the constants").cast::<u64>();
        for index in 0..self.relocated.len() / size_of::<u64>() {
            // SAFETY: both ranges are mapped and aligned, and nothing else uses the copy yet. Volatile loads cannot
            // become a `memcpy`, which AddressSanitizer would stop at the red zones between the variables.
            unsafe { copy.add(index).write((self.relocated.start as *const u64).add(index).read_volatile()) };
        }
    }

    /// `None` unless the bytes lie within the constants.
    pub fn find(&self, address: *const u8, bytes: usize) -> Option<Constant> {
        let holds =
            |range: &Range<usize>| range.contains(&address.addr()) && bytes <= range.end - address.addr();
        if holds(&self.relocated) {
            return Some(Constant::Copied(self.copy_of(address.addr())));
        }
        self.plain.iter().any(holds).then_some(Constant::Same)
    }
}

//! Tells AddressSanitizer and Valgrind the blocks of the host's heap, so that they catch an overrun or a use after free.

use std::ops::Range;

use super::local_segments::LOCAL_SEGMENTS;
use super::segments::Segment;
use crate::base::{sanitizer, valgrind};

pub(crate) fn has_memory_checker() -> bool {
    sanitizer::checks_addresses() || valgrind::is_present()
}

fn address(offset: usize) -> *const u8 {
    LOCAL_SEGMENTS.start(Segment::Heap).wrapping_add(offset)
}

pub(super) fn set_accessible(range: Range<usize>, is_accessible: bool) {
    sanitizer::set_accessible(address(range.start), range.len(), is_accessible);
    valgrind::set_accessible(address(range.start), range.len(), is_accessible);
}

/// The gap behind the block ends at `gap_end`.
pub(super) fn note_allocation(block: Range<usize>, gap_end: usize) {
    sanitizer::set_accessible(address(block.start), block.len(), true);
    valgrind::note_allocation(address(block.start), block.len());
    set_accessible(block.end..gap_end, false);
}

pub(super) fn note_free(block: Range<usize>) {
    sanitizer::set_accessible(address(block.start), block.len(), false);
    valgrind::note_free(address(block.start));
}

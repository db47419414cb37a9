//! Names symmetric objects in messages.

use super::local_segments::LOCAL_SEGMENTS;
use super::registered;
use super::segments::Segment;
use crate::base::symbols;

/// Names the byte at this offset of the globals, as in "byte 8 of the variable `table`".
pub(crate) fn name_global(offset: usize) -> String {
    let start = LOCAL_SEGMENTS.start(Segment::Globals).addr();
    match symbols::variable(start + offset, start) {
        Some((name, 0)) => format!("the variable `{name}`"),
        Some((name, offset)) => format!("byte {offset} of the variable `{name}`"),
        None => format!("byte {offset} of the global variables"),
    }
}

/// Names a byte of a heap or of a registered buffer. `block` is the start and the size of the block that holds it, if one does.
pub(crate) fn name_in_heap(segment: Segment, offset: usize, block: Option<(usize, usize)>) -> String {
    if segment.is_registered() {
        return format!("byte {} of a registered buffer", registered::split(offset).1);
    }
    let heap = if segment == Segment::Device { "device heap" } else { "heap" };
    match block.filter(|(start, size)| offset < start + size) {
        Some((start, size)) => format!("byte {} of a {heap} block of {size} bytes", offset - start),
        None => format!("byte {offset} of the {heap}, which is in no block"),
    }
}

//! Backs the heap with memory as it grows, and hands large freed blocks back.

use std::ops::Range;

use rustix::fs::{FallocateFlags, fallocate, fstat};

use super::capacity::MemoryBudget;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log::debug;
use crate::memory::{GRANULE, HUGE_PAGE, LOCAL_SEGMENTS, Memory, Segment, host::capacity, host::sparse};

/// Growth up to this size gets huge pages at once. Beyond it a program may well touch only a part.
const EAGER_GROWTH: usize = 256 << 20;
/// Below this, a block is likely to be allocated again soon, and is cheaper to keep.
const RELEASE_FROM: usize = 2 * EAGER_GROWTH;
const MADV_COLLAPSE: libc::c_int = 25;

impl Memory {
    /// The bytes of heap that are usable so far; the same on every PE.
    pub fn extent(&self) -> usize {
        LOCAL_SEGMENTS.bytes(Segment::Heap)
    }

    /// Whether such a block, wherever the allocator puts it, needs no more backing.
    pub(crate) fn has_backed_room(&self, bytes: usize, alignment: usize) -> bool {
        self.allocator().top().saturating_add(alignment).saturating_add(bytes) <= self.extent()
    }

    /// Makes sure that this node can hold a heap of `end` bytes for each of its PEs.
    pub fn try_back(&self, end: usize) -> Result<()> {
        let growth: Range<usize> = self.extent().next_multiple_of(HUGE_PAGE)..end.next_multiple_of(HUGE_PAGE);
        if growth.is_empty() {
            return Ok(());
        }
        let MemoryBudget { limiter, pes, available } = capacity::tightest(&self.supplies);
        let refuse = |cause: String| {
            let message = format!("a heap of {} MiB for each of {pes} PEs {cause}", growth.end >> 20);
            Error::new(ErrorKind::OutOfMemory, message + "; allocate less, or run fewer PEs on a node")
        };
        // Counting pages takes time, and matters only when memory is short.
        let backed: usize = if growth.end.saturating_mul(pes) > available { self.backed_per_pe() } else { 0 };
        let needed: usize = growth.end.saturating_sub(backed).saturating_mul(pes);
        if needed > available {
            return Err(refuse(format!(
                "needs {} MiB more, and {limiter} has {} MiB available",
                needed >> 20,
                available >> 20
            )));
        }
        if capacity::is_strict() {
            self.allocate_pages(growth.clone(), FallocateFlags::empty())
                .map_err(|cause| refuse(format!("was refused: {cause}")))?;
        }
        let is_cheap: bool = growth.len() <= EAGER_GROWTH && growth.len() * pes <= available / 4;
        if self.huge_pages.unwrap_or(is_cheap) {
            self.collapse(growth);
        }
        Ok(())
    }

    /// The mean of the pages that the node's heaps have, in bytes.
    fn backed_per_pe(&self) -> usize {
        let node = &self.node;
        let outside_heap = |rank: usize| {
            let others = node.file_offset(rank, Segment::Control)..node.file_offset(rank, Segment::Heap);
            sparse::written(&node.file, 0, others).map(|data| data.len())
        };
        let all: usize = fstat(&node.file).map_or(0, |stat| stat.st_blocks as usize * 512);
        all.saturating_sub((0..node.local_pes).flat_map(outside_heap).sum()) / node.local_pes
    }

    /// Makes the heap usable up to `end`, once every PE has backed it.
    pub fn extend_to(&self, end: usize) {
        let extent: usize = end.next_multiple_of(HUGE_PAGE).min(self.limit.next_multiple_of(GRANULE));
        LOCAL_SEGMENTS.set(Segment::Heap, self.heap(), self.extent().max(extent));
    }

    /// Zeroes a new block without backing pages that were never touched.
    pub fn zero(&self, offset: usize, bytes: usize) {
        // SAFETY: part of a block of this PE's heap that nobody else knows of yet.
        let clear = |part: Range<usize>| unsafe { self.heap().add(part.start).write_bytes(0, part.len()) };
        if bytes < HUGE_PAGE {
            return clear(offset..offset + bytes);
        }
        let heap: usize = self.node.file_offset(self.node.local_rank, Segment::Heap);
        sparse::written(&self.node.file, heap, offset..offset + bytes).for_each(clear);
    }

    /// Hands the pages of a large freed block back to the system.
    pub(crate) fn release(&self, offset: usize, bytes: usize) {
        if bytes >= RELEASE_FROM && self.huge_pages != Some(true) && !capacity::is_strict() {
            let pages = offset.next_multiple_of(HUGE_PAGE)..(offset + bytes) / HUGE_PAGE * HUGE_PAGE;
            let _ = self.allocate_pages(pages, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE);
        }
    }

    fn allocate_pages(&self, heap_range: Range<usize>, flags: FallocateFlags) -> rustix::io::Result<()> {
        let offset: usize = self.node.file_offset(self.node.local_rank, Segment::Heap) + heap_range.start;
        rustix::io::retry_on_intr(|| {
            fallocate(&self.node.file, flags, offset as u64, heap_range.len() as u64)
        })
    }

    fn collapse(&self, heap_range: Range<usize>) {
        let all_huge: bool = heap_range.step_by(HUGE_PAGE).all(|offset| {
            let page = self.heap().wrapping_add(offset).cast();
            // SAFETY: neither call changes the heap's contents. The kernel collapses only a range
            // that has a page in it.
            unsafe {
                libc::madvise(page, 1, libc::MADV_POPULATE_WRITE) == 0
                    && libc::madvise(page, HUGE_PAGE, MADV_COLLAPSE) == 0
            }
        });
        if !all_huge {
            debug(format_args!("the heap grows without huge pages: {}", std::io::Error::last_os_error()));
        }
    }
}

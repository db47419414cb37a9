//! The host domain's operations: it commits, zeroes and releases parts of the heap, and exports segments to the node.

use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::fs::{FallocateFlags, fallocate, fstat};

use super::address_space::HUGE_PAGE;
use super::capacity::{self, MemoryBudget, Supplies};
use super::geometry::Geometry;
use super::node_file::{NodeFile, Reservation};
use super::sparse;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log::debug;
use crate::base::os::machine;
use crate::bootstrap::Exchange;
use crate::memory::segments::Segment;

/// Growth up to this size is backed with huge pages at once. Of a larger block, a program may well touch only a part.
const EAGER_GROWTH: usize = 256 << 20;
/// Freed blocks below this size keep their pages, because they are likely to be allocated again soon.
const RELEASE_FROM: usize = 2 * EAGER_GROWTH;

/// The ranges that its methods take are offsets in this PE's heap.
pub(in crate::memory) struct HostMemory {
    node: NodeFile,
    /// The address of this PE's heap, kept so that zeroing a small block need not compute it.
    heap: usize,
    supplies: Supplies,
    /// `TALLY_HUGE_PAGES`; `None` leaves the choice to each commit.
    huge_pages: Option<bool>,
}

impl HostMemory {
    /// [`Self::commit`] rounds its range up to a multiple of this.
    pub const COMMIT_UNIT: usize = HUGE_PAGE;

    /// Reserves address space for all segments of the node. Collective over the node.
    pub fn map(
        exchange: &Exchange,
        geometry: Geometry,
        supplies: Supplies,
        huge_pages: Option<bool>,
    ) -> Result<Self> {
        let node = NodeFile::map(exchange, geometry)?;
        let heap = node.segment(node.local_rank, Segment::Heap).expose_provenance();
        Ok(Self { node, heap, supplies, huge_pages })
    }

    pub fn reservation(&self) -> Arc<Reservation> {
        self.node.reservation.clone()
    }

    pub fn local_pes(&self) -> usize {
        self.node.local_pes
    }

    /// Where a segment of the node-local PE with this rank is mapped in this process.
    pub fn exported(&self, local_rank: usize, segment: Segment) -> *mut u8 {
        self.node.segment(local_rank, segment)
    }

    /// Where this PE's own segment is mapped.
    pub fn own(&self, segment: Segment) -> *mut u8 {
        self.exported(self.node.local_rank, segment)
    }

    /// The node's file, and the offset in it of this PE's own segment.
    pub fn own_file_range(&self, segment: Segment) -> (Arc<OwnedFd>, usize) {
        (self.node.file.clone(), self.node.file_offset(self.node.local_rank, segment))
    }

    /// Says why a heap of `limit` bytes cannot grow to `needed`, and gives the remedy.
    pub fn explain_limit(&self, limit: usize, needed: usize) -> String {
        match self.node.geometry.shrunk_by {
            Some(constraint) if needed <= capacity::installed() => {
                constraint.explain(needed.saturating_sub(limit))
            }
            _ => "the node's memory could not hold that much, so allocate less".to_owned(),
        }
    }

    /// Checks that the node can hold this growth of the heap for each of its PEs. It backs the pages at once only to
    /// get huge pages, or if the kernel does not overcommit.
    pub fn commit(&self, growth: Range<usize>) -> Result<()> {
        let growth = growth.start.next_multiple_of(HUGE_PAGE)..growth.end.next_multiple_of(HUGE_PAGE);
        if growth.is_empty() {
            return Ok(());
        }
        let MemoryBudget { limiter, pes, available } = capacity::tightest(&self.supplies);
        let refuse = |cause: String| {
            let message = format!("a heap of {} MiB for each of {pes} PEs {cause}", growth.end >> 20);
            Error::new(ErrorKind::OutOfMemory, message + "; allocate less, or run fewer PEs on a node")
        };
        // Counting pages takes time, and matters only when memory is short.
        let backed = if growth.end.saturating_mul(pes) > available { self.backed_per_pe() } else { 0 };
        let needed = growth.end.saturating_sub(backed).saturating_mul(pes);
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
        let is_cheap = growth.len() <= EAGER_GROWTH && growth.len() * pes <= available / 4;
        if self.huge_pages.unwrap_or(is_cheap) {
            self.collapse(growth);
        }
        Ok(())
    }

    /// The bytes of heap that are backed, averaged over the node's PEs.
    fn backed_per_pe(&self) -> usize {
        let node = &self.node;
        let outside_heap = |rank: usize| {
            let others = node.file_offset(rank, Segment::Control)..node.file_offset(rank, Segment::Heap);
            sparse::written(&node.file, 0, others).map(|data| data.len())
        };
        let all = fstat(&node.file).map_or(0, |stat| stat.st_blocks as usize * 512);
        all.saturating_sub((0..node.local_pes).flat_map(outside_heap).sum()) / node.local_pes
    }

    /// Zeroes a new block without backing pages that were never touched.
    pub fn zero(&self, block: Range<usize>) {
        // SAFETY: this is part of a block of this PE's heap that nobody else knows of yet.
        let clear = |part: Range<usize>| unsafe { self.heap_at(part.start).write_bytes(0, part.len()) };
        if block.len() < HUGE_PAGE {
            return clear(block);
        }
        let heap = self.node.file_offset(self.node.local_rank, Segment::Heap);
        sparse::written(&self.node.file, heap, block).for_each(clear);
    }

    /// Hands the pages of a freed block back to the system, if the block is large.
    pub fn release(&self, block: Range<usize>) {
        if block.len() >= RELEASE_FROM && self.huge_pages != Some(true) && !capacity::is_strict() {
            let pages = block.start.next_multiple_of(HUGE_PAGE)..block.end / HUGE_PAGE * HUGE_PAGE;
            let _ = self.allocate_pages(pages, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE);
        }
    }

    fn heap_at(&self, offset: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.heap + offset)
    }

    fn allocate_pages(&self, heap_range: Range<usize>, flags: FallocateFlags) -> rustix::io::Result<()> {
        let offset = self.node.file_offset(self.node.local_rank, Segment::Heap) + heap_range.start;
        rustix::io::retry_on_intr(|| {
            fallocate(&self.node.file, flags, offset as u64, heap_range.len() as u64)
        })
    }

    /// Backs the range with huge pages, if the kernel can.
    fn collapse(&self, heap_range: Range<usize>) {
        let all_huge = heap_range.step_by(HUGE_PAGE).all(|offset| {
            let page = self.heap_at(offset);
            // SAFETY: the call does not change the heap's contents. The kernel collapses only a range that has a page in it.
            let has_page = unsafe { libc::madvise(page.cast(), 1, libc::MADV_POPULATE_WRITE) } == 0;
            has_page && machine::collapse_into_huge_pages(page.addr()..page.addr() + HUGE_PAGE)
        });
        if !all_huge {
            debug(format_args!("the heap grows without huge pages: {}", std::io::Error::last_os_error()));
        }
    }
}

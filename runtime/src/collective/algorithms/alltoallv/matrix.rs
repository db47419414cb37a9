//! The sizes of all blocks in a small team, which each member reads from the others' headers.
//!
//! A *header* is a member's capacity, followed by the size of its block for each member. Members that are in different
//! calls read garbage here, so no size is trusted beyond this member's own buffers.

use super::blocks::{Block, Blocks, Failure};
use crate::memory::{load, store};

const WORD: usize = size_of::<usize>();

#[inline]
pub(super) fn header_bytes(members: usize) -> usize {
    (1 + members) * WORD
}

/// # Safety
/// `header` is scratch with room for [`header_bytes`].
#[inline]
pub(super) unsafe fn write_header(header: *mut u8, blocks: &Blocks) {
    // SAFETY: the caller's promise.
    unsafe {
        store(header, blocks.capacity);
        (0..blocks.counts.len()).for_each(|to| store(header.add((1 + to) * WORD), blocks.bytes_for(to)));
    }
}

pub(super) struct SizeMatrix<'a, F> {
    blocks: &'a Blocks<'a>,
    me: usize,
    /// Shorter blocks have come with their headers.
    eager_below: usize,
    header_of: F,
}

impl<'a, F: Fn(usize) -> *const u8> SizeMatrix<'a, F> {
    /// # Safety
    /// `header_of` gives the address of each other member's header.
    #[inline]
    pub unsafe fn new(blocks: &'a Blocks<'a>, me: usize, eager_below: usize, header_of: F) -> Self {
        Self { blocks, me, eager_below, header_of }
    }

    #[inline]
    fn word(&self, member: usize, index: usize) -> usize {
        // SAFETY: the promise made to `new`.
        unsafe { load((self.header_of)(member).add(index * WORD)) }
    }

    #[inline]
    fn size(&self, from: usize, to: usize) -> usize {
        if from == self.me { self.blocks.bytes_for(to) } else { self.word(from, 1 + to) }
    }

    #[inline]
    fn capacity(&self, member: usize) -> usize {
        if member == self.me { self.blocks.capacity } else { self.word(member, 0) }
    }

    /// Fills `received`. If every member has room, copies this member's eager blocks from `eager_block` to `dest`, and
    /// says whether any member has a block left to deliver.
    ///
    /// # Safety
    /// `eager_block` gives the address of each other member's block, with room for any eager size.
    #[inline]
    pub unsafe fn receive(
        &self,
        received: &mut [usize],
        eager_block: impl Fn(usize) -> *const u8,
    ) -> Result<bool, Failure> {
        let (members, mut overflow, mut has_deliveries) = (received.len(), None, false);
        for to in 0..members {
            let mut total = 0_usize;
            for (from, received) in received.iter_mut().enumerate() {
                let bytes = self.size(from, to);
                total = total.saturating_add(bytes);
                has_deliveries |= from != to && bytes >= self.eager_below;
                if to == self.me {
                    *received = bytes;
                }
            }
            if total > self.capacity(to) {
                overflow.get_or_insert(to);
            }
        }
        if let Some(member) = overflow {
            return Err(Failure::Overflow { member });
        }
        let mut offset = 0;
        for (from, &bytes) in received.iter().enumerate() {
            if from != self.me && (1..self.eager_below).contains(&bytes) {
                // SAFETY: the caller's promise, and the blocks fit in `dest`.
                unsafe { self.blocks.unpack(offset, eager_block(from), bytes) };
            }
            offset += bytes;
        }
        Ok(has_deliveries)
    }

    /// This member's blocks that are not eager, each with its offset in the receiver's `dest`.
    #[inline]
    pub fn deliveries(&self) -> impl Iterator<Item = (Block, usize)> {
        let offset = |to: usize| (0..self.me).map(|from| self.size(from, to)).fold(0, usize::saturating_add);
        let long = self.blocks.for_others(self.me).filter(|block| block.bytes >= self.eager_below);
        long.map(move |block| (block, offset(block.to)))
    }
}

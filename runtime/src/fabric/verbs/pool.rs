//! Registered slots, which are pinned as the load first needs them and stay so until the endpoint closes.

use std::io;

use tally_rdma_core_sys::*;

use super::adapter::{Adapter, VerbsRegion};
use super::sizes::is_within_share;
use crate::fabric::slots::Slots;

/// A pool doubles as it grows, but by no more slots than this.
const LARGEST_CHUNK: usize = 128;

/// Slots that were registered together. Fields are released in this order.
pub(super) struct Chunk {
    _region: VerbsRegion,
    _mapping: Slots,
}

impl Chunk {
    /// Registers `count` slots, and appends them to `slots`.
    ///
    /// # Safety
    /// The adapter outlives the chunk.
    pub(super) unsafe fn new(
        adapter: &Adapter,
        count: usize,
        slot_bytes: usize,
        slots: &mut Vec<ibv_sge>,
    ) -> io::Result<Self> {
        let mapping = Slots::new(count, slot_bytes).map_err(io::Error::other)?;
        let (start, bytes) = mapping.span();
        // SAFETY: the region is dropped before the mapping, and the caller vouches for the adapter.
        let region = unsafe { adapter.register(start, bytes, IBV_ACCESS_LOCAL_WRITE) }?;
        slots.extend((0..count as u32).map(|slot| ibv_sge {
            addr: mapping.address(slot).expose_provenance() as u64,
            length: slot_bytes as u32,
            lkey: region.fields().lkey,
        }));
        Ok(Self { _region: region, _mapping: mapping })
    }
}

/// The first byte of a slot.
pub(super) fn start_of(slot: ibv_sge) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(slot.addr as usize)
}

/// The slots of one size for outgoing requests.
pub(super) struct Pool {
    chunks: Vec<Chunk>,
    /// A stack, so that a light load keeps to a few slots that are in the cache.
    free: Vec<ibv_sge>,
    slot_bytes: usize,
    first_chunk: usize,
    capacity: usize,
    /// How many slots the connections share, if they can all be pinned.
    shared: usize,
    /// Why no more slots can be pinned.
    shortage: Option<io::Error>,
}

impl Pool {
    pub(super) fn new(slot_bytes: usize, first_chunk: usize, shared: usize) -> Self {
        let (chunks, free) = Default::default();
        Self { chunks, free, slot_bytes, first_chunk, capacity: 0, shared, shortage: None }
    }

    /// Pins more slots. Only the first chunk may use the locked memory that is kept for connections.
    ///
    /// # Safety
    /// The adapter outlives the pool.
    #[cold]
    pub(super) unsafe fn grow(&mut self, adapter: &Adapter) -> io::Result<()> {
        let count = self.capacity.clamp(self.first_chunk, LARGEST_CHUNK);
        let _headroom = if self.capacity == 0 { None } else { adapter.hold_headroom()? };
        // SAFETY: the caller's promise.
        self.chunks.push(unsafe { Chunk::new(adapter, count, self.slot_bytes, &mut self.free) }?);
        self.capacity += count;
        Ok(())
    }

    /// Whether a connection that has `held` slots may take another of the shared ones.
    #[inline]
    pub(super) fn has_share_for(&self, held: usize) -> bool {
        let shared = if self.shortage.is_some() { self.shared.min(self.capacity) } else { self.shared };
        is_within_share(held, self.capacity - self.free.len(), shared)
    }

    /// # Safety
    /// The adapter outlives the pool.
    #[inline]
    pub(super) unsafe fn take(&mut self, adapter: &Adapter) -> Option<ibv_sge> {
        if self.free.is_empty() && self.shortage.is_none() {
            // SAFETY: the caller's promise.
            self.shortage = unsafe { self.grow(adapter) }.err();
        }
        self.free.pop()
    }

    pub(super) fn give_back(&mut self, slot: ibv_sge) {
        self.free.push(slot);
    }

    /// The locked memory that the first slots need, and why they cannot have it, if that is so.
    pub(super) fn failure(&self) -> Option<(usize, &io::Error)> {
        Some((self.first_chunk * self.slot_bytes, self.shortage.as_ref().filter(|_| self.capacity == 0)?))
    }

    /// Locked memory has come free, so growing is worth another try.
    pub(super) fn forget_shortage(&mut self) {
        self.shortage = None;
    }
}

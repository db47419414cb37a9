//! Members that share memory. Each has a *slot*, a flag followed by a payload, which it writes and the others read. A
//! step costs one store, and a short payload travels in the flag's cache line.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use super::buffers::{copy, pieces};
use crate::base::os::machine;
use crate::collective::messenger::Messenger;
use crate::memory::prefetch_for_write;
use crate::progress::oversubscription::CoreMap;

const SLOT_BYTES: usize = 2048;
/// The header of a slot: the flag and, when oversubscribed, the core on which its owner raised it. The size keeps the
/// payload aligned for any element.
const FLAG_BYTES: usize = 16;
pub(super) const PAYLOAD_BYTES: usize = SLOT_BYTES - FLAG_BYTES;
pub(super) const NODE_BYTES: usize = 2 * SLOT_BYTES;

/// Data used more than once goes in blocks of this size, which stay in the first-level cache.
const BLOCK_BYTES: usize = 8 << 10;
const CACHE_LINE: usize = 64;

/// A member on this node.
struct LocalPe {
    pe: usize,
    /// The mapped address of its two slots.
    slots: *mut u8,
}

/// One member's state in the group of members on its node. Ranks are positions in `local_pes`.
pub(super) struct NodeGroup {
    local_pes: Box<[LocalPe]>,
    pub rank: usize,
    steps: Cell<u64>,
    core_map: CoreMap,
}

impl NodeGroup {
    pub fn new(
        messenger: &impl Messenger,
        pes: impl Iterator<Item = usize>,
        rank: usize,
        memory: *mut u8,
        epoch: u64,
    ) -> Self {
        let local_pe = |(index, pe)| LocalPe {
            pe,
            slots: if index == rank { memory } else { messenger.mapped(memory, pe) },
        };
        Self {
            local_pes: pes.enumerate().map(local_pe).collect(),
            rank,
            steps: Cell::new(epoch),
            core_map: CoreMap::default(),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.local_pes.len()
    }

    #[inline]
    pub fn is_leader(&self) -> bool {
        self.rank == 0
    }

    pub fn pe(&self, rank: usize) -> usize {
        self.local_pes[rank].pe
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// The other ranks. They start after this one, so that the PEs do not all access the same PE at once.
    #[inline]
    pub fn others(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (self.rank + 1..self.len()).chain(0..self.rank)
    }

    /// The mapped address of member `rank`'s copy of a shared object.
    #[inline]
    pub fn object(&self, messenger: &impl Messenger, address: *const u8, rank: usize) -> *mut u8 {
        if rank == self.rank {
            address.cast_mut()
        } else {
            messenger.mapped(address, self.local_pes[rank].pe)
        }
    }

    #[inline]
    fn slot(&self, step: u64, rank: usize) -> *mut u8 {
        self.local_pes[rank].slots.wrapping_add((step & 1) as usize * SLOT_BYTES)
    }

    #[inline]
    pub fn payload(&self, step: u64, rank: usize) -> *mut u8 {
        self.slot(step, rank).wrapping_add(FLAG_BYTES)
    }

    /// Where this member writes the payload of its next step. A group of one must not use it: the flat hierarchy shares
    /// its slots with the nested one, and other PEs may still be reading them after start-up.
    #[inline(always)]
    pub fn next_payload(&self) -> *mut u8 {
        debug_assert!(self.len() > 1);
        self.payload(self.steps.get() + 1, self.rank)
    }

    #[inline]
    fn flag(&self, step: u64, rank: usize) -> &AtomicU64 {
        // SAFETY: a slot starts with an aligned word of scratch that is only accessed atomically.
        unsafe { AtomicU64::from_ptr(self.slot(step, rank).cast()) }
    }

    #[inline]
    fn core(&self, step: u64, rank: usize) -> &AtomicU64 {
        // SAFETY: as for the flag, which this word follows.
        unsafe { AtomicU64::from_ptr(self.slot(step, rank).cast::<u64>().add(1)) }
    }

    #[inline]
    fn begin(&self) -> u64 {
        self.steps.set(self.steps.get() + 1);
        self.steps.get()
    }

    #[inline(always)]
    fn raise(&self, step: u64) {
        self.flag(step, self.rank).store(step, Ordering::Release);
    }

    #[inline]
    async fn wait_for_others(&self, messenger: &impl Messenger, step: u64) {
        for (rank, local_pe) in self.local_pes.iter().enumerate() {
            if rank != self.rank {
                messenger.wait(self.flag(step, rank), step, Some(local_pe.pe)).await;
            }
        }
    }

    /// Whether a step is an exchange, or goes through the leader. On a large node it costs too much for every PE to
    /// read every slot.
    #[inline]
    pub fn exchanges(&self, messenger: &impl Messenger) -> bool {
        self.len() < messenger.table().exchange_below
    }

    /// A step in which every member reads every other's flag. On oversubscribed cores, each PE needs to be scheduled
    /// only once for it.
    #[inline]
    pub async fn exchange(&self, messenger: &impl Messenger, meanwhile: impl FnOnce()) -> u64 {
        if messenger.is_oversubscribed(self.len()) {
            return self.exchange_oversubscribed(messenger, meanwhile).await;
        }
        match self.try_exchange(messenger, meanwhile) {
            Ok(step) => step,
            Err(step) => self.finish_exchange(messenger, step).await,
        }
    }

    /// An exchange that only spins briefly, for cores that are not oversubscribed. It returns `Err` if a member is
    /// late, and [`Self::finish_exchange`] must then follow.
    #[inline(always)]
    pub fn try_exchange(&self, messenger: &impl Messenger, meanwhile: impl FnOnce()) -> Result<u64, u64> {
        let step = self.begin();
        self.raise(step);
        meanwhile();
        for rank in 0..self.len() {
            if rank != self.rank && !messenger.rises_soon(self.flag(step, rank), step) {
                return Err(step);
            }
        }
        self.reclaim_slot(step);
        Ok(step)
    }

    pub async fn finish_exchange(&self, messenger: &impl Messenger, step: u64) -> u64 {
        self.wait_for_others(messenger, step).await;
        self.reclaim_slot(step);
        step
    }

    /// Prefetches for writing the slot that this thread will probably write next, so that the cache miss overlaps the
    /// caller's work. That helps only shortly before the write. Programs often alternate between two teams, as with two
    /// `pSync` arrays, so after a change of team it fetches the previous team's slot.
    #[inline(always)]
    fn reclaim_slot(&self, step: u64) {
        thread_local! {
            /// The next slot of the team that exchanged last. No PE is still reading it, and the pointer is only ever
            /// prefetched.
            static NEXT_SLOT: Cell<*mut u8> = const { Cell::new(std::ptr::null_mut()) };
        }
        let own = self.slot(step + 1, self.rank);
        let last = NEXT_SLOT.replace(own);
        prefetch_for_write(if last == self.slot(step, self.rank) { own } else { last });
    }

    async fn exchange_oversubscribed(&self, messenger: &impl Messenger, meanwhile: impl FnOnce()) -> u64 {
        let step = self.begin();
        self.core(step, self.rank).store(machine::current_cpu() as u64, Ordering::Relaxed);
        self.raise(step);
        meanwhile();
        if !self
            .core_map
            .await_arrivals(self.len(), |rank| self.flag(step, rank).load(Ordering::Acquire) >= step)
        {
            self.wait_for_others(messenger, step).await;
        }
        self.reclaim_slot(step);
        let core_of = |rank: usize| self.core(step, rank).load(Ordering::Relaxed) as usize;
        self.core_map.update(step, self.len(), self.rank, core_of);
        step
    }

    /// A step in which the leader waits for the others, does `work`, and then lets them go.
    #[inline]
    pub async fn through_leader(&self, messenger: &impl Messenger, work: impl AsyncFnOnce(u64)) -> u64 {
        let step = self.begin();
        if self.is_leader() {
            self.wait_for_others(messenger, step).await;
            work(step).await;
            if self.len() > 1 {
                self.raise(step);
            }
        } else {
            self.raise(step);
            messenger.wait(self.flag(step, 0), step, Some(self.local_pes[0].pe)).await;
        }
        step
    }

    /// A step after which every member's payload can be read.
    #[inline]
    pub fn sync(&self, messenger: &impl Messenger) -> impl Future<Output = u64> {
        self.sync_while(messenger, || ())
    }

    /// [`Self::sync`] that runs `meanwhile` while the flags are in flight. No other member may depend on that work.
    #[inline]
    pub async fn sync_while(&self, messenger: &impl Messenger, meanwhile: impl FnOnce()) -> u64 {
        if self.len() > 1 && self.exchanges(messenger) {
            self.exchange(messenger, meanwhile).await
        } else {
            meanwhile();
            self.through_leader(messenger, async |_| ()).await
        }
    }

    /// This member's share of `bytes`, in blocks of whole `unit`s. Shares of an aligned buffer have no
    /// cache line in common.
    pub fn share(&self, bytes: usize, unit: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let grain = unit * CACHE_LINE;
        let each = bytes.div_ceil(self.len()).next_multiple_of(grain);
        let start = bytes.min(each * self.rank);
        // A device has no use for blocks that fit the CPU's cache, and pays for each call.
        let block =
            if crate::memory::device::is_in_use() { each } else { BLOCK_BYTES.next_multiple_of(grain) };
        let blocks = pieces(each.min(bytes - start), block);
        blocks.map(move |(offset, length)| (start + offset, length))
    }

    /// Copies `data`, the mapped address of one member's buffer, to `dest` on every member but `skipped`. Each member
    /// copies its share. The closing step makes the whole result visible and `data` reusable.
    pub async unsafe fn spread(
        &self,
        messenger: &impl Messenger,
        dest: *mut u8,
        data: *const u8,
        bytes: usize,
        skipped: Option<usize>,
    ) {
        for (offset, length) in self.share(bytes, 1) {
            for rank in (0..self.len()).filter(|&rank| Some(rank) != skipped) {
                // SAFETY: the share lies within buffers that span `bytes`, and no other member touches it.
                unsafe { copy(self.object(messenger, dest, rank).add(offset), data.add(offset), length) };
            }
        }
        self.sync(messenger).await;
    }

    /// Gives every member the contents of the leader's `dest`.
    pub async unsafe fn spread_from_leader(&self, messenger: &impl Messenger, dest: *mut u8, bytes: usize) {
        if self.len() > 1 {
            // SAFETY: the caller's promise.
            unsafe { self.spread(messenger, dest, self.object(messenger, dest, 0), bytes, Some(0)).await }
        }
    }
}

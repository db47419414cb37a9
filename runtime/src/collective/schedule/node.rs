//! Members that share memory. Each writes only its own *post*, a flag followed by a payload, and reads the
//! others': a step costs one store, and a few words of payload travel in the flag's cache line.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Messenger, copy, pieces};
use crate::base::os::machine;
use crate::memory::prefetch_for_write;
use crate::progress::oversubscription::Seating;

const POST_BYTES: usize = 2048;
/// The flag, and the core that a member of a crowd raised it on. Keeps the payload aligned for any element.
const FLAG_BYTES: usize = 16;
pub(super) const PAYLOAD_BYTES: usize = POST_BYTES - FLAG_BYTES;
pub(super) const NODE_BYTES: usize = 2 * POST_BYTES;

/// Data used more than once goes in blocks of this size, which stay in the first-level cache.
const BLOCK_BYTES: usize = 8 << 10;
const CACHE_LINE: usize = 64;

struct LocalPe {
    pe: usize,
    posts: *mut u8,
}

pub(super) struct Node {
    mates: Box<[LocalPe]>,
    pub rank: usize,
    steps: Cell<u64>,
    seating: Seating,
}

impl Node {
    pub fn new(
        link: &impl Messenger,
        pes: impl Iterator<Item = usize>,
        rank: usize,
        memory: *mut u8,
        epoch: u64,
    ) -> Self {
        let mate =
            |(index, pe)| LocalPe { pe, posts: if index == rank { memory } else { link.mapped(memory, pe) } };
        Self {
            mates: pes.enumerate().map(mate).collect(),
            rank,
            steps: Cell::new(epoch),
            seating: Seating::default(),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.mates.len()
    }

    #[inline]
    pub fn is_leader(&self) -> bool {
        self.rank == 0
    }

    pub fn pe(&self, rank: usize) -> usize {
        self.mates[rank].pe
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// The other ranks, starting after this one so that mates do not all turn to the same one at once.
    #[inline]
    pub fn others(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (self.rank + 1..self.len()).chain(0..self.rank)
    }

    /// LocalPe `rank`'s copy of a shared object.
    #[inline]
    pub fn object(&self, link: &impl Messenger, address: *const u8, rank: usize) -> *mut u8 {
        if rank == self.rank { address.cast_mut() } else { link.mapped(address, self.mates[rank].pe) }
    }

    #[inline]
    fn post(&self, step: u64, rank: usize) -> *mut u8 {
        self.mates[rank].posts.wrapping_add((step & 1) as usize * POST_BYTES)
    }

    #[inline]
    pub fn payload(&self, step: u64, rank: usize) -> *mut u8 {
        self.post(step, rank).wrapping_add(FLAG_BYTES)
    }

    /// Where this member puts the payload of the step that it is about to take. Not for a lone member: the
    /// flat route's posts are the nested route's, which mates may still be reading after start-up.
    #[inline(always)]
    pub fn next_payload(&self) -> *mut u8 {
        debug_assert!(self.len() > 1);
        self.payload(self.steps.get() + 1, self.rank)
    }

    #[inline]
    fn flag(&self, step: u64, rank: usize) -> &AtomicU64 {
        // SAFETY: a post starts with an aligned word of scratch that is only accessed atomically.
        unsafe { AtomicU64::from_ptr(self.post(step, rank).cast()) }
    }

    #[inline]
    fn core(&self, step: u64, rank: usize) -> &AtomicU64 {
        // SAFETY: as for the flag, which this word follows.
        unsafe { AtomicU64::from_ptr(self.post(step, rank).cast::<u64>().add(1)) }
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
    async fn wait_for_others(&self, link: &impl Messenger, step: u64) {
        for (rank, mate) in self.mates.iter().enumerate() {
            if rank != self.rank {
                link.wait(self.flag(step, rank), step, Some(mate.pe)).await;
            }
        }
    }

    /// Whether steps are exchanges; on a large node, reading every post on every PE costs too much.
    #[inline]
    pub fn exchanges(&self, link: &impl Messenger) -> bool {
        self.len() < link.table().exchange_below
    }

    /// A step in which all read all posts. On crowded cores each PE needs just one turn for it.
    #[inline]
    pub async fn exchange(&self, link: &impl Messenger, meanwhile: impl FnOnce()) -> u64 {
        if link.is_crowd(self.len()) {
            return self.exchange_in_crowd(link, meanwhile).await;
        }
        match self.try_exchange(link, meanwhile) {
            Ok(step) => step,
            Err(step) => self.finish_exchange(link, step).await,
        }
    }

    /// An exchange outside a crowd. `Err` if a mate is late, and [`Self::finish_exchange`] must follow.
    #[inline(always)]
    pub fn try_exchange(&self, link: &impl Messenger, meanwhile: impl FnOnce()) -> Result<u64, u64> {
        let step: u64 = self.begin();
        self.raise(step);
        meanwhile();
        for rank in 0..self.len() {
            if rank != self.rank && !link.rises_soon(self.flag(step, rank), step) {
                return Err(step);
            }
        }
        self.reclaim_post(step);
        Ok(step)
    }

    pub async fn finish_exchange(&self, link: &impl Messenger, step: u64) -> u64 {
        self.wait_for_others(link, step).await;
        self.reclaim_post(step);
        step
    }

    /// Wins back the line of the post that this thread will probably write next, which overlaps the caller's work.
    /// That spares a transfer only just before the write, and two teams often take turns, as two `pSync` arrays do.
    #[inline(always)]
    fn reclaim_post(&self, step: u64) {
        thread_local! {
            /// Of the team that last exchanged. All have finished with it; it is only ever prefetched.
            static NEXT_POST: Cell<*mut u8> = const { Cell::new(std::ptr::null_mut()) };
        }
        let own: *mut u8 = self.post(step + 1, self.rank);
        let last: *mut u8 = NEXT_POST.replace(own);
        prefetch_for_write(if last == self.post(step, self.rank) { own } else { last });
    }

    async fn exchange_in_crowd(&self, link: &impl Messenger, meanwhile: impl FnOnce()) -> u64 {
        let step: u64 = self.begin();
        self.core(step, self.rank).store(machine::current_cpu() as u64, Ordering::Relaxed);
        self.raise(step);
        meanwhile();
        if !self.seating.gather(self.len(), |rank| self.flag(step, rank).load(Ordering::Acquire) >= step) {
            self.wait_for_others(link, step).await;
        }
        self.reclaim_post(step);
        let core_of = |rank: usize| self.core(step, rank).load(Ordering::Relaxed) as usize;
        self.seating.update(step, self.len(), self.rank, core_of);
        step
    }

    /// A step in which the leader waits for the others, does `work`, and then lets them go.
    #[inline]
    pub async fn through_leader(&self, link: &impl Messenger, work: impl AsyncFnOnce(u64)) -> u64 {
        let step: u64 = self.begin();
        if self.is_leader() {
            self.wait_for_others(link, step).await;
            work(step).await;
            if self.len() > 1 {
                self.raise(step);
            }
        } else {
            self.raise(step);
            link.wait(self.flag(step, 0), step, Some(self.mates[0].pe)).await;
        }
        step
    }

    /// A step after which every mate's payload can be read.
    #[inline]
    pub fn sync(&self, link: &impl Messenger) -> impl Future<Output = u64> {
        self.sync_while(link, || ())
    }

    /// [`Self::sync`], with work that no mate depends on done while the flags travel.
    #[inline]
    pub async fn sync_while(&self, link: &impl Messenger, meanwhile: impl FnOnce()) -> u64 {
        if self.len() > 1 && self.exchanges(link) {
            self.exchange(link, meanwhile).await
        } else {
            meanwhile();
            self.through_leader(link, async |_| ()).await
        }
    }

    /// This member's share of `bytes`, in blocks of whole `unit`s. Shares of an aligned buffer have no
    /// cache line in common.
    pub fn share(&self, bytes: usize, unit: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let grain: usize = unit * CACHE_LINE;
        let each: usize = bytes.div_ceil(self.len()).next_multiple_of(grain);
        let start: usize = bytes.min(each * self.rank);
        let blocks = pieces(each.min(bytes - start), BLOCK_BYTES.next_multiple_of(grain));
        blocks.map(move |(offset, length)| (start + offset, length))
    }

    /// Copies `data`, one mate's buffer as this PE maps it, to `dest` on every mate but `skipped`. Each copies
    /// its share, and the step that follows makes the whole visible and `data` reusable.
    pub async unsafe fn spread(
        &self,
        link: &impl Messenger,
        dest: *mut u8,
        data: *const u8,
        bytes: usize,
        skipped: Option<usize>,
    ) {
        for (offset, length) in self.share(bytes, 1) {
            for rank in (0..self.len()).filter(|&rank| Some(rank) != skipped) {
                // SAFETY: a share of buffers that span `bytes`; no other mate touches it.
                unsafe { copy(self.object(link, dest, rank).add(offset), data.add(offset), length) };
            }
        }
        self.sync(link).await;
    }

    /// Gives every mate the contents of the leader's `dest`.
    pub async unsafe fn spread_from_leader(&self, link: &impl Messenger, dest: *mut u8, bytes: usize) {
        if self.len() > 1 {
            // SAFETY: the caller's promise.
            unsafe { self.spread(link, dest, self.object(link, dest, 0), bytes, Some(0)).await }
        }
    }
}

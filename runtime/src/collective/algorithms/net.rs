//! Participants that reach each other with put-with-signal: their flags, staging buffers and barrier.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::collective::messenger::Messenger;
use crate::collective::pool::{Lease, ScratchPool};
use crate::collective::scratch::BULK_BANK_BYTES;
use crate::context::{Members, Signal, SignalOp};

const MAX_ROUNDS: usize = 20;
/// The most participants that the flags have rounds for.
pub(crate) const MAX_PES: usize = 1 << MAX_ROUNDS;
const FLAGS_PER_ROUND: usize = 3;
const BANK_FLAGS: usize = 64;
/// A broadcast is not a step, because its root need not wait. Each takes the next flag of a ring of this size, and a
/// barrier runs before the ring wraps.
const RING_FLAGS: usize = 32;

const FLAGS_BYTES: usize = (2 * BANK_FLAGS + RING_FLAGS) * size_of::<u64>();
pub(super) const INBOX_BYTES: usize = 2432;
pub(super) const NET_BYTES: usize = FLAGS_BYTES + 2 * INBOX_BYTES;

/// A flag that one sender raises to `value`.
#[derive(Clone, Copy)]
pub(super) struct Flag {
    pub address: *mut u64,
    value: u64,
}

impl Flag {
    #[inline]
    fn word(&self) -> &AtomicU64 {
        // SAFETY: an aligned word of scratch that is only accessed atomically.
        unsafe { AtomicU64::from_ptr(self.address) }
    }
}

/// The number of a step, and the bank of flags that it uses.
#[derive(Clone, Copy)]
pub(super) struct StepFlags {
    flags: *mut u64,
    number: u64,
}

impl StepFlags {
    pub fn number(self) -> u64 {
        self.number
    }

    /// The flag for message number `message` of a round. That number is below [`FLAGS_PER_ROUND`].
    #[inline]
    pub fn flag(self, round: usize, message: usize) -> Flag {
        Flag { address: self.flags.wrapping_add(round * FLAGS_PER_ROUND + message), value: self.number }
    }

    /// The flag of a message before or after the rounds.
    #[inline]
    pub fn extra_flag(self) -> Flag {
        self.flag(MAX_ROUNDS, 0)
    }

    /// A word that is zero between steps, for many senders to add to.
    pub fn arrivals(self) -> Flag {
        self.flag(MAX_ROUNDS, 1)
    }

    /// Like [`Self::arrivals`], for messages that their senders send between this step and the next.
    pub fn late_arrivals(self) -> Flag {
        self.flag(MAX_ROUNDS, 2)
    }
}

/// Two banks of memory, in which a participant receives data before combining it.
#[derive(Clone, Copy)]
pub(super) struct Staging {
    banks: *mut u8,
    pub bytes: usize,
}

impl Staging {
    pub fn bulk(messenger: &impl Messenger, area: Lease) -> Self {
        Self { banks: messenger.bulk_area(area.index), bytes: BULK_BANK_BYTES }
    }

    #[inline]
    pub fn bank(self, step: StepFlags) -> *mut u8 {
        self.banks.wrapping_add((step.number & 1) as usize * self.bytes)
    }
}

/// Returns a bulk area to the pool when dropped. That is safe because this PE has awaited every message to the area,
/// and no PE sends another before this PE bids for the area again.
pub(super) struct BorrowedArea<'a> {
    pub pool: &'a ScratchPool,
    pub area: Lease,
}

impl Drop for BorrowedArea<'_> {
    fn drop(&mut self) {
        self.pool.release(self.area);
    }
}

/// One participant's state in a group that communicates by messages. Ranks are positions in `peers`.
pub(super) struct NetGroup {
    peers: Members,
    size: usize,
    pub rank: usize,
    memory: *mut u8,
    steps: Cell<u64>,
    broadcasts: Cell<u64>,
    broadcasts_since_step: Cell<usize>,
    pub bulk: Cell<Option<Lease>>,
    /// Bulk areas from this index on are returned after each use.
    pub first_lent_area: usize,
    pub reported_no_bulk: Cell<bool>,
}

impl NetGroup {
    pub fn new(peers: Members, rank: usize, memory: *mut u8, epoch: u64, first_lent_area: usize) -> Self {
        Self {
            size: peers.len(),
            peers,
            rank,
            memory,
            steps: Cell::new(epoch),
            broadcasts: Cell::new(epoch),
            broadcasts_since_step: Cell::new(0),
            bulk: Cell::new(None),
            first_lent_area,
            reported_no_bulk: Cell::new(false),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn pe(&self, rank: usize) -> usize {
        self.peers.world_pe(rank)
    }

    /// The rank `distance` after this one, round the ring.
    #[inline]
    pub fn after(&self, distance: usize) -> usize {
        let rank = self.rank + distance;
        if rank < self.size { rank } else { rank - self.size }
    }

    #[inline]
    pub fn before(&self, distance: usize) -> usize {
        self.after(self.size - distance)
    }

    /// The rounds of a dissemination, each with its distance.
    #[inline]
    pub fn rounds(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + use<> {
        (0..self.size.next_power_of_two().ilog2() as usize).map(|round| (round, 1 << round))
    }

    /// Gives back the bulk area, and returns the largest value that a flag can hold.
    pub fn retire(&self, bulk_pool: &ScratchPool) -> u64 {
        if let Some(lease) = self.bulk.take() {
            bulk_pool.release(lease);
        }
        self.steps.get().max(self.broadcasts.get())
    }

    #[inline]
    pub fn inbox(&self) -> Staging {
        Staging { banks: self.memory.wrapping_add(FLAGS_BYTES), bytes: INBOX_BYTES }
    }

    #[inline]
    pub fn begin(&self) -> StepFlags {
        self.steps.set(self.steps.get() + 1);
        self.broadcasts_since_step.set(0);
        self.latest_step()
    }

    #[inline]
    pub fn latest_step(&self) -> StepFlags {
        let number = self.steps.get();
        StepFlags {
            flags: self.memory.cast::<u64>().wrapping_add((number & 1) as usize * BANK_FLAGS),
            number,
        }
    }

    pub async fn begin_broadcast(&self, messenger: &impl Messenger) -> Flag {
        if self.broadcasts_since_step.get() == RING_FLAGS {
            self.sync(messenger).await;
        }
        self.broadcasts_since_step.set(self.broadcasts_since_step.get() + 1);
        let value = self.broadcasts.get() + 1;
        self.broadcasts.set(value);
        Flag {
            address: self.memory.cast::<u64>().wrapping_add(2 * BANK_FLAGS + value as usize % RING_FLAGS),
            value,
        }
    }

    #[inline]
    pub async unsafe fn send(
        &self,
        messenger: &impl Messenger,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        flag: Flag,
        to: usize,
    ) {
        let signal = Signal { address: flag.address, value: flag.value, op: SignalOp::Set };
        // SAFETY: the caller's promise, and `source` is left alone until the send is finished.
        unsafe { messenger.start_send(dest, source, bytes, signal, self.pe(to)) };
        if bytes > 0 {
            messenger.finish_sends().await;
        }
    }

    #[inline]
    pub async fn notify(&self, messenger: &impl Messenger, flag: Flag, to: usize) {
        // SAFETY: no bytes move.
        unsafe { self.send(messenger, ptr::null_mut(), ptr::null(), 0, flag, to).await }
    }

    #[inline]
    pub async fn receive(&self, messenger: &impl Messenger, flag: Flag, from: usize) {
        messenger.wait(flag.word(), flag.value, Some(self.pe(from))).await;
    }

    /// Starts a send in a step in which each participant sends to every other. `source` stays borrowed until
    /// [`Messenger::finish_sends`], so that the sends overlap.
    pub unsafe fn start_counted(
        &self,
        messenger: &impl Messenger,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        step: StepFlags,
        to: usize,
    ) {
        let signal = Signal { address: step.arrivals().address, value: 1, op: SignalOp::Add };
        // SAFETY: the caller's promise.
        unsafe { messenger.start_send(dest, source, bytes, signal, self.pe(to)) }
    }

    pub async fn receive_from_all(&self, messenger: &impl Messenger, step: StepFlags) {
        self.receive_count(messenger, step.arrivals(), self.size as u64 - 1).await
    }

    /// Waits until the senders have added `count` to a word of arrivals, and resets it.
    pub async fn receive_count(&self, messenger: &impl Messenger, arrivals: Flag, count: u64) {
        let sender = (self.size == 2).then(|| self.pe(self.after(1)));
        messenger.wait(arrivals.word(), count, sender).await;
        // Resetting is safe: no PE adds to this bank again before it hears from this PE in the next step.
        arrivals.word().store(0, Ordering::Release);
    }

    /// The dissemination barrier of Hensgen, Finkel and Manber.
    #[inline]
    pub async fn sync(&self, messenger: &impl Messenger) {
        let step = self.begin();
        for (round, distance) in self.rounds() {
            self.notify(messenger, step.flag(round, 0), self.after(distance)).await;
            self.receive(messenger, step.flag(round, 0), self.before(distance)).await;
        }
    }
}

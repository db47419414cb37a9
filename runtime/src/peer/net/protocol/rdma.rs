//! The RDMA lane: when an operation is admitted to it, and the state of its writes, reads and adapter atomics.

use std::collections::VecDeque;
use std::sync::Arc;

use slab::Slab;

use super::config::{Config, Rule};
use super::extent::{Extent, Purpose};
use super::packet_pool::PacketPool;
use super::pending::Attempt;
use super::sender::Sender;
use super::windows::{Window, Windows};
use super::wire::Record;
use super::write_order::NumberedWrites;
use crate::fabric::{Address, NicAtomic, Remote};
use crate::memory::{self, Atomic, Buffer, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

/// Of the compare-swaps that race for one word only one succeeds, and the rest are repeated. This limit on a lane's
/// atomics keeps the cost of a stream of those from growing with the square of its length.
const MOST_RACING_ATOMICS: usize = 64;
pub const ATOMIC_BYTES: usize = 8;

/// Whether an operation can take the lane now.
pub enum Admission {
    Now,
    /// It should go in packets instead.
    Declined,
    /// It could overtake something that came before a fence.
    Fenced,
    /// A window that has been asked for must come first.
    AwaitsWindow,
    /// The other PE must be asked for the window over this address.
    AskForWindow(SymmetricAddress),
}

/// How later operations are ordered behind a piece.
#[derive(Clone, Copy)]
pub enum PieceOrder {
    /// They need not be: it is a read.
    Free,
    /// By the first rail's connection. It was posted after this many fences.
    Connection(u64),
    /// By counting arrivals. These are the low bits of its number.
    Numbered(u8),
    /// By waiting for it, since it may have to be repeated.
    Atomic,
}

/// A write, a read or an atomic that is in the endpoint's hands.
pub struct Piece {
    pub address: Address,
    /// Its request's index in that channel's lane.
    pub request: usize,
    pub rail: usize,
    pub bytes: usize,
    pub order: PieceOrder,
}

/// What the completion of one piece means for its request.
pub enum Completed {
    /// The request has other pieces, or its operation goes on in packets.
    Piece,
    /// A compare-swap that stands in for another atomic found the word changed, and must be posted again.
    RetryAtomic,
    Operation(Finished),
}

/// An operation that is over, and must be reported.
pub struct Finished {
    pub counter: Arc<PeerCounter>,
    pub completion: CompletionHandle,
    pub has_failed: bool,
}

/// The pieces of one operation that are in the endpoint's hands.
struct Request {
    /// One for each piece, one for each packet that it waits for, and one while more may be added.
    holds: usize,
    has_failed: bool,
    /// Who hears of the end, if the operation ends with this request.
    owner: Option<(Arc<PeerCounter>, CompletionHandle)>,
    atomic: Option<Box<AdapterAtomic>>,
    /// The destination of a read, which is flushed when the last piece is in.
    read_into: Option<Buffer>,
}

/// Adapters only add and compare-swap, so other atomics repeat a compare-swap until it holds.
struct AdapterAtomic {
    update: Atomic<u64>,
    remote: Remote,
    guess: u64,
    /// Written by the adapter.
    old: u64,
    fetch: Option<Buffer>,
}

impl AdapterAtomic {
    /// The operation to post, and whether it is final whatever it finds.
    fn attempt(&self) -> (NicAtomic, bool) {
        Self::attempt_of(self.update, self.guess)
    }

    fn attempt_of(update: Atomic<u64>, guess: u64) -> (NicAtomic, bool) {
        match update {
            Atomic::Fetch => (NicAtomic::FetchAdd(0), true),
            Atomic::Add(value) => (NicAtomic::FetchAdd(value), true),
            Atomic::CompareSwap { expected, new } => (NicAtomic::CompareSwap { expected, new }, true),
            other => (NicAtomic::CompareSwap { expected: guess, new: other.result(guess) }, false),
        }
    }
}

#[derive(Default)]
pub struct RdmaLane {
    /// The other PE's windows on each rail, as far as they have been asked for.
    windows: Vec<Windows>,
    windows_due: usize,
    /// A buffer has been unregistered since those were asked for, so they may have been withdrawn.
    are_due_stale: bool,
    /// The lone small transfers that have found no window since the last was asked for.
    misses: u32,
    requests: Slab<Request>,
    /// The requests that have a part in a packet, behind that packet's sequence number.
    packed_parts: VecDeque<(u64, usize)>,
    pub numbered: NumberedWrites,
    /// Of the writes and reads that are in the endpoint's hands.
    pub bytes_in_flight: usize,
    atomics: usize,
    fences: u64,
    /// The writes that only the first rail's connection orders: those before the last fence, and those after it.
    ordered_writes: [usize; 2],
    /// Nothing leaves on this lane until this packet is acknowledged.
    fenced_behind: u64,
    /// The other PE has been told to keep polling.
    pub is_announced: bool,
}

impl RdmaLane {
    /// Goes on from what [`NumberedWrites::counts`] gave while the lane was idle. The windows are asked for again.
    pub fn resume(counts: [u64; 2]) -> Self {
        Self { numbered: NumberedWrites::resume(counts), ..Self::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.requests.is_empty()
    }

    /// Whether the operation is an atomic that may have to be repeated, and must wait for others to end.
    pub fn is_crowded_for(&self, operation: &Operation) -> bool {
        self.atomics >= MOST_RACING_ATOMICS
            && matches!(operation, Operation::Atomic { update, .. } if !AdapterAtomic::attempt_of(*update, 0).1)
    }

    /// Orders what comes later behind what has been posted and packed.
    ///
    /// Later packets follow writes by the order of the connection, or await them at the target. Later RDMA waits for
    /// earlier packets to be acknowledged, and so also for the writes that those await.
    pub fn fence(&mut self, sender: &mut Sender, pool: &mut PacketPool, config: &Config) -> Attempt {
        if config.obeys(Rule::FenceAwaitsWrites) {
            if self.atomics > 0 {
                return Attempt::Blocked;
            }
            if self.numbered.can_be_overtaken() && self.await_writes(sender, pool) != Attempt::Done {
                return Attempt::PacketFull;
            }
        }
        self.ordered_writes = [self.ordered_writes.iter().sum(), 0];
        (self.fences, self.fenced_behind) = (self.fences + 1, sender.position());
        Attempt::Done
    }

    /// Makes the open packet await all numbered writes.
    pub fn await_writes(&mut self, sender: &mut Sender, pool: &mut PacketPool) -> Attempt {
        if !sender.make_room(pool) {
            return Attempt::PacketFull;
        }
        sender.push(Record::AwaitWrites(self.numbered.await_in(sender.sent() + 1)));
        Attempt::Done
    }

    pub fn windows_due(&self) -> usize {
        self.windows_due
    }

    pub fn forget_windows(&mut self, buffer: SymmetricAddress) {
        self.windows.iter_mut().for_each(|windows| _ = windows.forget(buffer));
        self.are_due_stale = true;
    }

    pub fn await_windows(&mut self, rails: usize) {
        self.windows.resize_with(rails, Windows::default);
        (self.windows_due, self.are_due_stale, self.misses) = (rails, false, 0);
    }

    pub fn add_window(&mut self, rail: usize, window: Window) {
        if let Some(windows) = self.windows.get_mut(rail).filter(|_| !self.are_due_stale) {
            windows.insert(window);
        }
        self.windows_due -= 1;
    }

    /// The bytes from `at` to the end of the other PE's window on `rail`, and how that adapter names the first.
    fn window(&self, rail: usize, at: SymmetricAddress) -> Option<(usize, Option<Remote>)> {
        Some(self.windows.get(rail)?.find(at)?.from(at))
    }

    /// Whether a fence keeps transfers on the first rail, behind writes that only its connection orders.
    fn is_confined(&self) -> bool {
        self.ordered_writes[0] > 0
    }

    /// `acknowledged` is the last packet that the other PE has applied, and `is_packing` whether any packed operation is
    /// incomplete.
    pub fn admit(
        &mut self,
        extent: Extent,
        acknowledged: u64,
        is_packing: bool,
        config: &Config,
    ) -> Admission {
        let is_striped = config.rails() > 1 && extent.bytes > config.shortest_stripe;
        let is_fenced = (acknowledged < self.fenced_behind && config.obeys(Rule::RdmaAwaitsFence))
            || (is_striped && self.is_confined() && config.obeys(Rule::RailsAwaitFence));
        if extent.purpose == Purpose::Small && (is_fenced || is_packing || !self.is_idle()) {
            return Admission::Declined;
        }
        let mut covered = 0;
        while covered < extent.bytes {
            let at = extent.remote.after(covered);
            match self.window(0, at) {
                Some((bytes, Some(_))) => covered += bytes,
                Some((_, None)) => return Admission::Declined,
                None if self.windows_due > 0 => return Admission::AwaitsWindow,
                None if extent.purpose == Purpose::Small && self.misses < config.misses_for_window => {
                    self.misses += 1;
                    return Admission::Declined;
                }
                None => return Admission::AskForWindow(at),
            }
        }
        if is_fenced { Admission::Fenced } else { Admission::Now }
    }

    /// The rail for the next piece of an admitted extent, how the other PE's adapter names its first byte, and how many
    /// bytes follow that in its window. `loads` are the bytes in flight on each rail.
    pub fn choose_rail(&self, rest: Extent, loads: &[usize], config: &Config) -> (usize, Remote, usize) {
        let is_confined = self.is_confined() && config.obeys(Rule::RailsAwaitFence);
        let rails = if rest.purpose == Purpose::Bulk && !is_confined { loads.len() } else { 1 };
        let usable = (0..rails).filter_map(|rail| {
            let (bytes, remote) = self.window(rail, rest.remote)?;
            Some((rail, remote?, bytes))
        });
        usable.min_by_key(|&(rail, ..)| loads[rail]).expect("an admitted extent has its windows")
    }

    /// How the next piece on `rail` will be ordered; `None` if it must wait for a number.
    pub fn order_on(&self, rail: usize, is_write: bool, config: &Config) -> Option<PieceOrder> {
        match is_write {
            false => Some(PieceOrder::Free),
            true if rail == 0 && config.limits.is_ordered => Some(PieceOrder::Connection(self.fences)),
            true => self.numbered.next_number(config.immediate().is_some()).map(PieceOrder::Numbered),
        }
    }

    /// Begins a request, and returns its index. It stays until [`Self::close`] or [`Self::hand_over`].
    pub fn open(&mut self, read_into: Option<Buffer>) -> usize {
        self.requests.insert(Request { holds: 1, has_failed: false, owner: None, atomic: None, read_into })
    }

    /// The endpoint has taken another piece of the request.
    pub fn add_piece(&mut self, index: usize, order: PieceOrder, bytes: usize) {
        self.bytes_in_flight += bytes;
        self.requests[index].holds += 1;
        match order {
            PieceOrder::Free => {}
            PieceOrder::Connection(_) => self.ordered_writes[1] += 1,
            PieceOrder::Numbered(_) => self.numbered.add_posted(),
            PieceOrder::Atomic => self.atomics += 1,
        }
    }

    /// Part of the request's operation is in packets, of which this is the last.
    pub fn hold_until_acknowledged(&mut self, index: usize, packet: u64) {
        self.requests[index].holds += 1;
        self.packed_parts.push_back((packet, index));
    }

    /// The packets up to this one have been applied or, if `has_failed`, never will be. Call it until it returns `None`.
    pub fn acknowledge(&mut self, packet: u64, has_failed: bool) -> Option<Finished> {
        while let Some((_, index)) = self.packed_parts.pop_front_if(|(part, _)| *part <= packet) {
            self.requests[index].has_failed |= has_failed;
            if let Some(finished) = self.release_hold(index) {
                return Some(finished);
            }
        }
        self.numbered.acknowledge(packet);
        None
    }

    pub fn has_pieces(&self, index: usize) -> bool {
        self.requests[index].holds > 1
    }

    /// Makes the request an atomic, whose attempts together count as one piece.
    pub fn add_atomic(
        &mut self,
        index: usize,
        at: SymmetricAddress,
        update: Atomic<u64>,
        fetch: Option<Buffer>,
    ) {
        let remote =
            self.window(0, at).and_then(|(_, remote)| remote).expect("an admitted atomic has its window");
        let atomic = AdapterAtomic { update, remote, guess: 0, old: 0, fetch };
        self.requests[index].atomic = Some(Box::new(atomic));
        self.add_piece(index, PieceOrder::Atomic, ATOMIC_BYTES);
    }

    /// An atomic's next attempt, its target, and where its result goes, which stays valid as long as the request.
    pub fn next_attempt(&mut self, index: usize) -> (NicAtomic, Remote, *mut u8) {
        let atomic = self.requests[index].atomic.as_mut().expect("the request is an atomic");
        (atomic.attempt().0, atomic.remote, (&raw mut atomic.old).cast())
    }

    pub fn mark_failed(&mut self, index: usize) {
        self.requests[index].has_failed = true;
    }

    /// No more pieces will be added, and the operation goes on in packets.
    pub fn close(&mut self, index: usize) {
        self.release_hold(index);
    }

    /// No more pieces will be added, and the operation ends with the last of them.
    pub fn hand_over(
        &mut self,
        index: usize,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> Option<Finished> {
        self.requests[index].owner = Some((counter.clone(), completion));
        self.release_hold(index)
    }

    /// A piece of the request has completed or failed.
    pub fn complete(&mut self, index: usize, order: PieceOrder, bytes: usize, has_failed: bool) -> Completed {
        let request = &mut self.requests[index];
        request.has_failed |= has_failed;
        if let Some(atomic) = request.atomic.as_mut().filter(|_| !has_failed) {
            // SAFETY: a field of the box, read as the adapter left it.
            let old = unsafe { memory::load::<u64>((&raw const atomic.old).cast()) };
            let has_missed = !atomic.attempt().1 && old != std::mem::replace(&mut atomic.guess, old);
            // An operation that would leave the word as it was found, as most minimums do, has taken effect too.
            if has_missed && atomic.update.result(old) != old {
                return Completed::RetryAtomic;
            }
            // SAFETY: the poster lends the result's place until the operation is counted.
            atomic.fetch.inspect(|fetch| unsafe { fetch.store_word(old, size_of::<u64>()) });
        }
        self.bytes_in_flight -= bytes;
        match order {
            PieceOrder::Free => {}
            PieceOrder::Connection(fences) => self.ordered_writes[usize::from(fences == self.fences)] -= 1,
            PieceOrder::Numbered(number) => self.numbered.add_completed(number),
            PieceOrder::Atomic => self.atomics -= 1,
        }
        self.release_hold(index).map_or(Completed::Piece, Completed::Operation)
    }

    fn release_hold(&mut self, index: usize) -> Option<Finished> {
        self.requests[index].holds -= 1;
        if self.requests[index].holds > 0 {
            return None;
        }
        let Request { has_failed, owner, read_into, .. } = self.requests.remove(index);
        read_into.inspect(|buffer| buffer.flush());
        owner.map(|(counter, completion)| Finished { counter, completion, has_failed })
    }
}

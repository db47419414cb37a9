//! The RDMA lane: which operations take it, and the state of its writes, reads and adapter atomics.

use std::sync::Arc;

use slab::Slab;

use super::config::{Config, Rule};
use super::windows::{Window, Windows};
use crate::fabric::{NicAtomic, Remote};
use crate::memory::{self, Atomic, Buffer, Segment, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

/// Why an operation may take the lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is large enough that copying it into packets costs more than waiting for the lane.
    Bulk,
    /// The adapter does it without the target's CPU. It takes the lane only if it is alone and nothing is in its way.
    Small,
    Atomic,
}

/// The contiguous bytes that an operation would move on the lane.
#[derive(Clone, Copy)]
pub struct Extent {
    pub remote: SymmetricAddress,
    /// Null for an atomic. For a put of one word it points into the operation.
    pub local: *mut u8,
    pub bytes: usize,
    pub is_write: bool,
    pub purpose: Purpose,
}

impl Extent {
    /// `None` if the operation belongs on the packed lane.
    #[inline(always)]
    pub fn of(operation: &Operation, config: &Config) -> Option<Self> {
        let (remote, local, bytes) = match *operation {
            Operation::PutWord { to, ref value, bytes } => (to, (&raw const *value).cast_mut().cast(), bytes),
            Operation::Put { to, from, shape } if shape.is_dense() => (to, from.as_ptr(), shape.bytes()),
            Operation::Get { to, from, shape } if shape.is_dense() => (from, to.as_ptr(), shape.bytes()),
            Operation::PutSignal { to, from, bytes, .. } => (to, from.as_ptr(), bytes),
            Operation::Atomic { at, width: 8, .. } => (at, std::ptr::null_mut(), 8),
            _ => return None,
        };
        let is_programs = remote.segment != Segment::Control;
        let purpose = match operation {
            Operation::Atomic { .. } => (config.adapter_atomics && is_programs).then_some(Purpose::Atomic)?,
            _ if bytes > 8 && bytes >= config.limits.rdma_from => Purpose::Bulk,
            // One packet carries both data and signal sooner than a write and a packet could.
            Operation::PutSignal { .. } => return None,
            _ => (bytes <= config.limits.rdma_small && is_programs).then_some(Purpose::Small)?,
        };
        Some(Self { remote, local, bytes, is_write: !matches!(operation, Operation::Get { .. }), purpose })
    }
}

/// Whether an operation can take the lane now.
pub enum Admission {
    Now,
    /// It should go in packets instead.
    Declined,
    /// A fence, or a window that has been asked for, holds it back.
    Later,
    /// The other PE must be asked for the window over this address.
    AskForWindow(SymmetricAddress),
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
    is_write: bool,
    /// One for each piece, and one while more may be added.
    holds: usize,
    has_failed: bool,
    /// Who hears of the end, if the operation ends with this request.
    owner: Option<(Arc<PeerCounter>, CompletionHandle)>,
    atomic: Option<Box<AdapterAtomic>>,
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
        match self.update {
            Atomic::Fetch => (NicAtomic::FetchAdd(0), true),
            Atomic::Add(value) => (NicAtomic::FetchAdd(value), true),
            Atomic::CompareSwap { expected, new } => (NicAtomic::CompareSwap { expected, new }, true),
            other => (NicAtomic::CompareSwap { expected: self.guess, new: other.result(self.guess) }, false),
        }
    }
}

#[derive(Default)]
pub struct RdmaLane {
    /// The other PE's windows, as far as they have been asked for.
    windows: Windows,
    is_awaiting_window: bool,
    requests: Slab<Request>,
    /// How many requests change the other PE's memory.
    writes: usize,
    /// Nothing leaves on this lane until this packet is acknowledged.
    fenced_behind: u64,
}

impl RdmaLane {
    pub fn is_idle(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn has_writes(&self) -> bool {
        self.writes > 0
    }

    pub fn fence_behind(&mut self, packet: u64) {
        self.fenced_behind = packet;
    }

    pub fn is_awaiting_window(&self) -> bool {
        self.is_awaiting_window
    }

    pub fn await_window(&mut self) {
        self.is_awaiting_window = true;
    }

    pub fn add_window(&mut self, window: Window) {
        self.windows.insert(window);
        self.is_awaiting_window = false;
    }

    /// `acknowledged` is the last packet that the other PE has applied, and `is_packing` whether any packed operation is
    /// incomplete.
    pub fn admit(&self, extent: Extent, acknowledged: u64, is_packing: bool, config: &Config) -> Admission {
        let is_fenced = acknowledged < self.fenced_behind && config.obeys(Rule::RdmaAwaitsFence);
        if extent.purpose == Purpose::Small && (is_fenced || is_packing || !self.is_idle()) {
            return Admission::Declined;
        }
        let mut covered = 0;
        while covered < extent.bytes {
            let at = extent.remote.after(covered);
            match self.windows.find(at).map(|window| window.from(at)) {
                Some((bytes, Some(_))) => covered += bytes,
                Some((_, None)) => return Admission::Declined,
                None if self.is_awaiting_window => return Admission::Later,
                None => return Admission::AskForWindow(at),
            }
        }
        if is_fenced { Admission::Later } else { Admission::Now }
    }

    /// How the other PE's adapter names a byte of an admitted extent, and how many bytes follow it in its window.
    pub fn locate(&self, at: SymmetricAddress) -> (Remote, usize) {
        let found = self.windows.find(at).map(|window| window.from(at));
        found.and_then(|(bytes, remote)| Some((remote?, bytes))).expect("an admitted extent has its windows")
    }

    /// Begins a request, and returns its index. It stays until [`Self::close`] or [`Self::hand_over`].
    pub fn open(&mut self, is_write: bool) -> usize {
        self.writes += usize::from(is_write);
        self.requests.insert(Request { is_write, holds: 1, has_failed: false, owner: None, atomic: None })
    }

    /// The endpoint has taken another piece of the request.
    pub fn add_piece(&mut self, index: usize) {
        self.requests[index].holds += 1;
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
        let atomic = AdapterAtomic { update, remote: self.locate(at).0, guess: 0, old: 0, fetch };
        self.requests[index].atomic = Some(Box::new(atomic));
        self.add_piece(index);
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
    pub fn complete(&mut self, index: usize, has_failed: bool) -> Completed {
        let request = &mut self.requests[index];
        request.has_failed |= has_failed;
        if let Some(atomic) = request.atomic.as_mut().filter(|_| !has_failed) {
            // SAFETY: a field of the box, read as the adapter left it.
            let old = unsafe { memory::load::<u64>((&raw const atomic.old).cast()) };
            if !atomic.attempt().1 && old != std::mem::replace(&mut atomic.guess, old) {
                return Completed::RetryAtomic;
            }
            // SAFETY: the poster lends the result's place until the operation is counted.
            atomic.fetch.inspect(|fetch| unsafe { fetch.store_word(old, size_of::<u64>()) });
        }
        self.release_hold(index).map_or(Completed::Piece, Completed::Operation)
    }

    fn release_hold(&mut self, index: usize) -> Option<Finished> {
        self.requests[index].holds -= 1;
        if self.requests[index].holds > 0 {
            return None;
        }
        let Request { is_write, has_failed, owner, .. } = self.requests.remove(index);
        self.writes -= usize::from(is_write);
        owner.map(|(counter, completion)| Finished { counter, completion, has_failed })
    }
}

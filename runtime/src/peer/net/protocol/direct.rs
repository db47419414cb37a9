//! The direct lane: writes, reads and adapter atomics on registered memory.

use std::sync::Arc;

use super::channel::Channel;
use super::issue::{Lane, Pending, Step};
use super::windows::Windows;
use super::wire::Record;
use super::{Rule, Shared};
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Fabric, NicAtomic, Posted, Remote, Transfer};
use crate::memory::{self, Atomic, Segment, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

#[derive(Default)]
pub struct DirectLane {
    /// The other PE's windows, as far as we have asked.
    pub windows: Windows,
    /// The place whose window we have asked for.
    pub asked: Option<SymmetricAddress>,
    pub in_flight: usize,
    /// The flights that change the other PE's memory.
    pub writes: usize,
    /// Nothing leaves on this lane until this packet is acknowledged.
    pub fenced_behind: u64,
}

/// The pieces of one operation that are in the fabric's hands.
pub struct Flight {
    pub pe: usize,
    is_write: bool,
    /// One for each piece, and one while more may be added.
    holds: usize,
    pub has_failed: bool,
    /// Who hears of the end, if the operation ends with this flight.
    owner: Option<(Arc<PeerCounter>, CompletionHandle)>,
    atomic: Option<Box<AdapterAtomic>>,
}

impl Flight {
    pub fn new(pe: usize, is_write: bool) -> Self {
        Self { pe, is_write, holds: 1, has_failed: false, owner: None, atomic: None }
    }
}

/// Adapters only add and compare-swap; other operations repeat a compare-swap until it holds.
struct AdapterAtomic {
    update: Atomic<u64>,
    remote: Remote,
    guess: u64,
    /// Written by the fabric.
    old: u64,
    fetch: *mut u8,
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

/// The contiguous bytes that an operation moves.
#[derive(Clone, Copy)]
struct Extent {
    place: SymmetricAddress,
    local: *mut u8,
    bytes: usize,
    is_write: bool,
}

impl Extent {
    #[inline(always)]
    fn of(operation: &Operation) -> Option<Self> {
        let (place, local, bytes) = match *operation {
            Operation::PutWord { to, ref value, bytes } => (to, (&raw const *value).cast::<u8>(), bytes),
            Operation::Put { to, from, shape } if shape.is_dense() => (to, from, shape.bytes()),
            Operation::Get { to, from, shape } if shape.is_dense() => (from, to.cast_const(), shape.bytes()),
            Operation::PutSignal { to, from, bytes, .. } if bytes > 0 => (to, from, bytes),
            Operation::Atomic { at, width: 8, .. } => (at, std::ptr::null(), 8),
            _ => return None,
        };
        Some(Self {
            place,
            local: local.cast_mut(),
            bytes,
            is_write: !matches!(operation, Operation::Get { .. }),
        })
    }
}

impl Shared {
    fn is_bulk(&self, extent: &Extent) -> bool {
        extent.bytes > 8 && extent.bytes >= self.limits.rdma_from
    }

    #[inline(always)]
    pub(super) fn may_go_direct(&self, operation: &Operation) -> bool {
        let Some(extent) = Extent::of(operation) else { return false };
        match operation {
            Operation::Atomic { .. } => self.adapter_atomics && extent.place.segment != Segment::Control,
            // One packet carries both data and signal sooner than a write and a packet could.
            Operation::PutSignal { .. } => self.is_bulk(&extent),
            _ => {
                self.is_bulk(&extent)
                    || (extent.bytes <= self.limits.rdma_small && extent.place.segment != Segment::Control)
            }
        }
    }
}

impl Channel {
    /// `None` hands the operation, or what is left of it, to the packed lane.
    #[inline(never)]
    pub(super) fn advance_direct(
        &mut self,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) -> Option<Step> {
        let operation: Operation = pending.operation;
        let extent: Extent = Extent::of(&operation)?;
        let is_atomic: bool = matches!(operation, Operation::Atomic { .. });
        let is_small: bool = !is_atomic && !shared.is_bulk(&extent);
        if pending.lane == Lane::Undecided {
            let is_fenced: bool =
                self.outbox.acknowledged < self.direct.fenced_behind && shared.obeys(Rule::DirectAwaitsFence);
            if is_small
                && (is_fenced
                    || self.direct.in_flight > 0
                    || self.outbox.has_operations()
                    || self.inbox.reads() > 0)
            {
                return None;
            }
            if let Some(step) = self.await_windows(extent, shared)? {
                return (!is_small).then_some(step);
            }
            if is_fenced {
                return Some(Step::Blocked);
            }
            pending.lane = Lane::Direct(self.open_flight(Flight::new(self.pe, extent.is_write), shared));
            if !is_small && !is_atomic {
                shared.expose_local(extent.local, extent.bytes, fabric);
            }
        }
        if let Lane::Direct(index) = pending.lane {
            if let Operation::Atomic { at, update, fetch, .. } = operation {
                let remote: Remote = self.direct.windows.find(at)?.from(at).1?;
                shared.flights[index].atomic =
                    Some(Box::new(AdapterAtomic { update, remote, guess: 0, old: 0, fetch }));
                shared.flights[index].holds += 1;
                self.post_atomic(index, shared, fabric);
            } else {
                match self.post_pieces(index, extent, &mut pending.done, shared, fabric) {
                    Posted::Yes => {}
                    Posted::Busy if !is_small => return Some(Step::Blocked),
                    Posted::Busy | Posted::Declined => {
                        (pending.lane, pending.done) = (Lane::Landing(index), 0)
                    }
                    Posted::Failed(cause) => {
                        self.fail(cause, shared);
                        return Some(self.abandon(pending, counter, shared));
                    }
                }
            }
            if pending.lane == Lane::Direct(index) && !counter.is_internal() {
                shared.direct_bytes += extent.bytes as u64;
            }
            if pending.lane == Lane::Direct(index) && !matches!(operation, Operation::PutSignal { .. }) {
                if (is_small || is_atomic) && !operation.is_read() {
                    pending.caller.release(true);
                }
                self.hand_over(index, pending.caller, counter, shared);
                return Some(Step::Done);
            }
            pending.lane = Lane::Landing(index);
        }
        let Lane::Landing(index) = pending.lane else { return None };
        if shared.flights[index].holds > 1 && shared.obeys(Rule::SignalAwaitsData) {
            return Some(Step::Blocked);
        }
        self.drop_hold(index, shared);
        None
    }

    /// Asks for the first window of `extent` that is unknown, and says how to wait for it.
    /// `None` if one of them was refused; `Some(None)` once all are open.
    fn await_windows(&mut self, extent: Extent, shared: &mut Shared) -> Option<Option<Step>> {
        let mut covered: usize = 0;
        while covered < extent.bytes {
            let at: SymmetricAddress = extent.place.after(covered);
            let Some(window) = self.direct.windows.find(at) else {
                if self.direct.asked.is_none() {
                    if self.outbox.room(shared).is_none() {
                        return Some(Some(Step::Full));
                    }
                    self.outbox.push(Record::AskWindow { at }, shared);
                    self.direct.asked = Some(at);
                }
                return Some(Some(Step::Blocked));
            };
            let (bytes, remote) = window.from(at);
            remote?;
            covered += bytes;
        }
        Some(None)
    }

    fn post_pieces(
        &mut self,
        index: usize,
        extent: Extent,
        done: &mut usize,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) -> Posted {
        while *done < extent.bytes {
            let at: SymmetricAddress = extent.place.after(*done);
            let Some((room, Some(remote))) = self.direct.windows.find(at).map(|window| window.from(at))
            else {
                return Posted::Declined;
            };
            let bytes: usize = (extent.bytes - *done).min(room).min(shared.limits.rdma_max);
            let work_id = shared.work_ids.vacant_key() as u32;
            let transfer =
                Transfer { pe: self.pe, local: extent.local.wrapping_add(*done), bytes, remote, work_id };
            // SAFETY: the poster lends the buffer until the flight has landed; a small write is copied at once.
            match unsafe { if extent.is_write { fabric.write(transfer) } else { fabric.read(transfer) } } {
                Posted::Yes => _ = shared.work_ids.insert(index),
                refusal => {
                    shared.was_refused = true;
                    return refusal;
                }
            }
            shared.flights[index].holds += 1;
            *done += bytes;
        }
        Posted::Yes
    }

    /// Makes the next attempt of an adapter atomic, which keeps one hold throughout.
    pub(super) fn post_atomic(&mut self, index: usize, shared: &mut Shared, fabric: &mut dyn Fabric) {
        let Some(atomic) = &mut shared.flights[index].atomic else { return };
        let work_id = shared.work_ids.vacant_key() as u32;
        let transfer = Transfer {
            pe: self.pe,
            local: (&raw mut atomic.old).cast(),
            bytes: 8,
            remote: atomic.remote,
            work_id,
        };
        let posted: Posted = match &self.failure {
            Some(cause) => Posted::Failed(cause.clone()),
            // SAFETY: the box lives until the flight has landed.
            None => unsafe { fabric.atomic(transfer, atomic.attempt().0) },
        };
        match posted {
            Posted::Yes => _ = shared.work_ids.insert(index),
            Posted::Busy => shared.atomics_to_post.push(index),
            Posted::Declined => self.land(
                index,
                Err(Error::new(ErrorKind::Fabric, "the adapter declined an atomic; unset TALLY_ATOMICS")),
                shared,
            ),
            Posted::Failed(cause) => self.land(index, Err(cause), shared),
        }
    }

    pub(super) fn open_flight(&mut self, flight: Flight, shared: &mut Shared) -> usize {
        self.direct.in_flight += 1;
        self.direct.writes += usize::from(flight.is_write);
        shared.flights.insert(flight)
    }

    /// The operation now ends with its flight.
    pub(super) fn hand_over(
        &mut self,
        index: usize,
        caller: CompletionHandle,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
    ) {
        shared.flights[index].owner = Some((counter.clone(), caller));
        self.drop_hold(index, shared);
    }

    /// One piece of a flight is back.
    pub(super) fn land(&mut self, index: usize, outcome: Result<(), Error>, shared: &mut Shared) {
        let flight: &mut Flight = &mut shared.flights[index];
        if let Err(cause) = outcome {
            flight.has_failed = true;
            self.fail(cause, shared);
        } else if let Some(atomic) = &mut flight.atomic {
            // SAFETY: a field of the box, read as the fabric left it.
            let old: u64 = unsafe { memory::load((&raw const atomic.old).cast()) };
            if !atomic.attempt().1 && old != std::mem::replace(&mut atomic.guess, old) {
                return shared.atomics_to_post.push(index);
            }
            if !atomic.fetch.is_null() {
                // SAFETY: the poster lends the result's place until the flight has landed.
                unsafe { memory::store(atomic.fetch, old) };
            }
        }
        self.drop_hold(index, shared);
    }

    fn drop_hold(&mut self, index: usize, shared: &mut Shared) {
        shared.flights[index].holds -= 1;
        if shared.flights[index].holds > 0 {
            return;
        }
        let flight: Flight = shared.flights.remove(index);
        self.direct.in_flight -= 1;
        self.direct.writes -= usize::from(flight.is_write);
        if let Some((counter, mut caller)) = flight.owner {
            match self.failure.as_ref().filter(|_| flight.has_failed) {
                Some(cause) => shared.fail(self.pe, cause, &counter, 1),
                None => counter.succeed(1),
            }
            caller.release(!flight.has_failed);
        }
    }
}

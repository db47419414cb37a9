//! Turns an operation into records on the packed lane, unless the direct lane takes it.

use std::sync::Arc;

use super::Shared;
use super::channel::Channel;
use super::direct::Flight;
use super::inbox::Read;
use super::wire::Record;
use crate::fabric::Fabric;
use crate::memory::{Spacing, Strided, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

/// Bounds what a PE's gets and atomics make their target remember.
const MAX_READS: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Done,
    /// The open packet must go first.
    Full,
    /// Something must arrive or complete first.
    Blocked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Undecided,
    Packed,
    /// Its pieces go in the flight with this index.
    Direct(usize),
    /// The flight must land before the rest goes in packets.
    Landing(usize),
}

/// An operation that is not wholly on its way.
pub struct Pending {
    pub operation: Operation,
    pub caller: CompletionHandle,
    pub lane: Lane,
    /// The bytes that have gone.
    pub done: usize,
}

impl Pending {
    #[inline(always)]
    pub fn new(operation: Operation, caller: CompletionHandle) -> Self {
        Self { operation, caller, lane: Lane::Undecided, done: 0 }
    }

    pub fn has_started(&self) -> bool {
        self.done > 0 || matches!(self.operation, Operation::PutSignal { .. })
    }
}

impl Channel {
    pub(super) fn advance(
        &mut self,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) -> Step {
        if pending.lane != Lane::Packed && shared.may_go_direct(&pending.operation) {
            if let Some(step) = self.advance_direct(pending, counter, shared, fabric) {
                return step;
            }
            pending.lane = Lane::Packed;
        }
        self.pack(pending, counter, shared).unwrap_or(Step::Full)
    }

    /// `None` when the packet is full.
    #[inline(always)]
    pub(super) fn pack(
        &mut self,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
    ) -> Option<Step> {
        self.outbox.room(shared)?;
        if pending.operation.is_read() && self.inbox.reads() >= MAX_READS {
            return Some(Step::Blocked);
        }
        let mut expect = |to: *mut u8, spacing: Spacing, bytes: usize| {
            self.inbox.expect(Read { to, spacing, bytes, done: 0, caller: pending.caller }, counter);
        };
        match pending.operation {
            Operation::PutWord { to, value, bytes } => {
                self.outbox.push(Record::PutWord { to, value, bytes }, shared)
            }
            Operation::Put { to, from, shape } => {
                self.pack_stream(to, from, shape, &mut pending.done, shared)?
            }
            Operation::PutSignal { to, from, bytes, signal, update } => {
                self.pack_stream(to, from, Strided::contiguous(bytes), &mut pending.done, shared)?;
                self.outbox.room(shared)?;
                self.outbox.push(Record::Atomic { at: signal, width: 8, update, fetch: false }, shared);
            }
            Operation::Atomic { at, width, update, fetch } => {
                if !fetch.is_null() {
                    expect(fetch, Spacing::DENSE, width);
                }
                self.outbox.push(Record::Atomic { at, width, update, fetch: !fetch.is_null() }, shared);
            }
            Operation::Get { to, from, shape } => {
                expect(to, shape.dest(), shape.bytes());
                self.outbox.push(Record::Get { from, spacing: shape.source(), bytes: shape.bytes() }, shared);
            }
        }
        if !pending.operation.is_read() {
            self.outbox.count(counter);
            pending.caller.release(true);
        }
        Some(Step::Done)
    }

    #[inline(always)]
    fn pack_stream(
        &mut self,
        to: SymmetricAddress,
        from: *const u8,
        shape: Strided,
        done: &mut usize,
        shared: &mut Shared,
    ) -> Option<()> {
        while *done < shape.bytes() {
            let bytes: usize = self.outbox.share_of(shape.bytes() - *done, shared)?;
            self.outbox.push(Record::Put { to, spacing: shape.dest(), skip: *done, bytes }, shared);
            // SAFETY: the poster lends the source until the operation releases its caller or is counted.
            unsafe { self.outbox.push_payload(from, shape.source(), *done, bytes) };
            *done += bytes;
        }
        Some(())
    }

    /// Fails an operation on a failed channel; one with pieces in flight fails when they are back.
    pub(super) fn abandon(
        &mut self,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
    ) -> Step {
        let index: usize = match pending.lane {
            Lane::Direct(index) | Lane::Landing(index) => index,
            Lane::Undecided | Lane::Packed => self.open_flight(Flight::new(self.pe, false), shared),
        };
        shared.flights[index].has_failed = true;
        self.hand_over(index, pending.caller, counter, shared);
        Step::Done
    }
}

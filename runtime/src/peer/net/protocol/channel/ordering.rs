//! Takes operations and fences in the order of their calls, and gives each to its lane when it may go.

use std::sync::Arc;

use super::state::{Channel, Queued};
use crate::fabric::Endpoint;
use crate::peer::counter::PeerCounter;
use crate::peer::net::protocol::extent::{Extent, Purpose};
use crate::peer::net::protocol::pending::{Attempt, Pending, Stage};
use crate::peer::net::protocol::posting::{Poster, Step};
use crate::peer::net::protocol::rdma::{ATOMIC_BYTES, PieceOrder};
use crate::peer::net::protocol::shared::Shared;
use crate::peer::{CompletionHandle, Operation};

impl Channel {
    /// Takes an operation, and orders it behind those that came with a lower `epoch`.
    ///
    /// # Safety
    /// As for [`crate::peer::Worker::post`].
    #[inline(always)]
    pub unsafe fn post(
        &mut self,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
        epoch: u64,
        shared: &mut Shared,
        endpoint: &mut dyn Endpoint,
    ) {
        let follows_fence = epoch != std::mem::replace(&mut self.epoch, epoch);
        if follows_fence && (!self.backlog.is_empty() || self.pass_fence(shared) != Attempt::Done) {
            self.backlog.push_back(Queued::Fence);
        }
        let mut pending = Pending::new(operation, completion);
        let attempt = if !self.backlog.is_empty() || self.failure.is_some() {
            Attempt::Blocked
        } else if Purpose::of(&operation, &shared.config).is_some() {
            // This works on a copy, so that the packed lane's operation can stay in registers.
            let mut copy = Pending::new(operation, completion);
            let attempt = self.advance(&mut copy, counter, shared, endpoint);
            pending = copy;
            attempt
        } else {
            // SAFETY: passed on from our caller.
            unsafe { self.sender.pack(&mut pending, counter, &mut shared.packets, shared.most_reads) }
        };
        if attempt != Attempt::Done {
            return self.enqueue(Pending { ..pending }, counter, shared, endpoint);
        }
        if self.sender.has_open_packet()
            && self.burst.is_eager(&operation, follows_fence, shared.hints.flushes)
        {
            if self.burst.seems_over() && counter.is_awaited() && !operation.is_read() {
                self.sender.mark_urgent();
            }
            self.send_open_packet(shared, endpoint);
        }
    }

    /// Packs an operation on one word behind others of its counter, if nothing else is to be done about it.
    ///
    /// # Safety
    /// As for [`Self::post`].
    #[inline(always)]
    pub unsafe fn continue_stream(
        &mut self,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
        epoch: u64,
        shared: &Shared,
    ) -> bool {
        let target = operation.last_target().offset;
        // The RDMA lane declines a small transfer while others are in packets, but no atomic.
        let is_packed = epoch == self.epoch
            && self.backlog.is_empty()
            && !(matches!(operation, Operation::Atomic { .. }) && shared.config.adapter_atomics)
            && self.burst.holds_back(target, shared.hints.flushes)
            // SAFETY: passed on from our caller.
            && unsafe { self.sender.continue_run(operation, counter, completion, shared.most_reads) };
        if is_packed {
            self.burst.note_held_back(target);
        }
        is_packed
    }

    #[inline(never)]
    fn enqueue(
        &mut self,
        pending: Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
        endpoint: &mut dyn Endpoint,
    ) {
        let (was_blocked, has_started) = (!self.backlog.is_empty(), pending.has_started());
        self.backlog.push_back(Queued::Operation(pending, counter.clone()));
        shared.hints.wants_poll = true;
        if !was_blocked || self.failure.is_some() {
            self.drain_backlog(shared, endpoint);
            // The tail of a transfer follows its head at once. An operation that merely found the packet full is part
            // of a stream, and starts the next packet. One that is blocked needs the open packet answered.
            if !self.backlog.is_empty() {
                self.sender.mark_urgent();
            }
            if has_started || !self.backlog.is_empty() {
                self.send_open_packet(shared, endpoint);
            }
        }
    }

    /// Packets need nothing among themselves, since they are applied in order.
    #[inline]
    fn pass_fence(&mut self, shared: &mut Shared) -> Attempt {
        match self.rdma.as_mut().filter(|_| self.failure.is_none()) {
            Some(lane) => lane.fence(&mut self.sender, &mut shared.packets, &shared.config),
            None => Attempt::Done,
        }
    }

    /// Returns whether any operation left the backlog.
    pub(super) fn drain_backlog(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> bool {
        let before = self.backlog.len();
        while let Some(mut queued) = self.backlog.pop_front() {
            let attempt = match &mut queued {
                Queued::Fence => self.pass_fence(shared),
                Queued::Operation(pending, counter) => self.advance(pending, counter, shared, endpoint),
            };
            if attempt != Attempt::Done {
                self.backlog.push_front(queued);
                if attempt == Attempt::Blocked || !self.send_open_packet(shared, endpoint) {
                    break;
                }
                if attempt == Attempt::Paced {
                    shared.hints.is_pacing = true;
                    break;
                }
            }
        }
        self.backlog.shrink_to(2 * shared.longest_backlog.max(self.backlog.len()));
        self.backlog.len() < before
    }

    /// Takes an operation through its stages, as far as it can go now.
    #[inline(never)]
    fn advance(
        &mut self,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
        endpoint: &mut dyn Endpoint,
    ) -> Attempt {
        let operation = pending.operation;
        let extent = Extent::of(&operation, &shared.config);
        loop {
            if self.failure.is_some() {
                return self.abandon(pending, counter, shared);
            }
            let Some(extent) = extent.filter(|_| pending.stage != Stage::Packing) else {
                // SAFETY: the poster's promise holds until the completion is released or the operation is counted.
                return unsafe { self.sender.pack(pending, counter, &mut shared.packets, shared.most_reads) };
            };
            // SAFETY: as above.
            match unsafe { self.poster(shared, endpoint).step(pending, extent, counter) } {
                Step::Next(stage) => pending.stage = stage,
                Step::Send => _ = self.send_open_packet(shared, endpoint),
                Step::Stop(attempt) => return attempt,
                Step::Failed(cause) => self.fail(cause, shared),
                Step::Posted(finished) => {
                    self.report(finished, shared);
                    if extent.purpose == Purpose::Bulk {
                        // Its signal or its rest leaves now, and so will a flag that follows it.
                        self.burst.note_bulk();
                        self.send_open_packet(shared, endpoint);
                    }
                    return Attempt::Done;
                }
            }
        }
    }

    fn poster<'a>(&'a mut self, shared: &'a mut Shared, endpoint: &'a mut dyn Endpoint) -> Poster<'a> {
        let lane = self.rdma.get_or_insert_default();
        Poster { address: self.address, sender: &mut self.sender, lane, shared, endpoint }
    }

    /// Makes the next attempt of an adapter atomic.
    pub fn retry_atomic(&mut self, index: usize, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
        let attempt = match self.failure() {
            Some(cause) => Err(cause.clone()),
            None => self.poster(shared, endpoint).attempt_atomic(index),
        };
        if attempt.is_err() {
            self.complete_rdma(index, PieceOrder::Atomic, ATOMIC_BYTES, attempt, shared);
        }
    }

    /// Fails an operation of a failed channel. One with pieces in flight fails when they are back.
    fn abandon(&mut self, pending: &Pending, counter: &Arc<PeerCounter>, shared: &mut Shared) -> Attempt {
        let lane = self.rdma.get_or_insert_default();
        let index = match pending.stage {
            Stage::Posting(index)
            | Stage::PackingRest(index)
            | Stage::Signalling(index)
            | Stage::Draining(index) => index,
            Stage::New | Stage::Packing => lane.open(None),
        };
        lane.mark_failed(index);
        let finished = lane.hand_over(index, counter, pending.completion);
        self.report(finished, shared);
        Attempt::Done
    }
}

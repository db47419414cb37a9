//! A channel's parts, and how its operations end.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::base::error::Error;
use crate::fabric::Address;
use crate::memory::SymmetricAddress;
use crate::peer::counter::PeerCounter;
use crate::peer::net::protocol::burst::Burst;
use crate::peer::net::protocol::pending::Pending;
use crate::peer::net::protocol::rdma::{Completed, Finished, PieceOrder, RdmaLane};
use crate::peer::net::protocol::receiver::Receiver;
use crate::peer::net::protocol::sender::Sender;
use crate::peer::net::protocol::shared::{Notice, Shared};
use crate::peer::net::protocol::wire::Record;

pub(super) enum Queued {
    Fence,
    Operation(Pending, Arc<PeerCounter>),
}

/// All that must be kept of an idle channel: how many packets and numbered writes have gone each way.
#[derive(Clone, Copy, Default)]
pub struct Dormant {
    sent: u64,
    written: [u64; 2],
    received: [u64; 2],
}

pub struct Channel {
    pub address: Address,
    pub(super) sender: Sender,
    pub(super) receiver: Receiver,
    /// Made by the first operation that could take the lane.
    pub(super) rdma: Option<Box<RdmaLane>>,
    /// Operations that cannot go yet, in the order of their calls.
    pub(super) backlog: VecDeque<Queued>,
    /// The worker's fence epoch when the last operation was posted.
    pub(super) epoch: u64,
    pub(super) burst: Burst,
    pub(super) failure: Option<Box<Error>>,
    /// How long the other side has owed an answer and sent nothing.
    pub silence: Duration,
}

impl Channel {
    pub fn new(address: Address, Dormant { sent, written, received }: Dormant) -> Self {
        Self {
            address,
            sender: Sender::resume(sent),
            receiver: Receiver::resume(received),
            rdma: (written[0] > 0).then(|| Box::new(RdmaLane::resume(written))),
            backlog: VecDeque::new(),
            epoch: 0,
            burst: Burst::default(),
            failure: None,
            silence: Duration::ZERO,
        }
    }

    /// `None` unless the channel is idle.
    pub fn as_dormant(&self) -> Option<Dormant> {
        let expects_more = |lane: &RdmaLane| lane.windows_due() > 0 || lane.is_announced;
        let is_busy =
            self.failure.is_some() || self.is_waiting() || self.rdma.as_deref().is_some_and(expects_more);
        (!is_busy && self.receiver.is_idle()).then(|| Dormant {
            sent: self.sender.sent(),
            written: self.rdma.as_ref().map_or([0; 2], |lane| lane.numbered.counts()),
            received: self.receiver.counts(),
        })
    }

    pub(super) fn pe(&self) -> usize {
        self.address.pe()
    }

    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_deref()
    }

    /// Whether this side has something to send, now or when credit comes.
    pub fn has_output(&self, shared: &Shared) -> bool {
        !self.can_rest(shared) || self.receiver.has_output()
    }

    /// Whether it has nothing to send but an acknowledgement for which nobody is in a hurry.
    pub fn can_rest(&self, shared: &Shared) -> bool {
        !(self.sender.has_open_packet()
            || !self.backlog.is_empty()
            || self.receiver.has_prompt_output()
            || self.writes_to_tell(shared).is_some())
    }

    /// Whether pumping may have something to do.
    pub fn is_active(&self, shared: &Shared) -> bool {
        self.has_output(shared) || self.sender.has_unhurried_operations()
    }

    /// Whether anything here waits on the other side.
    pub fn is_waiting(&self) -> bool {
        let is_unanswered =
            self.sender.position() > self.sender.acknowledged() || self.sender.has_operations();
        let has_requests = self.rdma.as_ref().is_some_and(|lane| !lane.is_idle());
        self.failure.is_none() && (is_unanswered || !self.backlog.is_empty() || has_requests)
    }

    /// A small put does not wait for the window that it asks for, so that answer may still be on its way.
    pub fn forget_windows(&mut self, buffer: SymmetricAddress) {
        self.receiver.forget_windows(buffer);
        self.rdma.iter_mut().for_each(|lane| lane.forget_windows(buffer));
    }

    /// Makes the other side owe an answer, so that its silence shows.
    pub fn ping(&mut self, shared: &mut Shared) {
        if let Some(cause) = self.failure().cloned() {
            shared.notices.push(Notice::Failure { pe: Some(self.pe()), cause });
        } else if !self.is_waiting() && self.sender.make_room(&mut shared.packets) {
            self.sender.push(Record::Ping);
        }
    }

    /// One piece of an RDMA request is back.
    pub fn complete_rdma(
        &mut self,
        index: usize,
        order: PieceOrder,
        bytes: usize,
        outcome: Result<(), Error>,
        shared: &mut Shared,
    ) {
        let has_failed = outcome.map_err(|cause| self.fail(cause, shared)).is_err();
        match self.rdma.get_or_insert_default().complete(index, order, bytes, has_failed) {
            Completed::Piece => {}
            Completed::RetryAtomic => shared.retries.push((self.address, index)),
            Completed::Operation(finished) => self.report(Some(finished), shared),
        }
    }

    /// Ends the parts of RDMA requests that are in the packets up to this one.
    #[inline]
    pub(super) fn acknowledge_rdma(&mut self, packet: u64, shared: &mut Shared) {
        let has_failed = self.failure.is_some();
        while let Some(finished) = self.rdma.as_mut().and_then(|lane| lane.acknowledge(packet, has_failed)) {
            self.report(Some(finished), shared);
        }
    }

    pub(super) fn report(&self, finished: Option<Finished>, shared: &mut Shared) {
        if let Some(Finished { counter, mut completion, has_failed }) = finished {
            match self.failure().filter(|_| has_failed) {
                Some(cause) => shared.count_failures(self.pe(), cause, &counter, 1),
                None => counter.succeed(1),
            }
            completion.release(!has_failed);
        }
    }

    /// On a fabric without immediate data: how many writes have completed, if the other side holds a packet for them.
    #[inline]
    pub(super) fn writes_to_tell(&self, shared: &Shared) -> Option<u64> {
        let count = self.rdma.as_ref()?.numbered.count_to_tell()?;
        (shared.config.immediate().is_none() && self.failure.is_none()).then_some(count)
    }

    /// Fails everything that is packed. The pump then fails the backlog, and all that comes later.
    pub fn fail(&mut self, cause: Error, shared: &mut Shared) {
        let (pe, cause) = (self.pe(), &**self.failure.get_or_insert(cause.into()));
        shared.origins -= usize::from(self.receiver.is_target);
        self.receiver.abandon();
        shared.detours.release(self.address, u64::MAX);
        for (counter, operations) in self.sender.abandon(&mut shared.packets) {
            shared.count_failures(pe, cause, &counter, operations);
        }
        for (counter, mut completion) in self.sender.reads.abandon() {
            shared.count_failures(pe, cause, &counter, 1);
            completion.release(false);
        }
        self.acknowledge_rdma(u64::MAX, shared);
    }
}

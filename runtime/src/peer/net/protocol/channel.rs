//! Everything that a worker keeps about one other endpoint. The channel orders operations across the two lanes, and
//! sends and receives their packets.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::burst::Burst;
use super::extent::{Extent, Purpose};
use super::pending::{Attempt, Pending, Stage};
use super::posting::{Poster, Step};
use super::rdma::{Completed, Finished, PieceOrder, RdmaLane};
use super::receiver::{Applied, Receiver, Replies};
use super::sender::Sender;
use super::shared::{Notice, Shared};
use super::wire::{HEADER_BYTES, Header, Record, Urgency};
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Address, Endpoint, Posted};
use crate::memory::SymmetricAddress;
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

enum Queued {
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
    sender: Sender,
    receiver: Receiver,
    /// Made by the first operation that could take the lane.
    rdma: Option<Box<RdmaLane>>,
    /// Operations that cannot go yet, in the order of their calls.
    backlog: VecDeque<Queued>,
    /// The worker's fence epoch when the last operation was posted.
    epoch: u64,
    burst: Burst,
    failure: Option<Box<Error>>,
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

    fn pe(&self) -> usize {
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
    fn drain_backlog(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> bool {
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
            self.complete_rdma(index, PieceOrder::Atomic, attempt, shared);
        }
    }

    /// One piece of an RDMA request is back.
    pub fn complete_rdma(
        &mut self,
        index: usize,
        order: PieceOrder,
        outcome: Result<(), Error>,
        shared: &mut Shared,
    ) {
        let has_failed = outcome.map_err(|cause| self.fail(cause, shared)).is_err();
        match self.rdma.get_or_insert_default().complete(index, order, has_failed) {
            Completed::Piece => {}
            Completed::RetryAtomic => shared.retries.push((self.address, index)),
            Completed::Operation(finished) => self.report(Some(finished), shared),
        }
    }

    /// Ends the parts of RDMA requests that are in the packets up to this one.
    #[inline]
    fn acknowledge_rdma(&mut self, packet: u64, shared: &mut Shared) {
        let has_failed = self.failure.is_some();
        while let Some(finished) = self.rdma.as_mut().and_then(|lane| lane.acknowledge(packet, has_failed)) {
            self.report(Some(finished), shared);
        }
    }

    fn report(&self, finished: Option<Finished>, shared: &mut Shared) {
        if let Some(Finished { counter, mut completion, has_failed }) = finished {
            match self.failure().filter(|_| has_failed) {
                Some(cause) => shared.count_failures(self.pe(), cause, &counter, 1),
                None => counter.succeed(1),
            }
            completion.release(!has_failed);
        }
    }

    /// Sends what it can. Without `flush`, a stream's open packet and a lazy acknowledgement may stay.
    pub fn pump(&mut self, flush: bool, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
        if flush && shared.hints.is_serving && self.sender.has_open_operations() {
            self.burst.note_left_behind();
        }
        let mut must_send = flush || self.receiver.has_replies() || self.sender.has_open_reply();
        loop {
            match self.receiver.pack_replies(&mut self.sender, &mut shared.packets) {
                Replies::NeedWindow { at, rail } => {
                    let window = shared.grant(self.address, at, rail, endpoint);
                    self.receiver.reply_with(window, rail, &mut self.sender);
                    must_send = true;
                }
                Replies::PacketFull if self.send_open_packet(shared, endpoint) => {}
                Replies::PacketFull | Replies::AllPacked => break,
            }
        }
        if !self.backlog.is_empty() {
            must_send |= self.drain_backlog(shared, endpoint);
        }
        // Whatever holds the backlog up, or a thread that waits, needs the packets answered.
        if (!self.backlog.is_empty() || shared.hints.is_awaiting_completion)
            && self.sender.has_unhurried_operations()
        {
            self.sender.hurry(&mut shared.packets);
        }
        if !self.backlog.is_empty() {
            must_send = true;
            self.sender.mark_urgent();
        }
        if let Some(lane) = self.rdma.as_mut().filter(|lane| lane.is_announced && lane.is_idle())
            && self.backlog.is_empty()
            && self.failure.is_none()
            && self.sender.make_room(&mut shared.packets)
        {
            self.sender.push(Record::Transferring(false));
            lane.is_announced = false;
        }
        if must_send || self.sender.sent() == self.sender.acknowledged() {
            self.send_open_packet(shared, endpoint);
        }
        if let Some(count) = self.writes_to_tell(shared) {
            self.tell_of_writes(count, shared, endpoint);
        }
        if self.receiver.must_acknowledge(flush, shared.hints.may_rest) {
            let posted = shared.transmit(
                (&mut [0; HEADER_BYTES], 0, Urgency::None),
                self.address,
                self.receiver.acknowledgement(),
                endpoint,
            );
            self.note_sent(posted, shared);
        }
    }

    /// On a fabric without immediate data: how many writes have completed, if the other side holds a packet for them.
    #[inline]
    fn writes_to_tell(&self, shared: &Shared) -> Option<u64> {
        let count = self.rdma.as_ref()?.numbered.count_to_tell()?;
        (shared.config.immediate().is_none() && self.failure.is_none()).then_some(count)
    }

    fn tell_of_writes(&mut self, count: u64, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
        let mut packet = vec![0; HEADER_BYTES];
        Record::WritesPlaced(count).write(&mut packet);
        let posted = shared.transmit(
            (&mut packet, 0, Urgency::None),
            self.address,
            self.receiver.acknowledgement(),
            endpoint,
        );
        if self.note_sent(posted, shared) {
            self.rdma.get_or_insert_default().numbered.mark_told(count);
        }
    }

    /// Returns whether the open packet, if any, has gone.
    fn send_open_packet(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> bool {
        if !self.sender.has_open_packet() {
            return true;
        }
        self.sender.has_credit() && {
            let posted = shared.transmit(
                self.sender.open_packet(),
                self.address,
                self.receiver.acknowledgement(),
                endpoint,
            );
            let is_sent = self.note_sent(posted, shared);
            if is_sent {
                self.sender.close_packet(&mut shared.packets);
            }
            is_sent
        }
    }

    /// Acts on the endpoint's answer to a send, and says whether the packet has gone.
    fn note_sent(&mut self, posted: Posted, shared: &mut Shared) -> bool {
        let is_sent = matches!(posted, Posted::Yes);
        match posted {
            Posted::Yes => self.receiver.mark_acknowledged(),
            Posted::Busy | Posted::Declined => shared.hints.was_refused = true,
            Posted::Failed(cause) => {
                self.receiver.mark_acknowledged();
                self.fail(cause, shared);
            }
        }
        is_sent
    }

    /// Takes a packet that carries the job's token. Returns false if it makes no sense here.
    pub fn receive(&mut self, header: Header, records: &[u8], shared: &mut Shared) -> bool {
        if self.failure.is_some()
            || !self.receiver.expects(header.sequence)
            || header.acknowledged > self.sender.sent()
        {
            return false;
        }
        self.sender.acknowledge(header.acknowledged, shared.hints.is_awaiting_completion);
        self.acknowledge_rdma(header.acknowledged, shared);
        if header.refusal {
            let cause = "it refused an operation that lies outside its symmetric memory";
            self.fail(Error::new(ErrorKind::Fabric, cause), shared);
        } else if self.receiver.admit(header, records, &shared.config) {
            self.apply((header, records), shared);
        }
        self.apply_kept(shared);
        self.sender.reads.shrink_to(2 * shared.most_reads.max(self.sender.reads.len()));
        true
    }

    /// A numbered write of the other side is in place.
    pub fn receive_write(&mut self, number: u8, shared: &mut Shared) {
        self.receiver.arrivals.add(number);
        self.apply_kept(shared);
    }

    #[inline]
    fn apply_kept(&mut self, shared: &mut Shared) {
        while let Some((header, records)) = self.receiver.take_next() {
            self.apply((header, &records), shared);
        }
    }

    fn apply(&mut self, packet: (Header, &[u8]), shared: &mut Shared) {
        let windows_due = self.rdma.as_ref().map_or(0, |lane| lane.windows_due());
        let (segments, was_target) = (shared.config.segments, self.receiver.is_target);
        let applied =
            self.receiver.apply(packet, windows_due, segments, &mut self.sender, &mut shared.packets);
        shared.origins = shared.origins + usize::from(self.receiver.is_target) - usize::from(was_target);
        match applied {
            Applied::Held => {}
            Applied::Whole(windows) => {
                for (rail, window) in windows {
                    self.rdma.get_or_insert_default().add_window(rail, window);
                }
            }
            Applied::Refused => {
                let cause = "it sent a packet that is malformed or out of bounds";
                self.fail(Error::new(ErrorKind::Fabric, cause), shared)
            }
        }
    }

    /// Fails everything that is packed. The pump then fails the backlog, and all that comes later.
    pub fn fail(&mut self, cause: Error, shared: &mut Shared) {
        let (pe, cause) = (self.pe(), &**self.failure.get_or_insert(cause.into()));
        shared.origins -= usize::from(self.receiver.is_target);
        self.receiver.abandon();
        for (counter, operations) in self.sender.abandon(&mut shared.packets) {
            shared.count_failures(pe, cause, &counter, operations);
        }
        for (counter, mut completion) in self.sender.reads.abandon() {
            shared.count_failures(pe, cause, &counter, 1);
            completion.release(false);
        }
        self.acknowledge_rdma(u64::MAX, shared);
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

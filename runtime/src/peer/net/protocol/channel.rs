//! Everything that a worker keeps about one other endpoint. The channel orders operations across the two lanes, and
//! makes every call to the endpoint on their behalf.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};
use std::time::Duration;

use super::config::Rule;
use super::pending::{Attempt, Pending, Stage};
use super::rdma::{Admission, Completed, Extent, Finished, Purpose, RdmaLane};
use super::receiver::{Applied, Receiver, Replies};
use super::sender::Sender;
use super::shared::{Notice, Shared};
use super::windows::Window;
use super::wire::{HEADER_BYTES, Header, Record};
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Address, Endpoint, Posted, Transfer};
use crate::memory::{Segment, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

/// How many operations after a wait each leave in a packet of their own. That is enough for data, more data and a
/// flag. A longer burst is a stream, and fills its packets.
const EAGER_PACKETS: usize = 3;
/// A burst this long foretells another stream, of which only the first operation leaves by itself.
const STREAM: usize = 64;

enum Queued {
    Fence,
    Operation(Pending, Arc<PeerCounter>),
}

/// The operations that have been posted since the last flush.
struct Burst {
    /// The number of that flush.
    flush: u64,
    operations: usize,
    /// How many more may leave at once.
    eager_packets: usize,
}

impl Burst {
    /// Counts an operation, and says whether it may leave at once.
    #[inline(always)]
    fn count(&mut self, flush: u64) -> bool {
        if self.flush != flush {
            self.eager_packets = if self.operations < STREAM { EAGER_PACKETS } else { 1 };
            (self.flush, self.operations) = (flush, 0);
        }
        self.operations += 1;
        self.eager_packets > 0
    }
}

pub struct Channel {
    pub address: Address,
    sender: Sender,
    receiver: Receiver,
    rdma: RdmaLane,
    /// Operations that cannot go yet, in the order of their calls.
    backlog: VecDeque<Queued>,
    /// The worker's fence epoch when the last operation was posted.
    epoch: u64,
    burst: Burst,
    failure: Option<Error>,
    /// How long the other side has owed an answer and sent nothing.
    pub silence: Duration,
}

impl Channel {
    pub fn new(address: Address) -> Self {
        let (sender, receiver, rdma, backlog, epoch, failure, silence) = Default::default();
        let burst = Burst { flush: 0, operations: 0, eager_packets: EAGER_PACKETS };
        Self { address, sender, receiver, rdma, backlog, epoch, burst, failure, silence }
    }

    fn pe(&self) -> usize {
        self.address.pe()
    }

    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Whether this side has something to send, now or when credit comes.
    pub fn has_output(&self) -> bool {
        self.sender.has_open_packet() || !self.backlog.is_empty() || self.receiver.has_output()
    }

    /// Whether anything here waits on the other side.
    pub fn is_waiting(&self) -> bool {
        let is_unanswered =
            self.sender.position() > self.sender.acknowledged() || self.sender.has_operations();
        self.failure.is_none() && (is_unanswered || !self.backlog.is_empty() || !self.rdma.is_idle())
    }

    /// Makes the other side owe an answer, so that its silence shows.
    pub fn ping(&mut self, shared: &mut Shared) {
        if let Some(cause) = self.failure.clone() {
            shared.notices.push(Notice::Failure { pe: Some(self.pe()), cause });
        } else if !self.is_waiting() {
            self.sender.push(Record::Ping, &mut shared.packets);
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
        if epoch != std::mem::replace(&mut self.epoch, epoch)
            && (!self.backlog.is_empty() || !self.pass_fence(shared))
        {
            self.backlog.push_back(Queued::Fence);
        }
        let mut pending = Pending::new(operation, completion);
        let attempt = if !self.backlog.is_empty() || self.failure.is_some() {
            Attempt::Blocked
        } else if Extent::of(&operation, &shared.config).is_some() {
            // This works on a copy, so that the packed lane's operation can stay in registers.
            let mut copy = Pending::new(operation, completion);
            let attempt = self.advance(&mut copy, counter, shared, endpoint);
            pending = copy;
            attempt
        } else {
            // SAFETY: passed on from our caller.
            unsafe { self.sender.pack(&mut pending, counter, &mut shared.packets) }
        };
        if attempt != Attempt::Done {
            return self.enqueue(Pending { ..pending }, counter, shared, endpoint);
        }
        if self.burst.count(shared.hints.flushes) && self.sender.has_open_packet() {
            self.burst.eager_packets -= 1;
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
            // of a stream, and starts the next packet.
            if has_started {
                self.send_open_packet(shared, endpoint);
            }
        }
    }

    /// A fence holds back everything until earlier RDMA writes have completed, and later RDMA until earlier packets
    /// are acknowledged. Packets need nothing among themselves, since they are applied in order.
    fn pass_fence(&mut self, shared: &Shared) -> bool {
        if self.rdma.has_writes() && self.failure.is_none() && shared.config.obeys(Rule::FenceAwaitsWrites) {
            return false;
        }
        self.rdma.fence_behind(self.sender.position());
        true
    }

    /// Returns whether any operation left the backlog.
    fn drain_backlog(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> bool {
        let before = self.backlog.len();
        while let Some(mut queued) = self.backlog.pop_front() {
            let attempt = match &mut queued {
                Queued::Fence if self.pass_fence(shared) => Attempt::Done,
                Queued::Fence => Attempt::Blocked,
                Queued::Operation(pending, counter) => self.advance(pending, counter, shared, endpoint),
            };
            if attempt != Attempt::Done {
                self.backlog.push_front(queued);
                if attempt == Attempt::Blocked || !self.send_open_packet(shared, endpoint) {
                    break;
                }
            }
        }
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
            let next = match (pending.stage, extent) {
                (Stage::New, Some(extent)) => self.choose_lane(extent, shared, endpoint),
                (Stage::Posting(index), Some(extent)) => {
                    self.post_rdma(index, extent, pending, counter, shared, endpoint)
                }
                (Stage::Draining(index), _) => {
                    if self.rdma.has_pieces(index) && shared.config.obeys(Rule::SignalAwaitsData) {
                        return Attempt::Blocked;
                    }
                    self.rdma.close(index);
                    Continue(Stage::Packing)
                }
                // SAFETY: the poster's promise holds until the completion is released or the operation is counted.
                _ => return unsafe { self.sender.pack(pending, counter, &mut shared.packets) },
            };
            match next {
                Continue(stage) => pending.stage = stage,
                Break(attempt) => return attempt,
            }
        }
    }

    /// The next stage of a new operation, or why it cannot begin.
    fn choose_lane(
        &mut self,
        extent: Extent,
        shared: &mut Shared,
        endpoint: &mut dyn Endpoint,
    ) -> ControlFlow<Attempt, Stage> {
        let (acknowledged, is_packing) = (self.sender.acknowledged(), self.sender.has_operations());
        let obstacle = match self.rdma.admit(extent, acknowledged, is_packing, &shared.config) {
            Admission::Now => {
                if extent.purpose == Purpose::Bulk {
                    register_local(extent, shared, endpoint);
                }
                return Continue(Stage::Posting(self.rdma.open(extent.is_write)));
            }
            Admission::Declined => return Continue(Stage::Packing),
            Admission::Later => Attempt::Blocked,
            Admission::AskForWindow(_) if !self.sender.has_room(&shared.packets) => Attempt::PacketFull,
            Admission::AskForWindow(at) => {
                self.sender.push(Record::AskWindow { at }, &mut shared.packets);
                self.rdma.await_window();
                Attempt::Blocked
            }
        };
        if extent.purpose == Purpose::Small { Continue(Stage::Packing) } else { Break(obstacle) }
    }

    /// Posts what is left of the extent. Gives the operation's next stage, or says that it is done or blocked.
    fn post_rdma(
        &mut self,
        index: usize,
        extent: Extent,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
        endpoint: &mut dyn Endpoint,
    ) -> ControlFlow<Attempt, Stage> {
        if let Operation::Atomic { at, update, fetch, .. } = pending.operation {
            self.rdma.add_atomic(index, at, update, fetch);
            self.post_atomic(index, shared, endpoint);
        } else {
            match self.post_pieces(index, extent, &mut pending.done, shared, endpoint) {
                Posted::Yes => {}
                Posted::Busy if extent.purpose == Purpose::Bulk => return Break(Attempt::Blocked),
                Posted::Busy | Posted::Declined => {
                    // Packets carry all of it again, once the pieces that were posted cannot overwrite later data.
                    pending.done = 0;
                    return Continue(Stage::Draining(index));
                }
                Posted::Failed(cause) => {
                    self.fail(cause, shared);
                    return Continue(pending.stage);
                }
            }
        }
        if !counter.is_internal() {
            shared.rdma_bytes += extent.bytes as u64;
        }
        if let Operation::PutSignal { .. } = pending.operation {
            return Continue(Stage::Draining(index));
        }
        if extent.purpose != Purpose::Bulk && !pending.operation.is_read() {
            // The endpoint has copied what little there is.
            pending.completion.release(true);
        }
        let finished = self.rdma.hand_over(index, counter, pending.completion);
        self.report(finished, shared);
        Break(Attempt::Done)
    }

    fn post_pieces(
        &mut self,
        index: usize,
        extent: Extent,
        done: &mut usize,
        shared: &mut Shared,
        endpoint: &mut dyn Endpoint,
    ) -> Posted {
        while *done < extent.bytes {
            let (remote, room) = self.rdma.locate(extent.remote.after(*done));
            let bytes = (extent.bytes - *done).min(room).min(shared.config.limits.rdma_max);
            let (local, work_id) = (extent.local.wrapping_add(*done), shared.work_ids.vacant_key() as u32);
            let transfer = Transfer { pe: self.pe(), local, bytes, remote, work_id, immediate: None };
            // SAFETY: the poster lends the buffer until the request is over, and a small write is copied at once.
            let posted =
                unsafe { if extent.is_write { endpoint.write(transfer) } else { endpoint.read(transfer) } };
            if !matches!(posted, Posted::Yes) {
                shared.hints.was_refused = true;
                return posted;
            }
            shared.work_ids.insert((self.address, index));
            self.rdma.add_piece(index);
            *done += bytes;
        }
        Posted::Yes
    }

    /// Makes the next attempt of an adapter atomic.
    pub fn post_atomic(&mut self, index: usize, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
        let (operation, remote, local) = self.rdma.next_attempt(index);
        let transfer = Transfer {
            pe: self.pe(),
            local,
            bytes: 8,
            remote,
            work_id: shared.work_ids.vacant_key() as u32,
            immediate: None,
        };
        let posted = match &self.failure {
            Some(cause) => Posted::Failed(cause.clone()),
            // SAFETY: the result's place lives as long as the request.
            None => unsafe { endpoint.atomic(transfer, operation) },
        };
        match posted {
            Posted::Yes => _ = shared.work_ids.insert((self.address, index)),
            Posted::Busy => shared.retries.push((self.address, index)),
            Posted::Declined => {
                let cause =
                    Error::new(ErrorKind::Fabric, "the adapter declined an atomic; unset TALLY_ATOMICS");
                self.complete_rdma(index, Err(cause), shared)
            }
            Posted::Failed(cause) => self.complete_rdma(index, Err(cause), shared),
        }
    }

    /// One piece of an RDMA request is back.
    pub fn complete_rdma(&mut self, index: usize, outcome: Result<(), Error>, shared: &mut Shared) {
        let has_failed = outcome.map_err(|cause| self.fail(cause, shared)).is_err();
        match self.rdma.complete(index, has_failed) {
            Completed::Piece => {}
            Completed::RetryAtomic => shared.retries.push((self.address, index)),
            Completed::Operation(finished) => self.report(Some(finished), shared),
        }
    }

    fn report(&self, finished: Option<Finished>, shared: &mut Shared) {
        if let Some(Finished { counter, mut completion, has_failed }) = finished {
            match self.failure.as_ref().filter(|_| has_failed) {
                Some(cause) => count_failures(self.pe(), cause, &counter, 1, shared),
                None => counter.succeed(1),
            }
            completion.release(!has_failed);
        }
    }

    /// Sends what it can. Without `flush`, a stream's open packet and a lazy acknowledgement may stay.
    pub fn pump(&mut self, flush: bool, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
        let mut must_send = flush || self.receiver.has_replies() || self.sender.has_open_reply();
        loop {
            match self.receiver.pack_replies(&mut self.sender, &mut shared.packets) {
                Replies::NeedWindow(at) => {
                    let window = register(at, shared, endpoint);
                    self.receiver.reply_with(window, &mut self.sender, &mut shared.packets);
                }
                Replies::PacketFull if self.send_open_packet(shared, endpoint) => {}
                Replies::PacketFull | Replies::AllPacked => break,
            }
        }
        if !self.backlog.is_empty() {
            must_send |= self.drain_backlog(shared, endpoint);
            if !self.backlog.is_empty() {
                // Whatever holds the backlog up needs the open packet answered.
                must_send = true;
                self.sender.mark_urgent();
            }
        }
        if must_send || self.sender.sent() == self.sender.acknowledged() {
            self.send_open_packet(shared, endpoint);
        }
        if self.receiver.must_acknowledge(flush) {
            let posted =
                transmit((&mut [0; HEADER_BYTES], 0, false), self.address, &self.receiver, shared, endpoint);
            self.note_sent(posted, shared);
        }
    }

    /// Returns whether the open packet, if any, has gone.
    fn send_open_packet(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> bool {
        if !self.sender.has_open_packet() {
            return true;
        }
        self.sender.has_credit() && {
            let posted = transmit(self.sender.open_packet(), self.address, &self.receiver, shared, endpoint);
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
        if header.refusal {
            let cause = "it refused an operation that lies outside its symmetric memory";
            self.fail(Error::new(ErrorKind::Fabric, cause), shared);
        } else if self.receiver.admit(header, records, &shared.config) {
            self.apply((header, records), shared);
            while let Some((header, records)) = self.receiver.take_next() {
                self.apply((header, &records), shared);
            }
        }
        true
    }

    fn apply(&mut self, packet: (Header, &[u8]), shared: &mut Shared) {
        let (expects_window, segments) = (self.rdma.is_awaiting_window(), shared.config.segments);
        match self.receiver.apply(packet, expects_window, segments, &mut self.sender, &mut shared.packets) {
            Applied::Whole(None) => {}
            Applied::Whole(Some(window)) => self.rdma.add_window(window),
            Applied::Refused => {
                let cause = "it sent a packet that is malformed or out of bounds";
                self.fail(Error::new(ErrorKind::Fabric, cause), shared)
            }
        }
    }

    /// Fails everything that is packed. The pump then fails the backlog, and all that comes later.
    pub fn fail(&mut self, cause: Error, shared: &mut Shared) {
        let (pe, cause) = (self.pe(), &*self.failure.get_or_insert(cause));
        self.receiver.abandon();
        for (counter, operations) in self.sender.abandon() {
            count_failures(pe, cause, &counter, operations, shared);
        }
        for (counter, mut completion) in self.sender.reads.abandon() {
            count_failures(pe, cause, &counter, 1, shared);
            completion.release(false);
        }
    }

    /// Fails an operation of a failed channel. One with pieces in flight fails when they are back.
    fn abandon(&mut self, pending: &Pending, counter: &Arc<PeerCounter>, shared: &mut Shared) -> Attempt {
        let index = match pending.stage {
            Stage::Posting(index) | Stage::Draining(index) => index,
            Stage::New | Stage::Packing => self.rdma.open(false),
        };
        self.rdma.mark_failed(index);
        let finished = self.rdma.hand_over(index, counter, pending.completion);
        self.report(finished, shared);
        Attempt::Done
    }
}

/// Writes a packet's header, with the receiver's acknowledgement, and sends it.
fn transmit(
    (packet, sequence, urgent): (&mut [u8], u64, bool),
    to: Address,
    receiver: &Receiver,
    shared: &Shared,
    endpoint: &mut dyn Endpoint,
) -> Posted {
    let ((acknowledged, refusal), config) = (receiver.acknowledgement(), &shared.config);
    Header { token: config.token, source: config.address, sequence, acknowledged, urgent, refusal }
        .write(packet);
    // What was applied must be visible here before its sender learns of it.
    fence(Ordering::Release);
    endpoint.send(to, packet)
}

/// This PE's window over an address that is within its segments. It is registered on first use.
fn register(at: SymmetricAddress, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> Window {
    shared.registered.find(at).unwrap_or_else(|| {
        let segments = shared.config.segments;
        let (start, bytes) = shared.registered.plan(at, shared.config.window_bytes, segments);
        // SAFETY: the range is part of a segment, and the segments outlive the endpoint.
        let remote = unsafe { endpoint.register(segments.buffer(start), bytes) };
        let remote = remote.map_err(|cause| shared.notices.push(Notice::Unregistered(cause))).ok();
        let window = Window { start, bytes, remote };
        shared.registered.insert(window);
        window
    })
}

/// Lets an endpoint that pins memory move a buffer in the symmetric heap without copying it.
fn register_local(extent: Extent, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
    let in_heap = shared.config.segments.offset_in(Segment::Heap, extent.local, extent.bytes);
    let Some(offset) = in_heap.filter(|_| shared.config.limits.pins_memory) else { return };
    let mut at = SymmetricAddress { segment: Segment::Heap, offset };
    while at.offset < offset + extent.bytes {
        at = at.after(register(at, shared, endpoint).from(at).0);
    }
}

fn count_failures(pe: usize, cause: &Error, counter: &PeerCounter, operations: u64, shared: &mut Shared) {
    if counter.is_watched() {
        counter.fail(operations);
    } else {
        // They stay uncounted, so that no quiet returns as if all were well before the job has ended.
        shared.notices.push(Notice::Failure { pe: Some(pe), cause: cause.clone() });
    }
}

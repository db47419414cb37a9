//! Everything that this PE keeps about one other PE, and the pump that moves it along.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::direct::DirectLane;
use super::inbox::Inbox;
use super::issue::{Pending, Step};
use super::outbox::Outbox;
use super::wire::{HEADER_BYTES, Header};
use super::{Rule, Shared, WINDOW};
use crate::base::error::Error;
use crate::fabric::{Fabric, Posted};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

/// How many operations after a wait each leave in a packet of their own. Enough for data, more
/// data and a flag; a longer burst is a stream, and fills its packets.
const EAGER_PACKETS: usize = 3;
/// A burst this long foretells another stream, of which only the first operation leaves by itself.
const STREAM: usize = 64;

enum Queued {
    Fence,
    Operation(Pending, Arc<PeerCounter>),
}

#[derive(Default)]
pub struct Channel {
    pub pe: usize,
    pub outbox: Outbox,
    pub inbox: Inbox,
    pub direct: DirectLane,
    /// Operations that cannot go yet, in the order of their calls.
    backlog: VecDeque<Queued>,
    /// The last operation's. It falls when another context's operation has overtaken one that was queued.
    epoch: u64,
    /// The operations of the present burst, and how many of them leave at once.
    burst: usize,
    eager_packets: usize,
    /// The flush after which the burst began.
    round: u64,
    /// Whether the protocol's list of channels to pump has this one.
    pub is_listed: bool,
    pub failure: Option<Error>,
    /// How long the PE has owed us an answer and sent nothing.
    pub silence: Duration,
}

impl Channel {
    pub fn new(pe: usize) -> Self {
        Self { pe, eager_packets: EAGER_PACKETS, ..Self::default() }
    }

    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    /// Whether this side has something to send, now or when credit comes.
    pub fn has_output(&self) -> bool {
        !self.outbox.open.is_empty() || !self.backlog.is_empty() || self.inbox.has_output()
    }

    /// Whether anything here waits on the other PE.
    pub fn is_waiting(&self) -> bool {
        let is_unanswered: bool = self.outbox.position() > self.outbox.acknowledged || self.inbox.reads() > 0;
        self.failure.is_none() && (is_unanswered || !self.backlog.is_empty() || self.direct.in_flight > 0)
    }

    /// # Safety
    /// As for [`crate::peer::Peer::post`].
    #[inline(always)]
    pub unsafe fn post(
        &mut self,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        caller: CompletionHandle,
        epoch: u64,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) {
        if epoch > std::mem::replace(&mut self.epoch, epoch)
            && (!self.backlog.is_empty() || !self.pass_fence(shared))
        {
            self.backlog.push_back(Queued::Fence);
        }
        let mut pending = Pending::new(operation, caller);
        let is_clear: bool = self.backlog.is_empty() && self.failure.is_none();
        let step: Step = if !is_clear {
            Step::Blocked
        } else if shared.may_go_direct(&operation) {
            // On a copy, so that the packed lane's operation can stay in registers.
            let mut direct = Pending::new(operation, caller);
            let step: Step = self.advance(&mut direct, counter, shared, fabric);
            pending = direct;
            step
        } else {
            self.pack(&mut pending, counter, shared).unwrap_or(Step::Full)
        };
        if step != Step::Done {
            return self.enqueue(Pending { ..pending }, counter, shared, fabric);
        }
        if self.round != shared.round {
            self.eager_packets = if self.burst < STREAM { EAGER_PACKETS } else { 1 };
            (self.round, self.burst) = (shared.round, 0);
        }
        self.burst += 1;
        if self.eager_packets > 0 && !self.outbox.open.is_empty() {
            self.eager_packets -= 1;
            self.send_open(shared, fabric);
        }
    }

    #[inline(never)]
    fn enqueue(
        &mut self,
        pending: Pending,
        counter: &Arc<PeerCounter>,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) {
        let was_blocked: bool = !self.backlog.is_empty();
        let is_bulk: bool = pending.has_started();
        self.backlog.push_back(Queued::Operation(pending, counter.clone()));
        shared.wants_poll = true;
        if !was_blocked || self.failure.is_some() {
            self.drain_backlog(shared, fabric);
            // The tail of a transfer follows its head at once. An operation that merely found the
            // packet full is part of a stream, and starts the next.
            if is_bulk {
                self.send_open(shared, fabric);
            }
        }
    }

    /// A fence holds back everything until direct writes have landed, and later direct transfers
    /// until the packets before it have. Packets need nothing: they are applied in order.
    fn pass_fence(&mut self, shared: &Shared) -> bool {
        if self.direct.writes > 0 && self.failure.is_none() && shared.obeys(Rule::FenceAwaitsWrites) {
            return false;
        }
        self.direct.fenced_behind = self.outbox.position();
        true
    }

    /// Returns whether any operation left the backlog.
    fn drain_backlog(&mut self, shared: &mut Shared, fabric: &mut dyn Fabric) -> bool {
        let before: usize = self.backlog.len();
        while let Some(mut queued) = self.backlog.pop_front() {
            let step: Step = match &mut queued {
                Queued::Fence if self.pass_fence(shared) => Step::Done,
                Queued::Fence => Step::Blocked,
                Queued::Operation(pending, counter) if self.failure.is_some() => {
                    self.abandon(pending, counter, shared)
                }
                Queued::Operation(pending, counter) => self.advance(pending, counter, shared, fabric),
            };
            if step != Step::Done {
                self.backlog.push_front(queued);
                if step == Step::Blocked || !self.send_open(shared, fabric) {
                    break;
                }
            }
        }
        self.backlog.len() < before
    }

    /// Sends what it can. Without `flush`, a stream's open packet and a lazy acknowledgement may stay.
    pub fn pump(&mut self, flush: bool, shared: &mut Shared, fabric: &mut dyn Fabric) {
        let mut must_send: bool = flush || self.inbox.has_replies() || self.outbox.has_reply();
        while !self.inbox.pack_replies(&mut self.outbox, shared, fabric) && self.send_open(shared, fabric) {}
        if !self.backlog.is_empty() {
            must_send |= self.drain_backlog(shared, fabric);
            // Whatever holds the backlog up needs the open packet answered.
            must_send |= !self.backlog.is_empty();
            self.outbox.urgent |= !self.backlog.is_empty() && !self.outbox.open.is_empty();
        }
        if must_send || self.outbox.sent == self.outbox.acknowledged {
            self.send_open(shared, fabric);
        }
        let owed: u64 = self.inbox.unacknowledged();
        if self.inbox.is_urgent || owed >= WINDOW / 4 || (flush && owed > 0) {
            self.transmit(&mut [0; HEADER_BYTES], 0, shared, fabric);
        }
    }

    /// Returns whether the open packet, if any, has gone.
    fn send_open(&mut self, shared: &mut Shared, fabric: &mut dyn Fabric) -> bool {
        if self.outbox.open.is_empty() {
            return true;
        }
        if !self.outbox.has_credit() {
            return false;
        }
        let mut packet: Vec<u8> = std::mem::take(&mut self.outbox.open);
        let is_sent: bool = self.transmit(&mut packet, self.outbox.sent + 1, shared, fabric);
        if self.failure.is_none() {
            self.outbox.open = packet;
        }
        if is_sent {
            self.outbox.close(shared);
        }
        is_sent
    }

    fn transmit(
        &mut self,
        packet: &mut [u8],
        sequence: u64,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) -> bool {
        let (acknowledged, urgent) = (self.inbox.applied, self.outbox.urgent && sequence > 0);
        Header {
            token: shared.token,
            source: shared.pe,
            sequence,
            acknowledged,
            urgent,
            refusal: self.inbox.has_refused,
        }
        .write(packet);
        // What was applied must be visible here before its sender learns of it.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        match fabric.send(self.pe, packet) {
            Posted::Yes => {
                self.inbox.mark_acknowledged();
                return true;
            }
            Posted::Busy | Posted::Declined => shared.was_refused = true,
            Posted::Failed(cause) => {
                self.inbox.mark_acknowledged();
                self.fail(cause, shared);
            }
        }
        false
    }

    /// Fails everything that is packed. The pump then fails the backlog, and all that comes later.
    pub fn fail(&mut self, cause: Error, shared: &mut Shared) {
        let cause: &Error = self.failure.get_or_insert(cause);
        for (counter, operations) in self.outbox.abandon() {
            shared.fail(self.pe, cause, &counter, operations);
        }
        for (counter, mut caller) in self.inbox.abandon() {
            shared.fail(self.pe, cause, &counter, 1);
            caller.release(false);
        }
    }
}

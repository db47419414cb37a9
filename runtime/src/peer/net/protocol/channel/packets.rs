//! Sends a channel's packets and acknowledgements, and takes those that arrive.

use super::state::Channel;
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Endpoint, Posted};
use crate::peer::net::protocol::receiver::{Applied, Replies};
use crate::peer::net::protocol::shared::Shared;
use crate::peer::net::protocol::wire::{HEADER_BYTES, Header, Record, Urgency};

impl Channel {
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
    pub(super) fn send_open_packet(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) -> bool {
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
        if self.failure.is_none() && self.receiver.has_applied(header.sequence) {
            // It has come by a detour, so its sender lacks the acknowledgement.
            self.receiver.repeat_acknowledgement();
            return true;
        }
        if self.failure.is_some()
            || !self.receiver.expects(header.sequence)
            || header.acknowledged > self.sender.sent()
        {
            return false;
        }
        self.sender.acknowledge(header.acknowledged, shared.hints.is_awaiting_completion);
        self.acknowledge_rdma(header.acknowledged, shared);
        shared.detours.release(self.address, header.acknowledged);
        if header.refusal {
            let cause =
                "it refused an operation that lies outside its symmetric memory, or is misaligned there";
            self.fail(Error::new(ErrorKind::Fabric, cause), shared);
        } else if self.receiver.admit(header, records, &shared.config) {
            self.apply((header, records), shared);
        }
        self.apply_kept(shared);
        self.sender.reads.shrink_to(2 * shared.most_reads.max(self.sender.reads.len()));
        true
    }

    /// Turns to another relay if this one has held things up since the last call.
    pub fn look_for_detour(&mut self, shared: &mut Shared, endpoint: &mut dyn Endpoint) {
        if shared.detours.look(self.address, endpoint) {
            // That news goes in a packet of which there is no copy.
            self.rdma.iter_mut().for_each(|lane| lane.numbered.mark_told(0));
        } else if !self.silence.is_zero() && !shared.detours.has_copies_for(self.address) {
            // The relay may be taking no packets, because it still holds those for other PEs.
            endpoint.relay_for(self.address).inspect(|&relay| endpoint.avoid_relay(relay));
        }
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
}

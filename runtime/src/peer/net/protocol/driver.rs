//! One worker's protocol state. It passes operations and the endpoint's events to their channels.

use std::sync::Arc;
use std::time::Duration;

use super::channel::Channel;
use super::channels::Channels;
use super::config::Config;
use super::shared::{Notice, Shared, Traffic};
use super::wire::{Header, Urgency};
use super::write_order;
use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Address, Endpoint, Event};
use crate::memory::SymmetricAddress;
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Drive, Operation};

/// Call [`Self::post`] for each operation, and [`Self::progress`] until it is counted.
pub struct Protocol {
    shared: Shared,
    channels: Channels,
    /// Counts fences. Each channel learns of one with its next operation, so a fence costs the same for any job size.
    epoch: u64,
}

// SAFETY: the pointers inside name segments and buffers that are lent to any thread.
unsafe impl Send for Protocol {}

impl Protocol {
    pub fn new(config: Config) -> Self {
        Self { channels: Channels::new(config.n_pes), shared: Shared::new(config), epoch: 0 }
    }

    /// Takes an operation that has been issued on `counter`. Returns false if the caller should wait for
    /// [`Self::has_back_pressure`] to end before it posts more to `pe`.
    ///
    /// # Safety
    /// As for [`crate::peer::Worker::post`].
    #[inline(always)]
    pub unsafe fn post(
        &mut self,
        endpoint: &mut dyn Endpoint,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        let channel = self.channels.activate(Address::new(pe, 0));
        // SAFETY: passed on from our caller.
        unsafe { channel.post(operation, counter, completion, self.epoch, &mut self.shared, endpoint) };
        channel.backlog() < self.shared.longest_backlog && !self.channels.is_overloaded()
    }

    /// Does what [`Self::post`] would, if that is no more than to add a record to a packet that stays open. Otherwise it
    /// changes nothing, and returns false.
    ///
    /// # Safety
    /// As for [`Self::post`].
    #[inline(always)]
    pub unsafe fn continue_stream(
        &mut self,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        let (is_overloaded, epoch, shared) = (self.channels.is_overloaded(), self.epoch, &self.shared);
        let Some(channel) = self.channels.to_pe_mut(pe).filter(|_| !is_overloaded) else { return false };
        // SAFETY: passed on from our caller.
        unsafe { channel.continue_stream(operation, counter, completion, epoch, shared) }
    }

    /// Orders, for each PE, what has been posted before what will be.
    #[inline]
    pub fn fence(&mut self) {
        self.epoch += 1;
    }

    /// Forgets all windows over a registered buffer, this PE's and the others'.
    ///
    /// # Safety
    /// No transfer of any PE is using it.
    pub unsafe fn forget_buffer(&mut self, start: SymmetricAddress, endpoint: &mut dyn Endpoint) {
        self.channels.for_each(|channel| channel.forget_windows(start));
        // SAFETY: passed on from our caller.
        unsafe { self.shared.withdraw(start, endpoint) }
    }

    /// Makes `pe` owe an answer, so that its silence shows.
    pub fn ping(&mut self, pe: usize) {
        self.channels.activate(Address::new(pe, 0)).ping(&mut self.shared);
    }

    /// Sends, receives and answers. Returns whether anything arrived or completed.
    ///
    /// A lazy acknowledgement leaves only at the start of the next flush, so that an operation which the caller makes
    /// in response can carry it.
    pub fn progress(&mut self, endpoint: &mut dyn Endpoint, drive: Drive) -> bool {
        (self.shared.hints.is_serving, self.shared.hints.may_rest) = (false, false);
        self.step(endpoint, drive)
    }

    /// [`Self::progress`] for the progress thread. With `may_rest`, it leaves what [`Self::can_rest`] allows.
    pub fn serve(&mut self, endpoint: &mut dyn Endpoint, may_rest: bool) -> bool {
        (self.shared.hints.is_serving, self.shared.hints.may_rest) = (true, may_rest);
        self.shared.hints.traffic = Traffic::None;
        self.step(endpoint, Drive::Flush)
    }

    /// Makes each channel's next operation begin a burst, as it does after a flush.
    pub fn end_bursts(&mut self) {
        self.shared.hints.flushes += 1;
    }

    /// What the latest [`Self::serve`] has received.
    pub fn traffic(&self) -> Traffic {
        self.shared.hints.traffic
    }

    fn step(&mut self, endpoint: &mut dyn Endpoint, drive: Drive) -> bool {
        self.shared.share_among(self.channels.len());
        let hints = &mut self.shared.hints;
        (hints.is_awaiting_completion, hints.wants_poll) = (drive == Drive::Complete, false);
        if drive != Drive::Reap {
            (hints.flushes, hints.was_refused) = (hints.flushes + 1, false);
            self.pump(endpoint, true);
        }
        let mut is_active = false;
        endpoint.poll(&mut |event| {
            is_active = true;
            self.handle(event);
        });
        is_active |= std::mem::take(&mut self.shared.hints.is_pacing);
        if is_active || self.shared.hints.was_refused {
            self.pump(endpoint, false);
        }
        is_active
    }

    fn pump(&mut self, endpoint: &mut dyn Endpoint, flush: bool) {
        for (address, index) in std::mem::take(&mut self.shared.retries) {
            self.channels.activate(address).retry_atomic(index, &mut self.shared, endpoint);
        }
        if self.shared.detours.has_output() {
            self.shared.detours.send(endpoint);
        }
        self.channels.pump(|channel| {
            channel.pump(flush, &mut self.shared, endpoint);
            channel.is_active(&self.shared)
        });
    }

    fn handle(&mut self, event: Event<'_>) {
        match event {
            Event::Packet(packet) => self.receive(packet),
            Event::Arrived { immediate } => {
                if let Some((origin, number)) =
                    write_order::read_immediate(immediate, self.shared.config.n_pes)
                {
                    let channel = self.channels.activate(origin);
                    channel.silence = Duration::ZERO;
                    channel.receive_write(number, &mut self.shared);
                }
            }
            Event::Done { work_id } => self.complete(work_id, Ok(())),
            Event::Failed { work_id: Some(work_id), cause, .. } => self.complete(work_id, Err(cause)),
            Event::Failed { address: Some(address), cause, .. } => {
                self.channels.activate(address).fail(cause, &mut self.shared)
            }
            Event::Failed { address: None, cause, .. } => {
                self.shared.notices.push(Notice::Failure { pe: None, cause })
            }
        }
    }

    fn receive(&mut self, packet: &[u8]) {
        let config = &self.shared.config;
        let is_ours = |header: &Header| header.token == config.token && header.source.pe() < config.n_pes;
        if let Some((header, records)) = Header::read(packet).filter(|(header, _)| is_ours(header)) {
            let channel = self.channels.activate(header.source);
            if channel.receive(header, records, &mut self.shared) {
                channel.silence = Duration::ZERO;
                let kind = if header.urgency == Urgency::Now { Traffic::Request } else { Traffic::OneWay };
                self.shared.hints.traffic = kind.max(self.shared.hints.traffic);
            }
        }
    }

    fn complete(&mut self, work_id: u32, outcome: Result<(), Error>) {
        let Some(piece) = self.shared.take_piece(work_id) else {
            let cause = Error::new(ErrorKind::Fabric, "the fabric reported a completion twice");
            return self.shared.notices.push(Notice::Failure { pe: None, cause });
        };
        let channel = self.channels.activate(piece.address);
        channel.silence = Duration::ZERO;
        channel.complete_rdma(piece.request, piece.order, piece.bytes, outcome, &mut self.shared);
    }

    /// Adds `elapsed` to the silence of each endpoint that owes an answer, and returns the longest with its PE.
    pub fn age(&mut self, elapsed: Duration) -> Option<(Duration, usize)> {
        self.channels.for_each(|channel| {
            channel.silence = if channel.is_waiting() { channel.silence + elapsed } else { Duration::ZERO };
        });
        self.channels.all().map(|channel| (channel.silence, channel.address.pe())).max()
    }

    /// Sends round any relay that has held a packet since the last call. Call it before [`Self::age`], and as often.
    pub fn look_for_detours(&mut self, endpoint: &mut dyn Endpoint) {
        let is_relayed =
            |channel: &&Channel| channel.is_waiting() && endpoint.relay_for(channel.address).is_some();
        for address in Vec::from_iter(self.channels.all().filter(is_relayed).map(|channel| channel.address)) {
            self.channels.activate(address).look_for_detour(&mut self.shared, endpoint);
        }
    }

    /// The PEs that owe an answer.
    pub fn awaited_pes(&self) -> impl Iterator<Item = usize> {
        self.channels.all().filter(|channel| channel.is_waiting()).map(|channel| channel.address.pe())
    }

    pub fn rdma_bytes(&self) -> u64 {
        self.shared.rdma_bytes
    }

    pub fn failure(&self, pe: usize) -> Option<Error> {
        self.channels.to_pe(pe)?.failure().cloned()
    }

    pub fn has_back_pressure(&mut self, pe: usize) -> bool {
        if self.channels.is_overloaded() {
            self.channels.sweep();
        }
        let is_long = |channel: &Channel| channel.backlog() >= self.shared.longest_backlog / 2;
        self.channels.is_overloaded() || self.channels.to_pe(pe).is_some_and(is_long)
    }

    /// Whether a thread that is posting should call [`Self::progress`] before it goes on.
    #[inline]
    pub fn wants_poll(&self) -> bool {
        self.shared.hints.wants_poll | self.shared.hints.is_pacing
    }

    /// Whether something is still to be sent.
    pub fn has_output(&self) -> bool {
        self.needs_retry() || self.channels.active().any(|channel| channel.has_output(&self.shared))
    }

    /// Whether nothing is to be sent but acknowledgements for which nobody is in a hurry.
    pub fn can_rest(&self) -> bool {
        !self.needs_retry() && self.channels.active().all(|channel| channel.can_rest(&self.shared))
    }

    /// Whether only polling, and no arrival, can move things on.
    pub fn needs_retry(&self) -> bool {
        self.shared.hints.was_refused || !self.shared.retries.is_empty() || self.shared.detours.has_output()
    }

    /// Whether other PEs' transfers stand still unless this worker polls.
    pub fn is_polled_target(&self) -> bool {
        self.shared.origins > 0
    }

    #[inline]
    pub fn take_notice(&mut self) -> Option<Notice> {
        self.shared.notices.pop()
    }

    /// Whether any RDMA piece is in the endpoint's hands.
    #[cfg(test)]
    pub fn has_pieces(&self) -> bool {
        !self.shared.pieces.is_empty()
    }

    /// Does what a worker with very many channels does.
    #[cfg(test)]
    pub fn sweep(&mut self) {
        self.channels.sweep();
    }
}

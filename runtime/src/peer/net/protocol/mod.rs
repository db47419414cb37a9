//! The packet protocol. It has no clock and does no I/O but through the fabric that it is handed,
//! so a simulated network can drive it.
//!
//! Call [`Protocol::post`] for each operation and [`Protocol::progress`] until it is counted.

mod channel;
mod direct;
mod inbox;
mod issue;
mod outbox;
#[cfg(test)]
mod simulation;
mod windows;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use slab::Slab;

use crate::base::error::{Error, ErrorKind};
use crate::fabric::{Event, Fabric, Limits};
use crate::memory::{Segment, Segments, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};
use channel::Channel;
use direct::Flight;
use windows::{Window, Windows};
use wire::{Header, Record};

/// The credits of a channel: packets that may be unacknowledged at once.
const WINDOW: u64 = 32;
/// A poster waits once a channel's backlog is this long.
const CROWDED: usize = 1024;

/// The parts of the ordering logic. The simulator drops each in turn, to show that it would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    PacketsInSequence,
    FenceAwaitsWrites,
    DirectAwaitsFence,
    SignalAwaitsData,
}

pub struct Config {
    pub pe: usize,
    pub n_pes: usize,
    pub token: u64,
    pub segments: &'static Segments,
    pub adapter_atomics: bool,
    /// Windows end at multiples of this.
    pub window_bytes: usize,
}

/// Why a thread is driving the protocol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drive {
    /// It is in the middle of a stream of posts, whose open packet should stay open.
    Reap,
    /// It is waiting for something, or serving others.
    Flush,
    /// It is waiting for its own operations to be counted.
    Complete,
}

/// What the user should hear of.
pub enum Notice {
    /// A window could not be registered, and is left to the packed lane.
    Unregistered(Error),
    /// An operation failed that no user's counter shows.
    Failure { pe: Option<usize>, cause: Error },
}

/// What all channels use.
struct Shared {
    pe: usize,
    token: u64,
    limits: Limits,
    segments: &'static Segments,
    adapter_atomics: bool,
    window_bytes: usize,
    exposed: Windows,
    spare_packets: Vec<Vec<u8>>,
    flights: Slab<Flight>,
    /// The flight of each piece in the fabric's hands.
    work_ids: Slab<usize>,
    atomics_to_post: Vec<usize>,
    notices: Vec<Notice>,
    /// Counts flushes.
    round: u64,
    /// Of the user's operations.
    direct_bytes: u64,
    is_completing: bool,
    /// A packet filled or an operation stalled, so there may be credit to collect.
    wants_poll: bool,
    /// The fabric said "not now", and will not signal when to try again.
    was_refused: bool,
    #[cfg(test)]
    dropped_rule: Option<Rule>,
}

impl Shared {
    #[inline(always)]
    fn obeys(&self, _rule: Rule) -> bool {
        #[cfg(test)]
        if self.dropped_rule == Some(_rule) {
            return false;
        }
        true
    }

    fn window(&mut self, place: SymmetricAddress, fabric: &mut dyn Fabric) -> Window {
        let (window, error) = self.exposed.open(place, self.window_bytes, self.segments, fabric);
        self.notices.extend(error.map(Notice::Unregistered));
        window
    }

    /// Lets a fabric that pins memory move a symmetric buffer without copying it.
    fn expose_local(&mut self, local: *const u8, bytes: usize, fabric: &mut dyn Fabric) {
        let Some(offset) =
            self.segments.offset_in(Segment::Heap, local, bytes).filter(|_| self.limits.pins_memory)
        else {
            return;
        };
        let mut place = SymmetricAddress { segment: Segment::Heap, offset };
        while place.offset < offset + bytes {
            place = place.after(self.window(place, fabric).from(place).0);
        }
    }

    fn fail(&mut self, pe: usize, cause: &Error, counter: &PeerCounter, operations: u64) {
        if !counter.is_watched() {
            // Left uncounted, so that no quiet returns as if all were well before the job has ended.
            return self.notices.push(Notice::Failure { pe: Some(pe), cause: cause.clone() });
        }
        counter.fail(operations);
    }
}

/// Channels are made on first use, so an idle PE costs one pointer.
struct Channels {
    by_pe: Box<[Option<Box<Channel>>]>,
    used: Vec<u32>,
    /// Those that may have output.
    listed: Vec<u32>,
}

impl Channels {
    /// The channel to `pe`, listed for the next pump.
    #[inline(always)]
    fn list(&mut self, pe: usize) -> &mut Channel {
        if !self.by_pe[pe].as_ref().is_some_and(|channel| channel.is_listed) {
            self.enlist(pe);
        }
        self.by_pe[pe].as_mut().expect("a listed channel")
    }

    #[inline(never)]
    fn enlist(&mut self, pe: usize) {
        let channel: &mut Channel = self.by_pe[pe].get_or_insert_with(|| {
            self.used.push(pe as u32);
            Box::new(Channel::new(pe))
        });
        channel.is_listed = true;
        self.listed.push(pe as u32);
    }

    fn used(&self) -> impl Iterator<Item = &Channel> {
        self.used.iter().filter_map(|&pe| self.by_pe[pe as usize].as_deref())
    }
}

pub struct Protocol {
    shared: Shared,
    channels: Channels,
}

// SAFETY: the pointers inside name segments and buffers that are lent to any thread.
unsafe impl Send for Protocol {}

impl Protocol {
    pub fn new(config: Config, limits: Limits) -> Self {
        let Config { pe, n_pes, token, segments, adapter_atomics, window_bytes } = config;
        let (exposed, spare_packets, flights, work_ids, atomics_to_post, notices) = Default::default();
        let (round, is_completing, wants_poll, was_refused) = Default::default();
        Self {
            shared: Shared {
                pe,
                token,
                limits,
                segments,
                adapter_atomics,
                window_bytes,
                exposed,
                spare_packets,
                flights,
                work_ids,
                atomics_to_post,
                notices,
                round,
                direct_bytes: 0,
                is_completing,
                wants_poll,
                was_refused,
                #[cfg(test)]
                dropped_rule: None,
            },
            channels: Channels {
                by_pe: (0..n_pes).map(|_| None).collect(),
                used: Vec::new(),
                listed: Vec::new(),
            },
        }
    }

    /// Takes an operation that has been issued on `counter`. It is ordered behind the earlier operations
    /// to the same PE that came with a lower `epoch`. Returns false if the channel is crowded.
    ///
    /// # Safety
    /// As for [`crate::peer::Peer::post`].
    #[inline(always)]
    pub unsafe fn post(
        &mut self,
        fabric: &mut dyn Fabric,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        caller: CompletionHandle,
        epoch: u64,
    ) -> bool {
        let channel: &mut Channel = self.channels.list(pe);
        // SAFETY: passed on from our caller.
        unsafe { channel.post(operation, counter, caller, epoch, &mut self.shared, fabric) };
        channel.backlog() < CROWDED
    }

    /// Makes `pe` owe us an answer, so that its silence shows.
    pub fn ping(&mut self, pe: usize) {
        let channel: &mut Channel = self.channels.list(pe);
        if let Some(cause) = channel.failure.clone() {
            self.shared.notices.push(Notice::Failure { pe: Some(pe), cause });
        } else if !channel.is_waiting() {
            channel.outbox.push(Record::Ping, &mut self.shared);
        }
    }

    /// Sends, receives and answers. Returns whether anything arrived or completed.
    ///
    /// A lazy acknowledgement leaves only at the start of the next flush, so that an operation which
    /// the caller makes in response can carry it.
    pub fn progress(&mut self, fabric: &mut dyn Fabric, drive: Drive) -> bool {
        (self.shared.is_completing, self.shared.wants_poll) = (drive == Drive::Complete, false);
        if drive != Drive::Reap {
            self.shared.round += 1;
            self.shared.was_refused = false;
            self.pump(fabric, true);
        }
        let mut is_active: bool = false;
        fabric.poll(&mut |event: Event<'_>| {
            is_active = true;
            self.handle(event);
        });
        if is_active || self.shared.was_refused {
            self.pump(fabric, false);
        }
        is_active
    }

    fn pump(&mut self, fabric: &mut dyn Fabric, flush: bool) {
        for index in std::mem::take(&mut self.shared.atomics_to_post) {
            self.channels.list(self.shared.flights[index].pe).post_atomic(index, &mut self.shared, fabric);
        }
        self.channels.listed.retain(|&pe| {
            self.channels.by_pe[pe as usize].as_mut().is_some_and(|channel| {
                channel.pump(flush, &mut self.shared, fabric);
                channel.is_listed = channel.has_output();
                channel.is_listed
            })
        });
    }

    fn handle(&mut self, event: Event<'_>) {
        let shared: &mut Shared = &mut self.shared;
        let (work_id, outcome) = match event {
            Event::Packet(packet) => {
                let is_ours = |header: &Header| {
                    header.token == shared.token && header.source < self.channels.by_pe.len()
                };
                if let Some((header, records)) = Header::read(packet).filter(|(header, _)| is_ours(header)) {
                    let channel: &mut Channel = self.channels.list(header.source);
                    if channel.receive(header, records, shared) {
                        channel.silence = Duration::ZERO;
                    }
                }
                return;
            }
            Event::Done { work_id } => (work_id, Ok(())),
            Event::Failed { work_id: Some(work_id), cause, .. } => (work_id, Err(cause)),
            Event::Failed { pe: Some(pe), cause, .. } => return self.channels.list(pe).fail(cause, shared),
            Event::Failed { pe: None, cause, .. } => {
                return shared.notices.push(Notice::Failure { pe: None, cause });
            }
        };
        match shared.work_ids.try_remove(work_id as usize) {
            Some(index) => {
                let channel: &mut Channel = self.channels.list(shared.flights[index].pe);
                channel.silence = Duration::ZERO;
                channel.land(index, outcome, shared);
            }
            None => {
                let cause = Error::new(ErrorKind::Fabric, "the fabric reported a completion twice");
                shared.notices.push(Notice::Failure { pe: None, cause });
            }
        }
    }

    /// Adds `elapsed` to the silence of each PE that owes an answer, and returns the longest.
    pub fn age(&mut self, elapsed: Duration) -> Option<(Duration, usize)> {
        for &pe in &self.channels.used {
            if let Some(channel) = &mut self.channels.by_pe[pe as usize] {
                channel.silence =
                    if channel.is_waiting() { channel.silence + elapsed } else { Duration::ZERO };
            }
        }
        self.channels.used().map(|channel| (channel.silence, channel.pe)).max()
    }

    /// The PEs that owe an answer.
    pub fn awaited_pes(&self) -> Vec<usize> {
        self.channels.used().filter(|channel| channel.is_waiting()).map(|channel| channel.pe).collect()
    }

    pub fn direct_bytes(&self) -> u64 {
        self.shared.direct_bytes
    }

    pub fn failure(&self, pe: usize) -> Option<Error> {
        self.channels.by_pe[pe].as_ref()?.failure.clone()
    }

    pub fn has_back_pressure(&self, pe: usize) -> bool {
        self.channels.by_pe[pe].as_ref().is_some_and(|channel| channel.backlog() >= CROWDED / 2)
    }

    #[inline]
    pub fn wants_poll(&self) -> bool {
        self.shared.wants_poll
    }

    /// Whether something is still to be sent.
    pub fn has_output(&self) -> bool {
        let mut listed =
            self.channels.listed.iter().filter_map(|&pe| self.channels.by_pe[pe as usize].as_deref());
        self.needs_retry() || listed.any(Channel::has_output)
    }

    /// Whether only polling, and no arrival, can move things on.
    pub fn needs_retry(&self) -> bool {
        self.shared.was_refused || !self.shared.atomics_to_post.is_empty()
    }

    #[inline]
    pub fn take_notice(&mut self) -> Option<Notice> {
        self.shared.notices.pop()
    }
}

//! The packets that come from one PE: put in order, checked, applied and answered.

use std::collections::VecDeque;
use std::iter::repeat_n;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use super::channel::Channel;
use super::outbox::Outbox;
use super::wire::{Header, Record, Records};
use super::{Rule, Shared, WINDOW};
use crate::base::error::{Error, ErrorKind};
use crate::fabric::Fabric;
use crate::memory::{self, Segments, Spacing, SymmetricAddress, apply_at_width};
use crate::peer::CompletionHandle;
use crate::peer::counter::PeerCounter;

/// One of our gets or fetching atomics, waiting for its answer.
pub struct Read {
    pub to: *mut u8,
    pub spacing: Spacing,
    pub bytes: usize,
    pub done: usize,
    pub caller: CompletionHandle,
}

/// An answer that we owe.
enum Reply {
    Word { value: u64, bytes: usize },
    Memory { from: *const u8, spacing: Spacing, bytes: usize, done: usize },
    Window(SymmetricAddress),
}

#[derive(Default)]
pub struct Inbox {
    /// Every packet up to this one has been applied.
    pub applied: u64,
    acknowledged: u64,
    /// The sender wants to hear from us now.
    pub is_urgent: bool,
    pub has_refused: bool,
    /// The records of packets that overtook an earlier one.
    early: Vec<(Header, Vec<u8>)>,
    replies: VecDeque<Reply>,
    reads: VecDeque<Read>,
    /// The counters of `reads`, each with the number of consecutive reads that it counts.
    counters: VecDeque<(Arc<PeerCounter>, u64)>,
    /// What `reads` still lack.
    bytes_due: usize,
}

impl Inbox {
    pub fn reads(&self) -> usize {
        self.reads.len()
    }

    pub fn has_replies(&self) -> bool {
        !self.replies.is_empty()
    }

    pub fn unacknowledged(&self) -> u64 {
        self.applied - self.acknowledged
    }

    pub fn has_output(&self) -> bool {
        self.has_replies() || self.is_urgent || self.unacknowledged() > 0
    }

    pub fn mark_acknowledged(&mut self) {
        (self.acknowledged, self.is_urgent) = (self.applied, false);
    }

    #[inline(always)]
    pub fn expect(&mut self, read: Read, counter: &Arc<PeerCounter>) {
        self.bytes_due += read.bytes;
        self.reads.push_back(read);
        match self.counters.back_mut() {
            Some((last, reads)) if Arc::ptr_eq(last, counter) => *reads += 1,
            _ => self.counters.push_back((counter.clone(), 1)),
        }
    }

    /// Drops what we owe, and yields the reads that will never be answered.
    pub fn abandon(&mut self) -> impl Iterator<Item = (Arc<PeerCounter>, CompletionHandle)> {
        (self.early, self.replies, self.bytes_due) = Default::default();
        let counters = self.counters.drain(..).flat_map(|(counter, reads)| repeat_n(counter, reads as usize));
        counters.zip(self.reads.drain(..).map(|read| read.caller))
    }

    /// Returns false if the packet filled before the replies ran out.
    pub fn pack_replies(
        &mut self,
        outbox: &mut Outbox,
        shared: &mut Shared,
        fabric: &mut dyn Fabric,
    ) -> bool {
        while let Some(reply) = self.replies.front_mut() {
            let left: usize = match *reply {
                Reply::Memory { bytes, done, .. } => bytes - done,
                _ => 0,
            };
            let Some(share) = outbox.share_of(left, shared) else { return false };
            match *reply {
                Reply::Word { value, bytes } => outbox.push_word_reply(value, bytes, shared),
                Reply::Memory { from, spacing, ref mut done, .. } => {
                    outbox.push_reply(share, shared);
                    // SAFETY: the get was checked against the segment's bounds.
                    unsafe { outbox.push_payload(from, spacing, *done, share) };
                    *done += share;
                }
                Reply::Window(place) => outbox.push(Record::Window(shared.window(place, fabric)), shared),
            }
            if share == left {
                self.replies.pop_front();
            }
        }
        true
    }

    /// Hands out the next bytes of the answers, which come in the order of the questions.
    #[inline(always)]
    fn take_reply(&mut self, mut payload: &[u8]) {
        self.bytes_due -= payload.len();
        let mut answered: u64 = 0;
        while let Some(read) = self.reads.front_mut().filter(|_| !payload.is_empty()) {
            let bytes: usize = payload.len().min(read.bytes - read.done);
            // SAFETY: the poster lends the destination until the read is counted.
            unsafe { read.spacing.scatter(read.to, read.done, payload.as_ptr(), bytes) };
            (read.done, payload) = (read.done + bytes, &payload[bytes..]);
            if read.done == read.bytes {
                let mut caller: CompletionHandle = read.caller;
                self.reads.pop_front();
                answered += 1;
                if caller.is_waiting() {
                    self.count(std::mem::take(&mut answered));
                    caller.release(true);
                }
            }
        }
        self.count(answered);
    }

    /// Counts the oldest reads as complete.
    fn count(&mut self, mut answered: u64) {
        while let Some((counter, reads)) = self.counters.front_mut().filter(|_| answered > 0) {
            let share: u64 = answered.min(*reads);
            counter.succeed(share);
            (answered, *reads) = (answered - share, *reads - share);
            self.counters.pop_front_if(|(_, reads)| *reads == 0);
        }
    }
}

impl Channel {
    /// Takes a packet that carries the job's token. Returns false if it makes no sense here.
    pub(super) fn receive(&mut self, header: Header, records: &[u8], shared: &mut Shared) -> bool {
        let is_expected: bool =
            header.sequence == 0 || header.sequence.wrapping_sub(self.inbox.applied + 1) < WINDOW;
        if self.failure.is_some() || !is_expected || header.acknowledged > self.outbox.sent {
            return false;
        }
        self.outbox.acknowledge(header.acknowledged, shared);
        if header.refusal {
            self.fail(
                Error::new(
                    ErrorKind::Fabric,
                    "it refused an operation that lies outside its symmetric memory",
                ),
                shared,
            );
        } else if header.sequence == self.inbox.applied + 1
            || (header.sequence > 0 && !shared.obeys(Rule::PacketsInSequence))
        {
            self.apply_packet(header, records, shared);
            while let Some(next) =
                self.inbox.early.iter().position(|(early, _)| early.sequence == self.inbox.applied + 1)
            {
                let (header, records) = self.inbox.early.swap_remove(next);
                self.apply_packet(header, &records, shared);
            }
        } else if header.sequence > 0
            && self.inbox.early.iter().all(|(early, _)| early.sequence != header.sequence)
        {
            self.inbox.early.push((header, records.to_vec()));
        }
        true
    }

    /// Applies all of a packet or, if any part of it is bad, none.
    fn apply_packet(&mut self, header: Header, records: &[u8], shared: &mut Shared) {
        if self.check(Records(records), shared).is_none() {
            (self.inbox.has_refused, self.inbox.is_urgent) = (true, true);
            return self.fail(
                Error::new(ErrorKind::Fabric, "it sent a packet that is malformed or out of bounds"),
                shared,
            );
        }
        let mut records = Records(records);
        while let Some((record, payload)) = records.read() {
            // SAFETY: the packet has passed the check, and segments never shrink.
            unsafe { self.apply(record, payload, shared) };
        }
        self.inbox.applied += 1;
        self.inbox.is_urgent |= header.urgent;
    }

    fn check(&self, mut records: Records<'_>, shared: &Shared) -> Option<()> {
        let within = |place: SymmetricAddress, span: usize| shared.segments.resolve(place, span).map(drop);
        let mut bytes_due: usize = self.inbox.bytes_due;
        while !records.0.is_empty() {
            match records.read()?.0 {
                Record::Ping => {}
                Record::PutWord { to, bytes, .. } => within(to, bytes)?,
                Record::Put { to, spacing, skip, bytes } => {
                    within(to, spacing.span(skip.checked_add(bytes)?))?
                }
                Record::Get { from, spacing, bytes } => within(from, spacing.span(bytes))?,
                Record::Atomic { at, width, .. } => within(at, width).filter(|()| at.offset % width == 0)?,
                Record::Reply { bytes } => bytes_due = bytes_due.checked_sub(bytes)?,
                Record::AskWindow { at } => within(at, 1)?,
                Record::Window(_) => _ = self.direct.asked?,
            }
        }
        Some(())
    }

    /// Replies with a word, which skips the queue if that is empty.
    #[inline(always)]
    fn answer(&mut self, value: u64, bytes: usize, shared: &mut Shared) {
        if self.inbox.replies.is_empty() && self.outbox.room(shared).is_some() {
            self.outbox.push_word_reply(value, bytes, shared);
        } else {
            self.inbox.replies.push_back(Reply::Word { value, bytes });
        }
    }

    /// # Safety
    /// The record has passed [`Self::check`].
    #[inline(always)]
    unsafe fn apply(&mut self, record: Record, payload: &[u8], shared: &mut Shared) {
        let segments: &Segments = shared.segments;
        let address = |place: SymmetricAddress| segments.start(place.segment).wrapping_add(place.offset);
        // Records take effect in order for every observer, which is what a fence relies on.
        fence(Ordering::Release);
        match record {
            Record::Ping => {}
            // SAFETY: within bounds.
            Record::PutWord { to, value, bytes } => unsafe {
                memory::copy(address(to), value.to_le_bytes().as_ptr(), bytes)
            },
            // SAFETY: within bounds, and the payload has that length.
            Record::Put { to, spacing, skip, bytes } => unsafe {
                spacing.scatter(address(to), skip, payload.as_ptr(), bytes)
            },
            Record::Get { from, spacing, bytes: 8 } if spacing.is_dense() => {
                // SAFETY: within bounds.
                self.answer(u64::from_le(unsafe { memory::load(address(from)) }), 8, shared)
            }
            Record::Get { from, spacing, bytes } => {
                self.inbox.replies.push_back(Reply::Memory { from: address(from), spacing, bytes, done: 0 });
            }
            Record::Atomic { at, width, update, fetch } => {
                // SAFETY: within bounds and aligned.
                let value: u64 = unsafe { apply_at_width(address(at), width, update) };
                if fetch {
                    self.answer(value, width, shared);
                }
            }
            Record::Reply { .. } => self.inbox.take_reply(payload),
            Record::AskWindow { at } => self.inbox.replies.push_back(Reply::Window(at)),
            Record::Window(window) => {
                self.direct.windows.insert(window);
                self.direct.asked = None;
            }
        }
    }
}

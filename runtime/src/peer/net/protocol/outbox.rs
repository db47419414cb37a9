//! The packets on their way to one PE: the one being filled, and those not yet acknowledged.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::wire::{HEADER_BYTES, MAX_RECORD_BYTES, Record, append};
use super::{Shared, WINDOW};
use crate::memory::Spacing;
use crate::peer::counter::PeerCounter;

/// Consecutive operations of one counter that end in one packet.
struct Run {
    sequence: u64,
    counter: Arc<PeerCounter>,
    operations: u64,
}

#[derive(Default)]
pub struct Outbox {
    /// Empty, or room for a header followed by records.
    pub open: Vec<u8>,
    pub urgent: bool,
    pub sent: u64,
    pub acknowledged: u64,
    runs: VecDeque<Run>,
    /// Where the payload of the open packet's last reply lies.
    reply: Range<usize>,
}

impl Outbox {
    /// The sequence number of the last packet that holds anything.
    pub fn position(&self) -> u64 {
        self.sent + u64::from(!self.open.is_empty())
    }

    pub fn has_credit(&self) -> bool {
        self.sent - self.acknowledged < WINDOW
    }

    pub fn has_operations(&self) -> bool {
        !self.runs.is_empty()
    }

    /// The payload that one more record could carry; `None` if the packet is full.
    #[inline(always)]
    pub fn room(&self, shared: &Shared) -> Option<usize> {
        shared.limits.packet.checked_sub(self.open.len().max(HEADER_BYTES) + MAX_RECORD_BYTES)
    }

    /// How much of a stream with `left` bytes to go fits now. Cuts fall between aligned words.
    #[inline(always)]
    pub fn share_of(&self, left: usize, shared: &Shared) -> Option<usize> {
        let room: usize = self.room(shared)?;
        if left <= room { Some(left) } else { Some(room / 64 * 64).filter(|&bytes| bytes > 0) }
    }

    /// Appends a record that [`Self::room`] allows.
    #[inline(always)]
    pub fn push(&mut self, record: Record, shared: &mut Shared) {
        if self.open.is_empty() {
            self.begin_packet(shared);
        }
        record.write(&mut self.open);
    }

    #[inline(never)]
    fn begin_packet(&mut self, shared: &mut Shared) {
        self.open = shared.spare_packets.pop().unwrap_or_else(|| Vec::with_capacity(shared.limits.packet));
        self.open.extend_from_slice(&[0; HEADER_BYTES]);
        self.reply = 0..0;
    }

    /// Announces `bytes` of reply, which the caller appends. Replies in a row share one record.
    #[inline(always)]
    pub fn push_reply(&mut self, bytes: usize, shared: &mut Shared) {
        if self.open.is_empty() || self.reply.end != self.open.len() {
            self.push(Record::Reply { bytes }, shared);
            self.reply = self.open.len()..self.open.len();
        }
        self.reply.end += bytes;
        Record::resize_reply(&mut self.open[..self.reply.start], self.reply.len());
    }

    /// Replies with the low `bytes` of `value`.
    #[inline(always)]
    pub fn push_word_reply(&mut self, value: u64, bytes: usize, shared: &mut Shared) {
        self.push_reply(bytes, shared);
        append(&mut self.open, [value.to_le()]);
        self.open.truncate(self.reply.end);
    }

    pub fn has_reply(&self) -> bool {
        !self.open.is_empty() && !self.reply.is_empty()
    }

    /// Appends the payload of the last record.
    ///
    /// # Safety
    /// As for [`Spacing::gather`].
    #[inline(always)]
    pub unsafe fn push_payload(&mut self, base: *const u8, spacing: Spacing, skip: usize, bytes: usize) {
        self.open.reserve(bytes);
        // SAFETY: the gather fills the reserved bytes.
        unsafe {
            spacing.gather(self.open.as_mut_ptr().add(self.open.len()), base, skip, bytes);
            self.open.set_len(self.open.len() + bytes);
        }
    }

    /// Counts one operation when the open packet is acknowledged.
    #[inline(always)]
    pub fn count(&mut self, counter: &Arc<PeerCounter>) {
        let sequence: u64 = self.sent + 1;
        match self.runs.back_mut() {
            Some(run) if run.sequence == sequence && Arc::ptr_eq(&run.counter, counter) => {
                run.operations += 1
            }
            _ => {
                self.urgent |= counter.is_awaited();
                self.runs.push_back(Run { sequence, counter: counter.clone(), operations: 1 });
            }
        }
    }

    /// The fabric has taken the open packet.
    pub fn close(&mut self, shared: &mut Shared) {
        const KEPT_PACKETS: usize = 16;
        let mut packet: Vec<u8> = std::mem::take(&mut self.open);
        if shared.spare_packets.len() < KEPT_PACKETS {
            packet.clear();
            shared.spare_packets.push(packet);
        }
        (self.sent, self.urgent) = (self.sent + 1, false);
    }

    pub fn acknowledge(&mut self, sequence: u64, shared: &Shared) {
        self.acknowledged = self.acknowledged.max(sequence);
        while let Some(run) = self.runs.pop_front_if(|run| run.sequence <= sequence) {
            run.counter.set_awaited(shared.is_completing);
            run.counter.succeed(run.operations);
        }
    }

    /// Gives up the open packet, and yields the operations that will never be acknowledged.
    pub fn abandon(&mut self) -> impl Iterator<Item = (Arc<PeerCounter>, u64)> {
        self.open = Vec::new();
        self.runs.drain(..).map(|run| (run.counter, run.operations))
    }
}

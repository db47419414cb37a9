//! The packed lane's receiving side: it puts packets in order, checks and applies them, and keeps the replies that
//! they call for.

use std::collections::VecDeque;
use std::sync::atomic::{Ordering, fence};

use super::config::{CREDITS, Config, Rule};
use super::packet_pool::PacketPool;
use super::sender::Sender;
use super::windows::{Window, is_in_buffer};
use super::wire::{Header, Record, Records, Urgency};
use super::write_order::Arrivals;
use crate::memory::{Buffer, Segments, Spacing, Strided, SymmetricAddress};

/// A reply that this side owes.
enum Reply {
    Word {
        value: u64,
        bytes: usize,
    },
    Memory {
        from: Buffer,
        spacing: Spacing,
        bytes: usize,
        done: usize,
    },
    Window {
        at: SymmetricAddress,
        rail: usize,
    },
    /// An empty window, in place of one over a buffer that has been unregistered since.
    NoWindow {
        at: SymmetricAddress,
        rail: usize,
    },
}

/// What came of applying a packet.
pub enum Applied {
    /// All of it took effect. It may have brought windows that this side had asked for, each with its rail.
    Whole(Vec<(usize, Window)>),
    /// It awaits writes that have not arrived, and is kept for [`Receiver::take_next`].
    Held,
    /// Some record was malformed or out of bounds, so none took effect.
    Refused,
}

/// Why packing replies stopped.
pub enum Replies {
    AllPacked,
    PacketFull,
    /// The next reply is the window over this address. There is room for it; pass it to [`Receiver::reply_with`].
    NeedWindow {
        at: SymmetricAddress,
        rail: usize,
    },
}

#[derive(Default)]
pub struct Receiver {
    /// Every packet up to this one has been applied.
    applied: u64,
    /// The last value of `applied` that the other side has been sent.
    acknowledged: u64,
    /// The highest of the packets that have not been acknowledged.
    urgency: Urgency,
    has_refused: bool,
    /// The other side has transfers under way that need this side to poll.
    pub is_target: bool,
    /// The records of packets that overtook an earlier packet or write.
    early: Vec<(Header, Vec<u8>)>,
    /// The other side's numbered writes, and how many of them the next packet was found to await.
    pub arrivals: Arrivals,
    awaited_writes: u64,
    replies: VecDeque<Reply>,
}

impl Receiver {
    /// Goes on from what [`Self::counts`] gave while it was idle.
    pub fn resume([applied, arrived]: [u64; 2]) -> Self {
        Self { applied, acknowledged: applied, arrivals: Arrivals::up_to(arrived), ..Self::default() }
    }

    pub fn counts(&self) -> [u64; 2] {
        [self.applied, self.arrivals.prefix()]
    }

    pub fn is_idle(&self) -> bool {
        !self.has_output() && self.early.is_empty() && !self.arrivals.has_gaps() && !self.is_target
    }

    pub fn has_replies(&self) -> bool {
        !self.replies.is_empty()
    }

    pub fn has_output(&self) -> bool {
        self.has_prompt_output() || self.applied > self.acknowledged
    }

    pub fn has_prompt_output(&self) -> bool {
        self.has_replies() || self.urgency != Urgency::None
    }

    /// Whether an acknowledgement should go by itself. Without `flush`, it may wait for a packet to ride on.
    /// With `may_rest`, so may one that has no urgency.
    pub fn must_acknowledge(&self, flush: bool, may_rest: bool) -> bool {
        let owed = self.applied - self.acknowledged;
        let is_due = flush && owed > 0 && (!may_rest || self.urgency == Urgency::Soon);
        self.urgency == Urgency::Now || owed >= CREDITS / 4 || is_due
    }

    /// For a header: the last packet that was applied, and whether one has been refused.
    pub fn acknowledgement(&self) -> (u64, bool) {
        (self.applied, self.has_refused)
    }

    pub fn mark_acknowledged(&mut self) {
        (self.acknowledged, self.urgency) = (self.applied, Urgency::None);
    }

    pub fn has_applied(&self, sequence: u64) -> bool {
        (1..=self.applied).contains(&sequence)
    }

    pub fn repeat_acknowledgement(&mut self) {
        self.urgency = Urgency::Now;
    }

    /// Whether a packet with this sequence number may come now. One that only acknowledges has 0.
    pub fn expects(&self, sequence: u64) -> bool {
        sequence == 0 || sequence.wrapping_sub(self.applied + 1) < CREDITS
    }

    /// Says whether the packet is the next to apply. If it is early, keeps it for [`Self::take_next`].
    #[inline]
    pub fn admit(&mut self, header: Header, records: &[u8], config: &Config) -> bool {
        if header.sequence == 0 {
            if let Some((Record::WritesPlaced(count), _)) = Records(records).read() {
                self.arrivals.raise_to(count);
            }
            return false;
        }
        let is_next = header.sequence == self.applied + 1 || !config.obeys(Rule::PacketsInSequence);
        if !is_next {
            self.keep(header, records);
        }
        is_next
    }

    fn keep(&mut self, header: Header, records: &[u8]) {
        if self.early.iter().all(|(early, _)| early.sequence != header.sequence) {
            self.early.push((header, records.to_vec()));
        }
    }

    /// An early packet whose turn has come.
    #[inline]
    pub fn take_next(&mut self) -> Option<(Header, Vec<u8>)> {
        let next = self.early.iter().position(|(early, _)| early.sequence == self.applied + 1)?;
        (self.arrivals.prefix() >= self.awaited_writes).then(|| self.early.swap_remove(next))
    }

    /// Applies all of a packet or, if any part of it is bad, none. Replies go to `sender`, in both directions.
    pub fn apply(
        &mut self,
        (header, records): (Header, &[u8]),
        expected_windows: usize,
        segments: &Segments,
        sender: &mut Sender,
        pool: &mut PacketPool,
    ) -> Applied {
        let Some(awaited) = check(Records(records), segments, sender.reads.bytes_due(), expected_windows)
        else {
            (self.has_refused, self.urgency) = (true, Urgency::Now);
            return Applied::Refused;
        };
        if awaited > self.arrivals.prefix() {
            self.awaited_writes = awaited;
            self.keep(header, records);
            return Applied::Held;
        }
        let (mut records, mut windows) = (Records(records), Vec::new());
        while let Some((record, payload)) = records.read() {
            // Records take effect in order for every observer, which is what a fence relies on.
            fence(Ordering::Release);
            // SAFETY: the check has found every record within bounds and every atomic word aligned, and nothing is
            // unregistered while operations on it are under way. A payload has the length that its record gives.
            unsafe {
                match record {
                    Record::Ping | Record::AwaitWrites(_) | Record::WritesPlaced(_) => {}
                    Record::Transferring(is_so) => self.is_target = is_so,
                    Record::PutWord { to, value, bytes } => segments.buffer(to).store_word(value, bytes),
                    Record::Put { to, spacing, skip, .. } => {
                        segments.buffer(to).scatter(spacing, skip, payload)
                    }
                    Record::Get { from, spacing, bytes: 8 } if spacing.is_dense() => {
                        self.reply_with_word(segments.buffer(from).load_word(8), 8, sender, pool)
                    }
                    Record::Get { from, spacing, bytes } => self.replies.push_back(Reply::Memory {
                        from: segments.buffer(from),
                        spacing,
                        bytes,
                        done: 0,
                    }),
                    Record::Atomic { at, width, update, fetch } => {
                        let old = segments.buffer(at).update(width, update);
                        if fetch {
                            self.reply_with_word(old, width, sender, pool);
                        }
                    }
                    Record::CopyWithin { to, from, bytes } => {
                        segments.buffer(to).copy_from(segments.buffer(from), Strided::contiguous(bytes))
                    }
                    Record::Flush(at) => segments.buffer(at).flush(),
                    Record::Reply { .. } => sender.reads.answer(payload),
                    // The first rail comes last, since the asker goes ahead once it has that.
                    Record::AskWindow { at, rails } => {
                        self.replies.extend((0..rails).rev().map(|rail| Reply::Window { at, rail }))
                    }
                    Record::Window { window, rail } => windows.push((rail, window)),
                }
            }
        }
        self.applied += 1;
        self.urgency = self.urgency.max(header.urgency);
        Applied::Whole(windows)
    }

    /// Skips the queue of replies if that is empty.
    #[inline(always)]
    fn reply_with_word(&mut self, value: u64, bytes: usize, sender: &mut Sender, pool: &mut PacketPool) {
        if self.replies.is_empty() && sender.make_room(pool) {
            sender.push_word_reply(value, bytes);
        } else {
            self.replies.push_back(Reply::Word { value, bytes });
        }
    }

    pub fn pack_replies(&mut self, sender: &mut Sender, pool: &mut PacketPool) -> Replies {
        while let Some(reply) = self.replies.front_mut() {
            let left = match *reply {
                Reply::Memory { bytes, done, .. } => bytes - done,
                _ => 0,
            };
            let Some(share) = sender.share_of(left, pool) else { return Replies::PacketFull };
            match *reply {
                Reply::Word { value, bytes } => sender.push_word_reply(value, bytes),
                Reply::Memory { from, spacing, ref mut done, .. } => {
                    sender.push_reply(share);
                    // SAFETY: the get was checked against the segment's bounds.
                    unsafe { sender.push_payload(from, spacing, *done, share) };
                    *done += share;
                }
                Reply::Window { at, rail } => return Replies::NeedWindow { at, rail },
                Reply::NoWindow { at, rail } => {
                    sender.push(Record::Window { window: Window { start: at, bytes: 0, remote: None }, rail })
                }
            }
            if share == left {
                self.replies.pop_front();
            }
        }
        Replies::AllPacked
    }

    /// Answers [`Replies::NeedWindow`].
    pub fn reply_with(&mut self, window: Window, rail: usize, sender: &mut Sender) {
        self.replies.pop_front();
        sender.push(Record::Window { window, rail });
    }

    /// Keeps the answers that are still queued from registering a buffer again.
    pub fn forget_windows(&mut self, buffer: SymmetricAddress) {
        for reply in &mut self.replies {
            if let Reply::Window { at, rail } = *reply
                && is_in_buffer(at, buffer)
            {
                *reply = Reply::NoWindow { at, rail };
            }
        }
    }

    /// Drops the early packets and the replies, since the channel has failed.
    pub fn abandon(&mut self) {
        (self.early, self.replies, self.is_target) = Default::default();
    }
}

/// How many writes the packet awaits. `None` unless every record is well formed, lies within the segments, and answers
/// only what was asked.
fn check(
    mut records: Records<'_>,
    segments: &Segments,
    mut bytes_due: usize,
    mut windows_due: usize,
) -> Option<u64> {
    let mut awaited = 0;
    // Even an empty range must lie in a segment that exists.
    let within = |address: SymmetricAddress, span: usize| {
        segments.resolve(address, span).filter(|start| !start.is_null()).map(drop)
    };
    while !records.0.is_empty() {
        match records.read()?.0 {
            Record::Ping | Record::Transferring(_) => {}
            Record::AwaitWrites(count) => awaited = count,
            Record::WritesPlaced(_) => return None,
            Record::PutWord { to, bytes, .. } => within(to, bytes)?,
            Record::Put { to, spacing, skip, bytes } => within(to, spacing.span(skip.checked_add(bytes)?))?,
            Record::Get { from, spacing, bytes } => within(from, spacing.span(bytes))?,
            Record::Atomic { at, width, .. } => segments
                .resolve(at, width)
                .filter(|word| !word.is_null() && word.addr() % width == 0)
                .map(drop)?,
            Record::Reply { bytes } => bytes_due = bytes_due.checked_sub(bytes)?,
            Record::AskWindow { at, .. } | Record::Flush(at) => within(at, 1)?,
            Record::CopyWithin { to, from, bytes } => within(to, bytes).and(within(from, bytes))?,
            Record::Window { .. } => windows_due = windows_due.checked_sub(1)?,
        }
    }
    Some(awaited)
}

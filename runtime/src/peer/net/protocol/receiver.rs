//! The packed lane's receiving side: it puts packets in order, checks and applies them, and keeps the replies that
//! they call for.

use std::collections::VecDeque;
use std::sync::atomic::{Ordering, fence};

use super::config::{CREDITS, Config, Rule};
use super::sender::{PacketPool, Sender};
use super::windows::Window;
use super::wire::{Header, Record, Records};
use crate::memory::{Buffer, Segments, Spacing, SymmetricAddress};

/// A reply that this side owes.
enum Reply {
    Word { value: u64, bytes: usize },
    Memory { from: Buffer, spacing: Spacing, bytes: usize, done: usize },
    Window(SymmetricAddress),
}

/// What came of applying a packet.
pub enum Applied {
    /// All of it took effect. It may have brought the window that this side had asked for.
    Whole(Option<Window>),
    /// Some record was malformed or out of bounds, so none took effect.
    Refused,
}

/// Why packing replies stopped.
pub enum Replies {
    AllPacked,
    PacketFull,
    /// The next reply is the window over this address. There is room for it; pass it to [`Receiver::reply_with`].
    NeedWindow(SymmetricAddress),
}

#[derive(Default)]
pub struct Receiver {
    /// Every packet up to this one has been applied.
    applied: u64,
    /// The last value of `applied` that the other side has been sent.
    acknowledged: u64,
    /// The other side wants an acknowledgement now.
    is_urgent: bool,
    has_refused: bool,
    /// The records of packets that overtook an earlier one.
    early: Vec<(Header, Vec<u8>)>,
    replies: VecDeque<Reply>,
}

impl Receiver {
    pub fn has_replies(&self) -> bool {
        !self.replies.is_empty()
    }

    pub fn has_output(&self) -> bool {
        self.has_replies() || self.is_urgent || self.applied > self.acknowledged
    }

    /// Whether an acknowledgement should go by itself. Without `flush`, it may wait for a packet to ride on.
    pub fn must_acknowledge(&self, flush: bool) -> bool {
        let owed = self.applied - self.acknowledged;
        self.is_urgent || owed >= CREDITS / 4 || (flush && owed > 0)
    }

    /// For a header: the last packet that was applied, and whether one has been refused.
    pub fn acknowledgement(&self) -> (u64, bool) {
        (self.applied, self.has_refused)
    }

    pub fn mark_acknowledged(&mut self) {
        (self.acknowledged, self.is_urgent) = (self.applied, false);
    }

    /// Whether a packet with this sequence number may come now. One that only acknowledges has 0.
    pub fn expects(&self, sequence: u64) -> bool {
        sequence == 0 || sequence.wrapping_sub(self.applied + 1) < CREDITS
    }

    /// Says whether the packet is the next to apply. If it is early, keeps it for [`Self::take_next`].
    #[inline]
    pub fn admit(&mut self, header: Header, records: &[u8], config: &Config) -> bool {
        if header.sequence == 0 {
            return false;
        }
        let is_next = header.sequence == self.applied + 1 || !config.obeys(Rule::PacketsInSequence);
        if !is_next && self.early.iter().all(|(early, _)| early.sequence != header.sequence) {
            self.early.push((header, records.to_vec()));
        }
        is_next
    }

    /// An early packet whose turn has come.
    #[inline]
    pub fn take_next(&mut self) -> Option<(Header, Vec<u8>)> {
        let next = self.early.iter().position(|(early, _)| early.sequence == self.applied + 1)?;
        Some(self.early.swap_remove(next))
    }

    /// Applies all of a packet or, if any part of it is bad, none. Replies go to `sender`, in both directions.
    pub fn apply(
        &mut self,
        (header, records): (Header, &[u8]),
        expects_window: bool,
        segments: &Segments,
        sender: &mut Sender,
        pool: &mut PacketPool,
    ) -> Applied {
        if check(Records(records), segments, sender.reads.bytes_due(), expects_window).is_none() {
            (self.has_refused, self.is_urgent) = (true, true);
            return Applied::Refused;
        }
        let (mut records, mut window) = (Records(records), None);
        while let Some((record, payload)) = records.read() {
            // Records take effect in order for every observer, which is what a fence relies on.
            fence(Ordering::Release);
            // SAFETY: the check has found every record within bounds and every atomic word aligned, and segments never
            // shrink. A payload has the length that its record gives.
            unsafe {
                match record {
                    Record::Ping => {}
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
                    Record::Reply { .. } => sender.reads.answer(payload),
                    Record::AskWindow { at } => self.replies.push_back(Reply::Window(at)),
                    Record::Window(granted) => window = Some(granted),
                }
            }
        }
        self.applied += 1;
        self.is_urgent |= header.urgent;
        Applied::Whole(window)
    }

    /// Skips the queue of replies if that is empty.
    #[inline(always)]
    fn reply_with_word(&mut self, value: u64, bytes: usize, sender: &mut Sender, pool: &mut PacketPool) {
        if self.replies.is_empty() && sender.has_room(pool) {
            sender.push_word_reply(value, bytes, pool);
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
                Reply::Word { value, bytes } => sender.push_word_reply(value, bytes, pool),
                Reply::Memory { from, spacing, ref mut done, .. } => {
                    sender.push_reply(share, pool);
                    // SAFETY: the get was checked against the segment's bounds.
                    unsafe { sender.push_payload(from, spacing, *done, share) };
                    *done += share;
                }
                Reply::Window(at) => return Replies::NeedWindow(at),
            }
            if share == left {
                self.replies.pop_front();
            }
        }
        Replies::AllPacked
    }

    /// Answers [`Replies::NeedWindow`].
    pub fn reply_with(&mut self, window: Window, sender: &mut Sender, pool: &mut PacketPool) {
        self.replies.pop_front();
        sender.push(Record::Window(window), pool);
    }

    /// Drops the early packets and the replies, since the channel has failed.
    pub fn abandon(&mut self) {
        (self.early, self.replies) = Default::default();
    }
}

/// `None` unless every record is well formed, lies within the segments, and answers only what was asked.
fn check(
    mut records: Records<'_>,
    segments: &Segments,
    mut bytes_due: usize,
    expects_window: bool,
) -> Option<()> {
    let within = |address: SymmetricAddress, span: usize| segments.resolve(address, span).map(drop);
    while !records.0.is_empty() {
        match records.read()?.0 {
            Record::Ping => {}
            Record::PutWord { to, bytes, .. } => within(to, bytes)?,
            Record::Put { to, spacing, skip, bytes } => within(to, spacing.span(skip.checked_add(bytes)?))?,
            Record::Get { from, spacing, bytes } => within(from, spacing.span(bytes))?,
            Record::Atomic { at, width, .. } => within(at, width).filter(|()| at.offset % width == 0)?,
            Record::Reply { bytes } => bytes_due = bytes_due.checked_sub(bytes)?,
            Record::AskWindow { at } => within(at, 1)?,
            Record::Window(_) => expects_window.then_some(())?,
        }
    }
    Some(())
}

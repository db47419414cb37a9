//! The packed lane's sending side: it packs operations and replies into the open packet, and counts operations when
//! their packets are acknowledged.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::config::CREDITS;
use super::packet_pool::PacketPool;
use super::pending::{Attempt, Pending};
use super::reads::Reads;
use super::wire::{HEADER_BYTES, MAX_RECORD_BYTES, Record, Urgency, append};
use crate::memory::{Buffer, Spacing, Strided, SymmetricAddress};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation};

/// Consecutive operations of one counter that end in one packet.
struct Run {
    sequence: u64,
    counter: Arc<PeerCounter>,
    operations: u64,
}

impl Run {
    #[inline(always)]
    fn takes(&self, sequence: u64, counter: &Arc<PeerCounter>) -> bool {
        self.sequence == sequence && Arc::ptr_eq(&self.counter, counter)
    }
}

#[derive(Default)]
pub struct Sender {
    /// The packet that is being filled: empty, or room for a header followed by records.
    open: Vec<u8>,
    /// That of the open packet.
    urgency: Urgency,
    /// The last packet that was sent with any urgency.
    hurried: u64,
    /// Where the payload of the open packet's last reply lies.
    reply: Range<usize>,
    /// The sequence number of the last packet that was sent, and of the last that was acknowledged.
    sent: u64,
    acknowledged: u64,
    unacknowledged: VecDeque<Run>,
    pub reads: Reads,
}

impl Sender {
    /// Goes on after `sent` packets, all of them acknowledged.
    pub fn resume(sent: u64) -> Self {
        Self { sent, acknowledged: sent, ..Self::default() }
    }

    pub fn sent(&self) -> u64 {
        self.sent
    }

    pub fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    /// The sequence number of the last packet that holds anything.
    pub fn position(&self) -> u64 {
        self.sent + u64::from(self.has_open_packet())
    }

    #[inline(always)]
    pub fn has_open_packet(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn has_open_reply(&self) -> bool {
        self.has_open_packet() && !self.reply.is_empty()
    }

    pub fn has_credit(&self) -> bool {
        self.sent - self.acknowledged < CREDITS
    }

    /// Whether any packed operation is incomplete.
    pub fn has_operations(&self) -> bool {
        !self.unacknowledged.is_empty() || self.reads.len() > 0
    }

    /// Asks for the open packet, if there is one, to be acknowledged at once.
    pub fn mark_urgent(&mut self) {
        if self.has_open_packet() {
            self.urgency = Urgency::Now;
        }
    }

    /// Whether the open packet holds a write of this side's.
    pub fn has_open_operations(&self) -> bool {
        self.unacknowledged.back().is_some_and(|run| run.sequence > self.sent)
    }

    /// Whether the other side may take its time to acknowledge some write.
    #[inline]
    pub fn has_unhurried_operations(&self) -> bool {
        self.urgency == Urgency::None
            && self.unacknowledged.back().is_some_and(|run| run.sequence > self.hurried)
    }

    /// Asks for everything to be acknowledged at once.
    pub fn hurry(&mut self, pool: &mut PacketPool) {
        if !self.has_open_packet() && self.make_room(pool) {
            self.push(Record::Ping);
        }
        self.mark_urgent();
    }

    /// Packs as much of the operation as fits. A read waits while `most_reads` others await their replies.
    ///
    /// # Safety
    /// The operation's buffers are valid as for [`crate::peer::Worker::post`].
    #[inline(always)]
    pub unsafe fn pack(
        &mut self,
        pending: &mut Pending,
        counter: &Arc<PeerCounter>,
        pool: &mut PacketPool,
        most_reads: usize,
    ) -> Attempt {
        if pending.operation.is_read() && self.reads.len() >= most_reads {
            return Attempt::Blocked;
        }
        if !self.make_room(pool) {
            return Attempt::PacketFull;
        }
        // SAFETY: passed on from our caller.
        if unsafe { self.pack_records(pending, counter, pool) }.is_none() {
            return Attempt::PacketFull;
        }
        if !pending.operation.is_read() {
            self.count_when_acknowledged(counter);
            pending.completion.release(true);
        }
        Attempt::Done
    }

    /// [`Self::pack`] for an operation on one word, if the open packet has room and the operation before it of the same
    /// direction has the same counter.
    ///
    /// # Safety
    /// As for [`Self::pack`].
    #[inline(always)]
    pub unsafe fn continue_run(
        &mut self,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        mut completion: CompletionHandle,
        most_reads: usize,
    ) -> bool {
        if self.open.is_empty() || self.open.capacity() - self.open.len() < MAX_RECORD_BYTES {
            return false;
        }
        let write = match operation {
            Operation::PutWord { to, value, bytes } => Record::PutWord { to, value, bytes },
            Operation::Atomic { at, width, update, fetch: None } => {
                Record::Atomic { at, width, update, fetch: false }
            }
            Operation::Get { to, from, shape }
                if self.reads.len() < most_reads && self.reads.continues(counter) =>
            {
                Record::Get { from, spacing: shape.source(), bytes: shape.bytes() }.write(&mut self.open);
                // SAFETY: passed on from our caller.
                unsafe { self.reads.expect((to, shape.dest(), shape.bytes()), completion, counter) };
                return true;
            }
            _ => return false,
        };
        let Some(run) = self.unacknowledged.back_mut().filter(|run| run.takes(self.sent + 1, counter)) else {
            return false;
        };
        write.write(&mut self.open);
        run.operations += 1;
        completion.release(true);
        true
    }

    /// `None` if the packet filled first. There is room for at least one record.
    #[inline(always)]
    unsafe fn pack_records(
        &mut self,
        Pending { operation, completion, done, .. }: &mut Pending,
        counter: &Arc<PeerCounter>,
        pool: &mut PacketPool,
    ) -> Option<()> {
        // SAFETY: the poster lends the buffers until the completion is released or the operation is counted.
        unsafe {
            match *operation {
                Operation::PutWord { to, value, bytes } => self.push(Record::PutWord { to, value, bytes }),
                Operation::Put { to, from, shape } => self.pack_data(to, from, shape, done, pool)?,
                Operation::PutSignal { to, from, bytes, signal, update } => {
                    self.pack_data(to, from, Strided::contiguous(bytes), done, pool)?;
                    self.room(0, pool)?;
                    self.push(Record::Atomic { at: signal, width: 8, update, fetch: false });
                }
                Operation::Atomic { at, width, update, fetch } => {
                    if let Some(fetch) = fetch {
                        self.reads.expect((fetch, Spacing::DENSE, width), *completion, counter);
                    }
                    self.push(Record::Atomic { at, width, update, fetch: fetch.is_some() });
                }
                Operation::CopyWithin { to, from, bytes } => {
                    self.push(Record::CopyWithin { to, from, bytes })
                }
                Operation::Get { to, from, shape } => {
                    self.reads.expect((to, shape.dest(), shape.bytes()), *completion, counter);
                    self.push(Record::Get { from, spacing: shape.source(), bytes: shape.bytes() });
                }
            }
        }
        Some(())
    }

    /// Fills the open packet from a contiguous put that began, or will go on, on the RDMA lane. Returns whether
    /// all of its data has gone.
    ///
    /// # Safety
    /// As for [`Self::pack`].
    pub unsafe fn pack_part(&mut self, pending: &mut Pending, pool: &mut PacketPool) -> bool {
        let (Operation::Put { to, from, .. } | Operation::PutSignal { to, from, .. }) = pending.operation
        else {
            unreachable!("only a put is split between the lanes")
        };
        let shape = Strided::contiguous(pending.operation.bytes());
        // SAFETY: passed on from our caller.
        let is_whole = unsafe { self.pack_data(to, from, shape, &mut pending.done, pool) }.is_some();
        self.mark_urgent();
        is_whole
    }

    /// Packs a put's bytes from `done` on. `None` if the packet filled first.
    #[inline(always)]
    unsafe fn pack_data(
        &mut self,
        to: SymmetricAddress,
        from: Buffer,
        shape: Strided,
        done: &mut usize,
        pool: &mut PacketPool,
    ) -> Option<()> {
        while *done < shape.bytes() {
            let bytes = self.share_of(shape.bytes() - *done, pool)?;
            self.push(Record::Put { to, spacing: shape.dest(), skip: *done, bytes });
            // SAFETY: passed on from our caller.
            unsafe { self.push_payload(from, shape.source(), *done, bytes) };
            *done += bytes;
        }
        Some(())
    }

    #[inline(always)]
    fn count_when_acknowledged(&mut self, counter: &Arc<PeerCounter>) {
        let sequence = self.sent + 1;
        match self.unacknowledged.back_mut() {
            Some(run) if run.takes(sequence, counter) => run.operations += 1,
            _ => {
                if counter.is_polled() {
                    self.urgency = self.urgency.max(Urgency::Soon);
                }
                self.unacknowledged.push_back(Run { sequence, counter: counter.clone(), operations: 1 });
            }
        }
    }

    /// The payload that one more record could carry, after growing the packet for `wanted`; `None` if it is full.
    #[inline(always)]
    fn room(&mut self, wanted: usize, pool: &mut PacketPool) -> Option<usize> {
        let taken = self.open.len().max(HEADER_BYTES) + MAX_RECORD_BYTES;
        if taken + wanted > self.open.capacity() {
            pool.grow(&mut self.open, taken + wanted);
        }
        self.open.capacity().checked_sub(taken)
    }

    /// Whether one more record fits. If it does, the caller pushes one.
    #[inline(always)]
    pub fn make_room(&mut self, pool: &mut PacketPool) -> bool {
        self.room(0, pool).is_some()
    }

    /// How much of a payload with `left` bytes to go fits now. Cuts fall between aligned words, so none tears.
    #[inline(always)]
    pub fn share_of(&mut self, left: usize, pool: &mut PacketPool) -> Option<usize> {
        let room = self.room(left, pool)?;
        if left <= room { Some(left) } else { Some(room / 64 * 64).filter(|&bytes| bytes > 0) }
    }

    /// Appends a record, for which room has been made.
    #[inline(always)]
    pub fn push(&mut self, record: Record) {
        if self.open.is_empty() {
            append(&mut self.open, [0; HEADER_BYTES / 8]);
            self.reply = 0..0;
        }
        record.write(&mut self.open);
    }

    /// Announces `bytes` of reply, which the caller appends. Replies in a row share one record.
    #[inline(always)]
    pub fn push_reply(&mut self, bytes: usize) {
        if self.open.is_empty() || self.reply.end != self.open.len() {
            self.push(Record::Reply { bytes });
            self.reply = self.open.len()..self.open.len();
        }
        self.reply.end += bytes;
        Record::resize_reply(&mut self.open[..self.reply.start], self.reply.len());
    }

    /// Replies with the low `bytes` of `value`.
    #[inline(always)]
    pub fn push_word_reply(&mut self, value: u64, bytes: usize) {
        self.push_reply(bytes);
        append(&mut self.open, [value.to_le()]);
        self.open.truncate(self.reply.end);
    }

    /// Appends the payload of the last record.
    ///
    /// # Safety
    /// As for [`Buffer::gather`].
    #[inline(always)]
    pub unsafe fn push_payload(&mut self, from: Buffer, spacing: Spacing, skip: usize, bytes: usize) {
        self.open.reserve(bytes);
        // SAFETY: the gather fills the reserved bytes.
        unsafe {
            from.gather(spacing, skip, &mut self.open.spare_capacity_mut()[..bytes]);
            self.open.set_len(self.open.len() + bytes);
        }
    }

    /// The open packet, for the channel to complete and send, with its sequence number and urgency.
    pub fn open_packet(&mut self) -> (&mut [u8], u64, Urgency) {
        (&mut self.open, self.sent + 1, self.urgency)
    }

    /// The endpoint has taken the open packet.
    pub fn close_packet(&mut self, pool: &mut PacketPool) {
        pool.give_back(std::mem::take(&mut self.open));
        self.sent += 1;
        if std::mem::take(&mut self.urgency) != Urgency::None {
            self.hurried = self.sent;
        }
    }

    /// Completes the operations of every packet up to `sequence`. `is_awaited` says whether a thread waits for them.
    pub fn acknowledge(&mut self, sequence: u64, is_awaited: bool) {
        self.acknowledged = self.acknowledged.max(sequence);
        while let Some(run) = self.unacknowledged.pop_front_if(|run| run.sequence <= sequence) {
            run.counter.set_awaited(is_awaited);
            run.counter.succeed(run.operations);
        }
    }

    /// Gives up the open packet, and yields the writes that will never be acknowledged.
    pub fn abandon(
        &mut self,
        pool: &mut PacketPool,
    ) -> impl Iterator<Item = (Arc<PeerCounter>, u64)> + use<'_> {
        pool.give_back(std::mem::take(&mut self.open));
        self.unacknowledged.drain(..).map(|run| (run.counter, run.operations))
    }
}

//! One end of a link: the slots that it fills on the other member, and those that the other member fills here.
//!
//! A sender puts records into a free slot, and then sets the next *descriptor* to name that slot. The receiver answers
//! with *credits*, which say how many buffers it has finished with. A descriptor follows only its own data, so the
//! network may reorder buffers.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::buffers::{Buffer, Pool};
use super::routes::{Hop, Neighbour};
use super::sizes::{CONTROL_BYTES, MOST_SLOTS, Sizes};

/// The credit word follows the descriptors. It holds a count of buffers above a byte for the chain.
const CREDITS: usize = MOST_SLOTS;

/// How a station reaches members whose memory it does not map.
pub(super) trait Wire {
    /// Starts to put `data` at `dest` on `member`, and then to set `word` there. Words that are set without data are set
    /// in order. It does not wait.
    ///
    /// # Safety
    /// Both addresses lie in that member's region, and the data stays as it is until it has arrived.
    unsafe fn put(&self, member: usize, dest: *mut u8, data: &[u8], word: *mut u64, value: u64);
}

/// Where a member's region is: mapped at `start`, or else at that symmetric address.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub start: *mut u8,
    pub is_mapped: bool,
}

/// Records that have come over a link. They stay where they are until the arrival is released.
pub(super) struct Arrival {
    pub records: *const u8,
    pub bytes: usize,
    /// No more records follow in their slot or buffer.
    is_last: bool,
    /// Without one, they are in a slot.
    buffer: Option<Buffer>,
}

/// The control words and the slots of one end.
struct End {
    words: *mut u64,
    slots: *mut u8,
}

impl End {
    fn new(region: *mut u8, [member, link]: [usize; 2], sizes: &Sizes) -> Self {
        Self {
            words: region.wrapping_add(link * CONTROL_BYTES).cast(),
            slots: region.wrapping_add(sizes.slots_offset(member, link)),
        }
    }

    fn slot(&self, slot: usize, sizes: &Sizes) -> *mut u8 {
        self.slots.wrapping_add(slot * sizes.slot_stride())
    }
}

pub(super) struct Link {
    pub member: usize,
    pub hop: Hop,
    pub is_mapped: bool,
    here: End,
    there: End,

    /// Buffers that wait for a free slot.
    pub queue: VecDeque<Buffer>,
    /// How many have left the queue.
    pub dequeued: u64,
    /// A bit for each slot of the other end that is free.
    free_slots: u32,
    /// The slots for which no credit has come, each with the buffer that the network may still be reading.
    in_flight: VecDeque<(usize, Option<Buffer>)>,
    sent: u64,
    /// Zero if the other end takes what arrives. Otherwise it waits for another link, and this is the length of that
    /// chain of waits.
    pub chain: u8,

    /// Arrivals that were moved out of the slots while no handler could run. They are older than those in the slots.
    pub stash: VecDeque<Buffer>,
    /// How many bytes of the oldest slot or buffer have been released.
    consumed: usize,
    received: u64,
    /// What the other end was last told: a value of `received`, and a chain.
    credited: (u64, u8),
}

impl Link {
    /// `place` is this member, and the link's number on it.
    ///
    /// # Safety
    /// Both regions have these sizes and outlive the link. Their control words were zeroed before either end was used.
    pub unsafe fn new(
        place: [usize; 2],
        own: *mut u8,
        neighbour: Neighbour,
        region: Region,
        sizes: &Sizes,
    ) -> Self {
        let (queue, in_flight, stash) = Default::default();
        Self {
            member: neighbour.member,
            hop: neighbour.hop,
            is_mapped: region.is_mapped,
            here: End::new(own, place, sizes),
            there: End::new(region.start, [neighbour.member, neighbour.back], sizes),
            queue,
            dequeued: 0,
            free_slots: (1 << sizes.slots) - 1,
            in_flight,
            sent: 0,
            chain: 0,
            stash,
            consumed: 0,
            received: 0,
            credited: (0, 0),
        }
    }

    #[inline]
    fn read(&self, word: usize) -> u64 {
        // SAFETY: a control word of the own region, which is only ever accessed as a whole.
        unsafe { AtomicU64::from_ptr(self.here.words.add(word)) }.load(Acquire)
    }

    /// Sets a control word of the other end, once `data` is in a slot there.
    fn write(&self, wire: &impl Wire, dest: *mut u8, data: &[u8], word: usize, value: u64) {
        let word = self.there.words.wrapping_add(word);
        // SAFETY: the word and the slot are this link's, the slot was free, and `in_flight` keeps the data.
        unsafe {
            if !self.is_mapped {
                return wire.put(self.member, dest, data, word, value);
            }
            dest.copy_from_nonoverlapping(data.as_ptr(), data.len());
            AtomicU64::from_ptr(word).store(value, Release);
        }
    }

    /// Frees the slots for which credits have come.
    pub fn read_credits(&mut self, pool: &mut Pool) {
        let credits = self.read(CREDITS);
        self.chain = credits as u8;
        while self.in_flight.len() as u64 > self.sent.saturating_sub(credits >> 8)
            && let Some((slot, buffer)) = self.in_flight.pop_front()
        {
            self.free_slot(slot);
            buffer.into_iter().for_each(|buffer| pool.give_back(buffer));
        }
    }

    /// A free slot of the other end, and its address.
    pub fn take_slot(&mut self, sizes: &Sizes) -> Option<(usize, *mut u8)> {
        // The lowest is taken, so that a link which keeps up touches little memory.
        let slot = (self.free_slots != 0).then(|| self.free_slots.trailing_zeros() as usize)?;
        self.free_slots &= !(1 << slot);
        Some((slot, self.there.slot(slot, sizes)))
    }

    pub fn free_slot(&mut self, slot: usize) {
        self.free_slots |= 1 << slot;
    }

    /// Hands `bytes` of a slot to the other end. They are there already, unless `buffer` holds them.
    pub fn publish(
        &mut self,
        wire: &impl Wire,
        slot: usize,
        bytes: usize,
        buffer: Option<&Buffer>,
        sizes: &Sizes,
    ) {
        // SAFETY: that much of a buffer holds records.
        let data =
            buffer.map_or(&[][..], |buffer| unsafe { std::slice::from_raw_parts(buffer.start(), bytes) });
        let descriptor = (self.sent + 1) << 32 | (slot << 24 | bytes) as u64;
        self.write(wire, self.there.slot(slot, sizes), data, self.sent as usize % MOST_SLOTS, descriptor);
        self.in_flight.push_back((slot, None));
        self.sent += 1;
    }

    /// Sends from the queue for as long as there are free slots.
    pub fn pump(&mut self, wire: &impl Wire, pool: &mut Pool, sizes: &Sizes) {
        self.read_credits(pool);
        while !self.queue.is_empty()
            && let Some((slot, _)) = self.take_slot(sizes)
            && let Some(buffer) = self.queue.pop_front()
        {
            self.publish(wire, slot, buffer.len, Some(&buffer), sizes);
            self.dequeued += 1;
            match self.in_flight.back_mut() {
                Some((_, kept)) if !self.is_mapped => *kept = Some(buffer),
                _ => pool.give_back(buffer),
            }
        }
    }

    /// The low half of the next descriptor, if that has come.
    #[inline]
    fn next_descriptor(&self) -> Option<usize> {
        let descriptor = self.read(self.received as usize % MOST_SLOTS);
        ((descriptor >> 32) as u32 == (self.received + 1) as u32).then_some(descriptor as u32 as usize)
    }

    #[inline]
    pub fn has_arrivals(&self) -> bool {
        !self.stash.is_empty() || self.next_descriptor().is_some()
    }

    /// The start and the length of the oldest slot's records.
    fn oldest_slot(&self, sizes: &Sizes) -> Option<(*mut u8, usize)> {
        let descriptor = self.next_descriptor()?;
        let (slot, bytes) = (descriptor >> 24, descriptor & 0xff_ffff);
        assert!(slot < sizes.slots && bytes <= sizes.buffer, "a mailbox's descriptor has been overwritten");
        Some((self.here.slot(slot, sizes), bytes))
    }

    /// The oldest records, and `most` of them at most. Release them before taking the next.
    pub fn take(&mut self, most: usize, sizes: &Sizes) -> Option<Arrival> {
        let buffer = self.stash.pop_front();
        let stashed = buffer.as_ref().map(|buffer| (buffer.start(), buffer.len));
        let (start, length) = stashed.or_else(|| self.oldest_slot(sizes))?;
        let bytes = (length - self.consumed).min(most.saturating_mul(sizes.record));
        let is_last = self.consumed + bytes == length;
        Some(Arrival { records: start.wrapping_add(self.consumed), bytes, is_last, buffer })
    }

    pub fn release(&mut self, Arrival { bytes, is_last, buffer, .. }: Arrival, pool: &mut Pool) {
        self.consumed = if is_last { 0 } else { self.consumed + bytes };
        match buffer {
            Some(buffer) if is_last => pool.give_back(buffer),
            Some(buffer) => self.stash.push_front(buffer),
            None => self.received += u64::from(is_last),
        }
    }

    /// Moves arrivals from the slots to the stash. Returns whether there were any.
    pub fn empty_slots(&mut self, pool: &mut Pool, sizes: &Sizes) -> bool {
        let before = self.received;
        for _ in 0..sizes.slots {
            let Some((records, bytes)) = self.oldest_slot(sizes) else { break };
            // SAFETY: the slot holds these records until the credit for it is sent.
            unsafe { pool.append(&mut self.stash, records, bytes) };
            self.received += 1;
        }
        self.received > before
    }

    /// Sends credits if they are due, or if the other end should know that the chain of waits has changed. Returns
    /// whether it did.
    #[inline]
    pub fn send_credits(&mut self, wire: &impl Wire, chain: u8, sizes: &Sizes) -> bool {
        let chain = if chain > 0 && (self.credited.1 > 0 || self.has_arrivals()) { chain } else { 0 };
        // On the network a credit costs a packet, so one serves half of the slots.
        let batch = if self.is_mapped { 1 } else { sizes.slots.div_ceil(2) };
        let is_due = self.received - self.credited.0 >= batch as u64 || chain != self.credited.1;
        if is_due {
            self.credited = (self.received, chain);
            self.write(wire, self.there.slots, &[], CREDITS, self.received << 8 | u64::from(chain));
        }
        is_due
    }
}

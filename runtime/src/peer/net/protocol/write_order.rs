//! Orders packets behind RDMA writes that no connection orders, without a round trip.
//!
//! The origin numbers such writes. A packet that must follow them says how many it awaits, and the target holds it
//! until all of those have arrived. Each write brings its number as immediate data. On a fabric without that, the
//! origin tells the target once it has seen the writes complete.

use std::collections::VecDeque;

use crate::fabric::Address;

const NUMBER_BITS: u32 = u8::BITS;
/// How many numbers can be told apart, and so how many writes may be unconfirmed.
const NUMBERS: u64 = 1 << NUMBER_BITS;

/// The immediate data of the writes of `origin`, apart from their numbers. `None` if the job is too large for it.
pub fn immediate_base(origin: Address, n_pes: usize) -> Option<u32> {
    u32::try_from((origin.worker() * n_pes + origin.pe()) << NUMBER_BITS).ok()
}

/// The origin of a write, and the low bits of its number.
pub fn read_immediate(immediate: u32, n_pes: usize) -> Option<(Address, u8)> {
    let origin = (immediate >> NUMBER_BITS) as usize;
    (origin / n_pes <= u8::MAX.into())
        .then(|| (Address::new(origin % n_pes, origin / n_pes), immediate as u8))
}

/// Which numbered writes have been seen, in any order. They are numbered from 1.
#[derive(Default)]
pub struct Arrivals {
    /// Every write up to this one has been seen.
    prefix: u64,
    /// A bit for each later one, by the low bits of its number.
    ahead: [u64; NUMBERS as usize / 64],
}

impl Arrivals {
    pub fn up_to(prefix: u64) -> Self {
        Self { prefix, ..Self::default() }
    }

    pub fn prefix(&self) -> u64 {
        self.prefix
    }

    pub fn has_gaps(&self) -> bool {
        self.ahead != Self::default().ahead
    }

    pub fn add(&mut self, number: u8) {
        let bit = |number: u8| (usize::from(number / 64), 1 << (number % 64));
        let (word, mask) = bit(number);
        self.ahead[word] |= mask;
        while let (word, mask) = bit((self.prefix + 1) as u8)
            && self.ahead[word] & mask != 0
        {
            self.ahead[word] &= !mask;
            self.prefix += 1;
        }
    }

    /// The origin has said that the writes up to `prefix` are in place.
    pub fn raise_to(&mut self, prefix: u64) {
        self.prefix = self.prefix.max(prefix);
    }
}

/// The origin's side.
#[derive(Default)]
pub struct NumberedWrites {
    posted: u64,
    completed: Arrivals,
    /// The target is known to have counted the writes up to this one.
    confirmed: u64,
    /// The unacknowledged packets that await writes, each with the count that it awaits.
    awaiting: VecDeque<(u64, u64)>,
    /// The count that the target was last told, on a fabric without immediate data.
    told: u64,
}

impl NumberedWrites {
    /// Goes on from what [`Self::counts`] gave when all writes were complete.
    pub fn resume([posted, confirmed]: [u64; 2]) -> Self {
        Self { posted, completed: Arrivals::up_to(posted), confirmed, ..Self::default() }
    }

    pub fn counts(&self) -> [u64; 2] {
        [self.posted, self.confirmed]
    }

    /// The low bits of the next write's number; `None` while the target might mistake them for an earlier write's.
    pub fn next_number(&self, has_immediates: bool) -> Option<u8> {
        let known = self.completed.prefix().min(if has_immediates { self.confirmed } else { u64::MAX });
        (self.posted - known < NUMBERS).then_some((self.posted + 1) as u8)
    }

    pub fn add_posted(&mut self) {
        self.posted += 1;
    }

    pub fn add_completed(&mut self, number: u8) {
        self.completed.add(number);
    }

    fn awaited(&self) -> u64 {
        self.awaiting.back().map_or(self.confirmed, |&(_, count)| count)
    }

    /// Whether a packet that is packed now could overtake a write.
    pub fn can_be_overtaken(&self) -> bool {
        self.posted > self.completed.prefix().max(self.awaited())
    }

    /// Whether a packet should await the writes so that its acknowledgement frees their numbers.
    pub fn needs_confirming(&self) -> bool {
        self.posted - self.awaited() >= NUMBERS / 4
    }

    /// Makes the packet with this sequence number await all writes so far, and returns their count.
    pub fn await_in(&mut self, packet: u64) -> u64 {
        self.awaiting.push_back((packet, self.posted));
        self.posted
    }

    pub fn acknowledge(&mut self, packet: u64) {
        while let Some((_, count)) = self.awaiting.pop_front_if(|(awaiting, _)| *awaiting <= packet) {
            self.confirmed = count;
        }
    }

    /// Without immediate data: the count to tell the target, if that lets it apply a packet.
    pub fn count_to_tell(&self) -> Option<u64> {
        let held = self.awaiting.iter().find(|&&(_, count)| count > self.told)?;
        Some(self.completed.prefix()).filter(|&completed| completed >= held.1)
    }

    pub fn mark_told(&mut self, count: u64) {
        self.told = count;
    }
}

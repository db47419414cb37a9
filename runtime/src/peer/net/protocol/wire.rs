//! The bytes of a packet: a header, then records end to end. All numbers are little-endian.
//!
//! A record starts with one word: its kind (7 bits), a detail (6), a segment (3) and an offset (48).

use super::windows::Window;
use crate::fabric::{Address, MOST_RAILS, Remote};
use crate::memory::{Atomic, Segment, Spacing, SymmetricAddress};

pub const HEADER_BYTES: usize = 32;
/// The longest record, not counting a payload.
pub const MAX_RECORD_BYTES: usize = 40;

/// How soon a packet should be acknowledged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Nobody can see the acknowledgement without asking for it, so it may wait for a packet to ride on.
    #[default]
    None,
    /// It raises a counter, but may ride on what the receiver does in response.
    Soon,
    /// Somebody is likely to be waiting for it.
    Now,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub token: u64,
    pub source: Address,
    /// From 1; 0 in a packet that only acknowledges.
    pub sequence: u64,
    /// Every packet up to this one has been applied.
    pub acknowledged: u64,
    pub urgency: Urgency,
    /// The sender has refused a packet and will apply no more.
    pub refusal: bool,
}

impl Header {
    /// Fills in the start of a whole packet.
    pub fn write(&self, packet: &mut [u8]) {
        let flags = self.urgency as u64 | u64::from(self.refusal) << 2;
        let mixed = u64::from(self.source.to_bits()) | (packet.len() as u64) << 32 | flags << 61;
        for (slot, word) in
            packet.chunks_exact_mut(8).zip([self.token, mixed, self.sequence, self.acknowledged])
        {
            slot.copy_from_slice(&word.to_le_bytes());
        }
    }

    /// The header and the records of a packet that has the length it claims.
    pub fn read(packet: &[u8]) -> Option<(Self, &[u8])> {
        let mut reader = Records(packet);
        let (token, mixed, sequence, acknowledged) =
            (reader.word()?, reader.word()?, reader.word()?, reader.word()?);
        let urgency = *[Urgency::None, Urgency::Soon, Urgency::Now].get((mixed >> 61 & 3) as usize)?;
        let refusal = mixed >> 63 != 0;
        let header = Self {
            token,
            source: Address::from_bits(mixed as u32),
            sequence,
            acknowledged,
            urgency,
            refusal,
        };
        (mixed << 3 >> 35 == packet.len() as u64).then_some((header, reader.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    Ping,
    PutWord {
        to: SymmetricAddress,
        value: u64,
        bytes: usize,
    },
    /// Followed by `bytes` of payload: the stream that starts at `to`, from `skip` on.
    Put {
        to: SymmetricAddress,
        spacing: Spacing,
        skip: usize,
        bytes: usize,
    },
    Get {
        from: SymmetricAddress,
        spacing: Spacing,
        bytes: usize,
    },
    Atomic {
        at: SymmetricAddress,
        width: usize,
        update: Atomic<u64>,
        fetch: bool,
    },
    /// Followed by `bytes` of payload: the next part of the answers to gets and atomics, oldest first.
    Reply {
        bytes: usize,
    },
    /// Answered by a window for each of the first `rails` rails.
    AskWindow {
        at: SymmetricAddress,
        rails: usize,
    },
    Window {
        window: Window,
        rail: usize,
    },
    /// The packet takes effect only when this many of its sender's numbered writes have arrived.
    AwaitWrites(u64),
    /// This many numbered writes have arrived. It travels alone, in a packet without a sequence number.
    WritesPlaced(u64),
    /// Whether the sender has transfers under way that need the receiver to poll.
    Transferring(bool),
    CopyWithin {
        to: SymmetricAddress,
        from: SymmetricAddress,
        bytes: usize,
    },
    /// Follows writes to device memory at this address, which the device may not show until it has been flushed.
    Flush(SymmetricAddress),
}

const PING: u8 = 1;
const PUT_WORD: u8 = 2;
const PUT: u8 = 3;
const GET: u8 = 4;
const ATOMIC: u8 = 5;
const REPLY: u8 = 6;
const ASK_WINDOW: u8 = 7;
const WINDOW: u8 = 8;
const AWAIT_WRITES: u8 = 9;
const WRITES_PLACED: u8 = 10;
const TRANSFERRING: u8 = 11;
const COPY_WITHIN: u8 = 12;
const FLUSH: u8 = 13;

const SPACED: u8 = 1;
/// The low four bits of an atomic's detail name its operation.
const WIDE: u8 = 16;
const FETCH: u8 = 32;
pub const OFFSET_BITS: u32 = 48;

impl Record {
    /// Changes the length of the reply whose record ends `packet`.
    #[inline(always)]
    pub fn resize_reply(packet: &mut [u8], bytes: usize) {
        let head = packet.last_chunk_mut().expect("a record");
        *head = (u64::from(REPLY) | (bytes as u64) << 16).to_le_bytes();
    }

    /// Appends the record, without its payload.
    #[inline(always)]
    pub fn write(self, packet: &mut Vec<u8>) {
        let head = |kind: u8, detail: u8, place: SymmetricAddress| {
            // An offset that does not fit stays out of bounds.
            let offset = (place.offset as u64).min((1 << OFFSET_BITS) - 1);
            u64::from(kind) | u64::from(detail) << 7 | (place.segment as u64) << 13 | offset << 16
        };
        let number = |offset: usize| SymmetricAddress { segment: Segment::Heap, offset };
        macro_rules! words {
            ($($word:expr),*) => { append(packet, [$(($word as u64).to_le()),*]) };
        }
        match self {
            Self::Ping => words!(PING),
            Self::PutWord { to, value, bytes } => words!(head(PUT_WORD, bytes as u8, to), value),
            Self::Put { to, spacing, skip, bytes } if spacing.is_dense() => {
                words!(head(PUT, 0, to.after(skip)), bytes)
            }
            Self::Put { to, spacing, skip, bytes } => {
                words!(head(PUT, SPACED, to), bytes, spacing.stride, spacing.block, skip)
            }
            Self::Get { from, spacing, bytes } if spacing.is_dense() => words!(head(GET, 0, from), bytes),
            Self::Get { from, spacing, bytes } => {
                words!(head(GET, SPACED, from), bytes, spacing.stride, spacing.block)
            }
            Self::Atomic { at, width, update, fetch } => {
                let flags = if width == 8 { WIDE } else { 0 } | if fetch { FETCH } else { 0 };
                let (code, operand) = match update {
                    Atomic::Fetch => (0, 0),
                    Atomic::Swap(value) => (1, value),
                    Atomic::Add(value) => (2, value),
                    Atomic::And(value) => (3, value),
                    Atomic::Or(value) => (4, value),
                    Atomic::Xor(value) => (5, value),
                    Atomic::UnsignedMin(value) => (7, value),
                    Atomic::UnsignedMax(value) => (8, value),
                    Atomic::SignedMin(value) => (9, value),
                    Atomic::SignedMax(value) => (10, value),
                    Atomic::FloatMin(value) => (11, value),
                    Atomic::FloatMax(value) => (12, value),
                    Atomic::FloatAdd(value) => (13, value),
                    Atomic::CompareSwap { expected, new } => {
                        return words!(head(ATOMIC, 6 | flags, at), new, expected);
                    }
                };
                words!(head(ATOMIC, code | flags, at), operand)
            }
            Self::Reply { bytes } => words!(head(REPLY, 0, number(bytes))),
            Self::AskWindow { at, rails } => words!(head(ASK_WINDOW, rails as u8, at)),
            Self::Window { window: Window { start, bytes, remote: None }, rail } => {
                words!(head(WINDOW, (rail as u8) << 1, start), bytes)
            }
            Self::Window { window: Window { start, bytes, remote: Some(remote) }, rail } => {
                words!(head(WINDOW, (rail as u8) << 1 | 1, start), bytes, remote.address, remote.key)
            }
            Self::AwaitWrites(count) => words!(AWAIT_WRITES, count),
            Self::WritesPlaced(count) => words!(WRITES_PLACED, count),
            Self::Transferring(is_so) => words!(head(TRANSFERRING, is_so.into(), number(0))),
            Self::CopyWithin { to, from, bytes } => words!(head(COPY_WITHIN, 0, to), head(0, 0, from), bytes),
            Self::Flush(at) => words!(head(FLUSH, 0, at)),
        }
    }
}

/// `extend_from_slice` is a call to `memcpy` wherever the compiler takes the path for a cold one.
#[inline(always)]
pub fn append<const N: usize>(packet: &mut Vec<u8>, words: [u64; N]) {
    if packet.capacity() - packet.len() < 8 * N {
        packet.reserve(8 * N);
    }
    // SAFETY: there is room for the words, which then count as written.
    unsafe {
        packet.as_mut_ptr().add(packet.len()).cast::<[u64; N]>().write_unaligned(words);
        packet.set_len(packet.len() + 8 * N);
    }
}

#[inline(always)]
fn place_in(head: u64) -> SymmetricAddress {
    SymmetricAddress { segment: Segment::numbered((head >> 13) as usize & 7), offset: (head >> 16) as usize }
}

/// The records of a packet that are still to be read.
#[derive(Clone, Copy)]
pub struct Records<'a>(pub &'a [u8]);

impl<'a> Records<'a> {
    #[inline(always)]
    fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*word))
    }

    #[inline(always)]
    fn size(&mut self) -> Option<usize> {
        self.word().map(|word| word as usize)
    }

    #[inline(always)]
    fn spacing(&mut self, detail: u8) -> Option<Spacing> {
        match detail {
            0 => Some(Spacing::DENSE),
            SPACED => Some(Spacing { stride: self.size()?, block: self.size().filter(|&block| block > 0)? }),
            _ => None,
        }
    }

    /// The next record and its payload; `None` if it is malformed.
    #[inline(always)]
    pub fn read(&mut self) -> Option<(Record, &'a [u8])> {
        let head = self.word()?;
        let detail = (head >> 7) as u8 & 63;
        let place = place_in(head);
        let record = match head as u8 & 127 {
            PING => Record::Ping,
            PUT_WORD if (1..=8).contains(&detail) => {
                Record::PutWord { to: place, value: self.word()?, bytes: detail.into() }
            }
            PUT => {
                let (bytes, spacing) = (self.size()?, self.spacing(detail)?);
                Record::Put {
                    to: place,
                    spacing,
                    skip: if detail == SPACED { self.size()? } else { 0 },
                    bytes,
                }
            }
            GET => Record::Get {
                from: place,
                bytes: self.size().filter(|&bytes| bytes > 0)?,
                spacing: self.spacing(detail)?,
            },
            ATOMIC => {
                let operand = self.word()?;
                let update = match detail & 15 {
                    0 => Atomic::Fetch,
                    1 => Atomic::Swap(operand),
                    2 => Atomic::Add(operand),
                    3 => Atomic::And(operand),
                    4 => Atomic::Or(operand),
                    5 => Atomic::Xor(operand),
                    6 => Atomic::CompareSwap { expected: self.word()?, new: operand },
                    7 => Atomic::UnsignedMin(operand),
                    8 => Atomic::UnsignedMax(operand),
                    9 => Atomic::SignedMin(operand),
                    10 => Atomic::SignedMax(operand),
                    11 => Atomic::FloatMin(operand),
                    12 => Atomic::FloatMax(operand),
                    13 => Atomic::FloatAdd(operand),
                    _ => return None,
                };
                Record::Atomic {
                    at: place,
                    width: if detail & WIDE != 0 { 8 } else { 4 },
                    update,
                    fetch: detail & FETCH != 0,
                }
            }
            REPLY => Record::Reply { bytes: place.offset },
            ASK_WINDOW if usize::from(detail) <= MOST_RAILS => {
                Record::AskWindow { at: place, rails: detail.into() }
            }
            WINDOW => {
                let bytes = self.size().filter(|&bytes| bytes >> OFFSET_BITS == 0)?;
                let remote = if detail & 1 == 0 {
                    None
                } else {
                    Some(Remote { address: self.word()?, key: self.word()? })
                };
                Record::Window { window: Window { start: place, bytes, remote }, rail: (detail >> 1).into() }
            }
            AWAIT_WRITES => Record::AwaitWrites(self.word()?),
            WRITES_PLACED => Record::WritesPlaced(self.word()?),
            TRANSFERRING => Record::Transferring(detail != 0),
            COPY_WITHIN => {
                Record::CopyWithin { to: place, from: place_in(self.word()?), bytes: self.size()? }
            }
            FLUSH => Record::Flush(place),
            _ => return None,
        };
        let payload = match record {
            Record::Put { bytes, .. } | Record::Reply { bytes } => self.0.split_off(..bytes)?,
            _ => &[],
        };
        Some((record, payload))
    }
}

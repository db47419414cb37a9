//! What a connection carries: frames, each a header and perhaps a payload. Numbers are little-endian.

use crate::fabric::Address;

pub(super) const HEADER_BYTES: usize = 16;
/// The largest packet. With this frame's header and TCP's, it still fits the kernel's largest segment.
pub(super) const PACKET_BYTES: usize = 63 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Frame {
    /// The caller's first frame. `proof` shows that it is of this job, and meant to call this PE.
    Hello {
        from: Address,
        proof: u64,
    },
    /// Followed by its bytes.
    Packet {
        bytes: u32,
    },
    /// Followed by its bytes, and answered by `Placed`. With `is_followed`, a packet is likely to come next.
    Write {
        id: u16,
        address: u64,
        bytes: u32,
        is_followed: bool,
    },
    Placed {
        id: u16,
    },
    /// Follows a write that has immediate data.
    Immediate(u32),
    /// Answered by `Data`.
    Read {
        id: u16,
        address: u64,
        bytes: u32,
    },
    /// Followed by the bytes that the read asked for.
    Data {
        id: u16,
    },
}

impl Frame {
    #[inline]
    pub(super) fn encode(self) -> [u8; HEADER_BYTES] {
        let (kind, id, number, word): (u16, u16, u32, u64) = match self {
            Self::Hello { from, proof } => (1, 0, from.to_bits(), proof),
            Self::Packet { bytes } => (2, 0, bytes, 0),
            Self::Write { id, address, bytes, is_followed } => {
                (if is_followed { 8 } else { 3 }, id, bytes, address)
            }
            Self::Placed { id } => (4, id, 0, 0),
            Self::Read { id, address, bytes } => (5, id, bytes, address),
            Self::Data { id } => (6, id, 0, 0),
            Self::Immediate(value) => (7, 0, value, 0),
        };
        (u128::from(kind) | u128::from(id) << 16 | u128::from(number) << 32 | u128::from(word) << 64)
            .to_le_bytes()
    }

    #[inline]
    pub(super) fn decode(header: [u8; HEADER_BYTES]) -> Option<Self> {
        let bits = u128::from_le_bytes(header);
        let (id, number, word) = ((bits >> 16) as u16, (bits >> 32) as u32, (bits >> 64) as u64);
        Some(match bits as u16 {
            1 => Self::Hello { from: Address::from_bits(number), proof: word },
            2 if number as usize <= PACKET_BYTES => Self::Packet { bytes: number },
            kind @ (3 | 8) => Self::Write { id, address: word, bytes: number, is_followed: kind == 8 },
            4 => Self::Placed { id },
            5 => Self::Read { id, address: word, bytes: number },
            6 => Self::Data { id },
            7 => Self::Immediate(number),
            _ => return None,
        })
    }
}

/// What a caller's hello to PE `to` must contain.
pub(super) fn proof(token: u64, to: usize) -> u64 {
    token.wrapping_add(to as u64)
}

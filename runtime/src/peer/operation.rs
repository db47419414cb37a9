//! One call's work, as a context hands it to a peer.

use crate::memory::{Atomic, Buffer, Segment, Strided, SymmetricAddress};

/// Symmetric addresses are on the target, and have been checked. Buffers are in this process.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// A put of the low `bytes` of `value`, 1 to 8, which borrows no buffer.
    PutWord {
        to: SymmetricAddress,
        value: u64,
        bytes: usize,
    },
    Put {
        to: SymmetricAddress,
        from: Buffer,
        shape: Strided,
    },
    Get {
        to: Buffer,
        from: SymmetricAddress,
        shape: Strided,
    },
    /// `width` is 4 or 8. The old value goes to `fetch`.
    Atomic {
        at: SymmetricAddress,
        width: usize,
        update: Atomic<u64>,
        fetch: Option<Buffer>,
    },
    /// `update` reaches the 8-byte `signal` only after the data, of which there may be none.
    PutSignal {
        to: SymmetricAddress,
        from: Buffer,
        bytes: usize,
        signal: SymmetricAddress,
        update: Atomic<u64>,
    },
    /// A copy between two places on the target. Only staged transfers post it, and only to the network.
    CopyWithin {
        to: SymmetricAddress,
        from: SymmetricAddress,
        bytes: usize,
    },
}

// SAFETY: whoever posts an operation lends its buffers to any thread until it is complete.
unsafe impl Send for Operation {}

/// A kind of access to another PE's memory. The path table says which peers carry each kind to each PE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub segment: Segment,
    /// A 64-bit atomic of the program. All of those on one word must take the same way, which may be the adapter.
    pub is_wide_atomic: bool,
}

impl Access {
    pub const fn plain(segment: Segment) -> Self {
        Self { segment, is_wide_atomic: false }
    }
}

impl Operation {
    /// The accesses that it makes on its target. Only a put with a signal and a copy have two that can differ.
    #[inline(always)]
    pub(crate) fn accesses(&self) -> [Access; 2] {
        match *self {
            Self::PutWord { to: at, .. } | Self::Put { to: at, .. } | Self::Get { from: at, .. } => {
                [Access::plain(at.segment); 2]
            }
            Self::Atomic { at: SymmetricAddress { segment, .. }, width, .. } => {
                [Access { segment, is_wide_atomic: width == 8 && segment != Segment::Control }; 2]
            }
            Self::PutSignal { to, signal: other, .. } | Self::CopyWithin { to, from: other, .. } => {
                [Access::plain(to.segment), Access::plain(other.segment)]
            }
        }
    }

    /// The place on its target that it reaches last.
    #[inline(always)]
    pub(crate) fn last_target(&self) -> SymmetricAddress {
        match *self {
            Self::PutWord { to: at, .. }
            | Self::Put { to: at, .. }
            | Self::Get { from: at, .. }
            | Self::Atomic { at, .. }
            | Self::CopyWithin { to: at, .. }
            | Self::PutSignal { signal: at, .. } => at,
        }
    }

    /// The buffer of a transfer.
    #[inline(always)]
    pub(crate) fn local(&self) -> Option<Buffer> {
        match *self {
            Self::Put { from: local, .. }
            | Self::PutSignal { from: local, .. }
            | Self::Get { to: local, .. } => Some(local),
            _ => None,
        }
    }

    /// The user's bytes that it moves.
    pub(crate) fn bytes(&self) -> usize {
        match *self {
            Self::Put { shape, .. } | Self::Get { shape, .. } => shape.bytes(),
            Self::PutWord { bytes, .. }
            | Self::PutSignal { bytes, .. }
            | Self::CopyWithin { bytes, .. }
            | Self::Atomic { width: bytes, .. } => bytes,
        }
    }

    /// Whether a result comes back to this PE.
    #[inline(always)]
    pub fn is_read(&self) -> bool {
        matches!(self, Self::Get { .. } | Self::Atomic { fetch: Some(_), .. })
    }
}

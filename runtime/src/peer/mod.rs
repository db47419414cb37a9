//! The peer API: what a context hands to a transport, and how the transport reports back.

pub(crate) mod counter;
pub mod net;
mod shm;

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::memory::{Atomic, Strided, SymmetricAddress};
use crate::peer::counter::PeerCounter;
pub use shm::{Route, ShmPeer};

/// One call's work. Places are on the target; pointers are any memory of this process.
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
        from: *const u8,
        shape: Strided,
    },
    Get {
        to: *mut u8,
        from: SymmetricAddress,
        shape: Strided,
    },
    /// `width` is 4 or 8. The old value goes to `fetch` unless that is null.
    Atomic {
        at: SymmetricAddress,
        width: usize,
        update: Atomic<u64>,
        fetch: *mut u8,
    },
    /// `update` reaches the 8-byte `signal` only after the data, of which there may be none.
    PutSignal {
        to: SymmetricAddress,
        from: *const u8,
        bytes: usize,
        signal: SymmetricAddress,
        update: Atomic<u64>,
    },
}

// SAFETY: whoever posts an operation lends its buffers to any thread until it is complete.
unsafe impl Send for Operation {}

impl Operation {
    /// Turns a put of up to 8 bytes into one that carries them.
    ///
    /// # Safety
    /// A put's source is readable.
    #[inline(always)]
    pub(crate) unsafe fn by_value(self) -> Self {
        match self {
            Self::Put { to, from, shape: Strided { block: bytes @ 1..=8, count: 1, .. } } => {
                let mut value = [0u8; 8];
                // SAFETY: at most 8 bytes, which our caller vouches for.
                unsafe { crate::memory::copy(value.as_mut_ptr(), from, bytes) };
                Self::PutWord { to, value: u64::from_le_bytes(value), bytes }
            }
            other => other,
        }
    }

    /// Whether its caller may go on before the peer has looked at it.
    #[inline(always)]
    fn borrows_nothing(&self) -> bool {
        match self {
            Self::PutWord { .. } | Self::PutSignal { bytes: 0, .. } => true,
            Self::Atomic { fetch, .. } => fetch.is_null(),
            _ => false,
        }
    }

    /// The user's bytes that it moves.
    pub(crate) fn bytes(&self) -> usize {
        match *self {
            Self::Put { shape, .. } | Self::Get { shape, .. } => shape.bytes(),
            Self::PutWord { bytes, .. }
            | Self::PutSignal { bytes, .. }
            | Self::Atomic { width: bytes, .. } => bytes,
        }
    }

    /// Whether the result comes back to this PE.
    pub fn is_read(&self) -> bool {
        match self {
            Self::Get { .. } => true,
            Self::Atomic { fetch, .. } => !fetch.is_null(),
            _ => false,
        }
    }
}

/// Tells a blocking call that it may return: a put has left its source, or a result is in place.
#[derive(Default)]
pub struct LocalCompletion(AtomicU8);

impl LocalCompletion {
    const DONE: u8 = 1;
    const FAILED: u8 = 2;

    /// `None` while the peer still holds the buffer; then whether the operation went well so far.
    #[inline]
    pub fn outcome(&self) -> Option<bool> {
        let state: u8 = self.0.load(Acquire);
        (state != 0).then_some(state == Self::DONE)
    }
}

/// A peer's end of a [`LocalCompletion`], if the call is blocking.
#[derive(Clone, Copy)]
pub struct CompletionHandle(*const LocalCompletion);

// SAFETY: a `LocalCompletion` is one atomic.
unsafe impl Send for CompletionHandle {}

impl CompletionHandle {
    pub const ABSENT: Self = Self(std::ptr::null());

    /// # Safety
    /// `completion` lives until it has an outcome.
    #[inline]
    pub unsafe fn waiting_on(completion: &LocalCompletion) -> Self {
        Self(completion)
    }

    #[inline]
    fn is_waiting(self) -> bool {
        !self.0.is_null()
    }

    /// Lets the caller go, once.
    #[inline]
    fn release(&mut self, succeeded: bool) {
        let Self(completion) = std::mem::replace(self, Self::ABSENT);
        if !completion.is_null() {
            // SAFETY: the caller is still waiting, since this is the only store.
            unsafe {
                (*completion)
                    .0
                    .store(if succeeded { LocalCompletion::DONE } else { LocalCompletion::FAILED }, Release)
            };
        }
    }
}

/// A transport. It adds exactly one success or one failure to `counter` for each operation, a
/// success only once the operation is complete at its target.
pub trait Peer {
    /// Never waits. Returns false if operations are piling up, and the caller should let them drain.
    ///
    /// # Safety
    /// The operation's buffers stay valid until `caller` is released or, if it is absent, until the
    /// operation is counted.
    unsafe fn post(
        &self,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        caller: CompletionHandle,
    ) -> bool;
}

//! What a context's fence and quiet need to know of its triggered operations.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::progress::background;

#[derive(Default)]
pub(super) struct TriggerCounts {
    /// An operation has been armed on the context. Until then the other fields are left alone.
    is_used: AtomicBool,
    /// The context's fences and quiets since then.
    fences: AtomicU64,
    /// Operations that were armed on a signal word, and have not been handed to a peer.
    pub watching: AtomicUsize,
    /// Operations that are due, and have not been handed to a peer.
    pub due: AtomicUsize,
    /// Of the operations that have left since a fence was last repeated, the fewest fences that any was armed after.
    pub oldest_unfenced: AtomicU64,
}

impl TriggerCounts {
    /// Counts a new operation, and returns the number of fences before it.
    pub fn arm(&self, is_watching: bool) -> u64 {
        self.is_used.store(true, Relaxed);
        if is_watching {
            self.watching.fetch_add(1, Relaxed);
        }
        self.fences.load(Relaxed)
    }

    /// Begins a fence or quiet: afterwards [`Self::due`] includes every operation that the caller can know to be due.
    /// Returns false if the context has never had one.
    #[inline(always)]
    pub fn begin_fence(&self) -> bool {
        self.is_used.load(Relaxed) && {
            self.fences.fetch_add(1, Relaxed);
            if self.watching.load(Acquire) > 0 {
                background::read_all_words();
            }
            true
        }
    }
}

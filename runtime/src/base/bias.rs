//! Lets one thread, the owner, take a lock with no atomic read-modify-write.
//!
//! The owner enters by setting `is_owner_inside` and then reading `owner`. Another thread clears `owner` and then reads
//! `is_owner_inside`. One of them must see the other's store, which takes a full fence on both sides. The other thread
//! pays for both, by running a fence in every thread of the process.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::base::primitive::{AtomicBool, AtomicU64, fence_all_threads, light_fence, thread_token};

const NOBODY: u64 = 0;

/// It stands beside an ordinary lock, which the callers of [`Self::grant`] and [`Self::revoke`] hold.
#[derive(Default)]
pub struct Bias {
    owner: AtomicU64,
    /// The only thread that may ever be the owner. A former owner may still write `is_owner_inside`, so it has no successor.
    claimant: AtomicU64,
    is_owner_inside: AtomicBool,
}

/// Releases a lock by clearing this flag.
pub struct Hold<'a>(pub &'a AtomicBool);

impl Drop for Hold<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.store(false, Release);
    }
}

impl Bias {
    /// `None` unless the calling thread is the owner, and is not inside already.
    #[inline(always)]
    pub fn try_enter(&self) -> Option<Hold<'_>> {
        let thread = thread_token();
        if self.owner.load(Relaxed) != thread || self.is_owner_inside.load(Relaxed) {
            return None;
        }
        self.is_owner_inside.store(true, Relaxed);
        let hold = Hold(&self.is_owner_inside);
        light_fence();
        (self.owner.load(Acquire) == thread).then_some(hold)
    }

    /// Makes the calling thread the owner, unless another has ever been. It exchanges its hold on the ordinary lock, so that
    /// it cannot enter a second time.
    pub fn grant<'a>(&'a self, hold: Hold<'a>) -> Hold<'a> {
        if [NOBODY, thread_token()].contains(&self.claimant.load(Relaxed)) {
            self.claimant.store(thread_token(), Relaxed);
            self.owner.store(thread_token(), Relaxed);
        }
        self.try_enter().unwrap_or(hold)
    }

    /// Keeps the owner from entering again. The caller has the lock once [`Self::is_owner_inside`] is false.
    #[inline]
    pub fn revoke(&self) -> std::io::Result<()> {
        if self.owner.load(Relaxed) == NOBODY {
            return Ok(());
        }
        self.owner.store(NOBODY, Relaxed);
        fence_all_threads()
    }

    #[inline]
    pub fn is_owner_inside(&self) -> bool {
        self.is_owner_inside.load(Acquire)
    }
}

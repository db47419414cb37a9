//! A lock for what is locked in every operation, such as a worker. Releasing it is a plain store, where a lock that
//! parks its waiters needs a second atomic instruction.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use crate::base::primitive::{AtomicBool, AtomicU64, back_off};

#[derive(Default)]
pub struct SpinLock {
    /// The holder clears it, with release ordering.
    pub(super) is_held: AtomicBool,
    /// Threads that must have the lock. Those that only poll stand back for them.
    pub(super) waiters: AtomicU64,
}

impl SpinLock {
    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        self.waiters.load(Relaxed) == 0 && self.take()
    }

    #[inline(always)]
    pub fn acquire(&self) {
        if !self.try_acquire() {
            self.wait_and_take();
        }
    }

    #[inline(always)]
    fn take(&self) -> bool {
        !self.is_held.load(Relaxed) && self.is_held.compare_exchange(false, true, Acquire, Relaxed).is_ok()
    }

    /// A hold lasts one bounded step, unless its thread has lost the processor.
    #[cold]
    fn wait_and_take(&self) {
        self.waiters.fetch_add(1, Relaxed);
        let mut attempts = 0u32;
        while !self.take() {
            back_off(attempts);
            attempts = attempts.saturating_add(1);
        }
        self.waiters.fetch_sub(1, Relaxed);
    }
}

//! The lock on the engine. It is taken for every operation, so releasing it is a plain store, where
//! a lock that parks its waiters needs a second atomic instruction.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crossbeam_utils::Backoff;
use parking_lot::lock_api::{GuardSend, RawMutex};

pub type EngineLock<T> = parking_lot::lock_api::Mutex<RawEngineLock, T>;
pub type EngineGuard<'a, T> = parking_lot::lock_api::MutexGuard<'a, RawEngineLock, T>;

/// A hold lasts one bounded step, unless its thread has lost the processor.
const YIELDS: u32 = 1000;
const NAP: Duration = Duration::from_micros(100);

pub struct RawEngineLock {
    is_held: AtomicBool,
    /// Threads that must have the lock. Those that only poll stand back for them.
    waiters: AtomicU64,
}

// SAFETY: only the thread whose swap finds `is_held` clear holds the lock, until it clears it.
unsafe impl RawMutex for RawEngineLock {
    const INIT: Self = Self { is_held: AtomicBool::new(false), waiters: AtomicU64::new(0) };
    type GuardMarker = GuardSend;

    #[inline(always)]
    fn try_lock(&self) -> bool {
        self.waiters.load(Relaxed) == 0 && self.take()
    }

    #[inline(always)]
    fn lock(&self) {
        if !self.try_lock() {
            self.wait_and_take();
        }
    }

    #[inline(always)]
    unsafe fn unlock(&self) {
        self.is_held.store(false, Release);
    }
}

impl RawEngineLock {
    #[inline(always)]
    fn take(&self) -> bool {
        !self.is_held.load(Relaxed) && !self.is_held.swap(true, Acquire)
    }

    #[cold]
    fn wait_and_take(&self) {
        self.waiters.fetch_add(1, Relaxed);
        let (backoff, mut attempts) = (Backoff::new(), 0u32);
        while !self.take() {
            attempts = attempts.saturating_add(1);
            if attempts < YIELDS { backoff.snooze() } else { std::thread::sleep(NAP) }
        }
        self.waiters.fetch_sub(1, Relaxed);
    }
}

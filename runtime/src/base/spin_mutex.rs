//! A mutex for short holds on hot paths, built on [`SpinLock`].

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::lock_api::{self, GuardSend, RawMutex};

use super::spin_lock::SpinLock;

pub type SpinMutex<T> = lock_api::Mutex<SpinLock, T>;
pub type SpinGuard<'a, T> = lock_api::MutexGuard<'a, SpinLock, T>;

// SAFETY: only the thread whose compare-exchange finds the lock free holds it, until it releases it.
unsafe impl RawMutex for SpinLock {
    const INIT: Self = Self { is_held: AtomicBool::new(false), waiters: AtomicU64::new(0) };
    type GuardMarker = GuardSend;

    #[inline(always)]
    fn try_lock(&self) -> bool {
        self.try_acquire()
    }

    #[inline(always)]
    fn lock(&self) {
        self.acquire()
    }

    #[inline(always)]
    unsafe fn unlock(&self) {
        self.is_held.store(false, Release)
    }
}

//! A spinning mutex that becomes [biased](super::bias) towards a thread that keeps taking it, as a stream of operations
//! does. Its compare-exchange would otherwise be a fifth of an operation's cost.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;

use super::bias::{Bias, Hold};
use super::spin_lock::SpinLock;
use crate::base::primitive::{AtomicU64, STREAM_LENGTH, back_off, is_fencing_prepared, thread_token};

pub struct StreamMutex<T> {
    bias: Bias,
    lock: SpinLock,
    /// The last thread that took `lock`, and how often it has called [`Self::lock`] since another had it.
    last: AtomicU64,
    streak: AtomicU64,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder of a guard reaches the value, and there is one guard at a time.
unsafe impl<T: Send> Sync for StreamMutex<T> {}

/// It stays on its thread, since a bias belongs to one.
pub struct StreamGuard<'a, T> {
    value: *mut T,
    _hold: Hold<'a>,
    _borrow: PhantomData<&'a mut T>,
}

impl<T> StreamMutex<T> {
    pub fn new(value: T) -> Self {
        let (bias, lock, last, streak) = Default::default();
        Self { bias, lock, last, streak, value: value.into() }
    }

    #[inline(always)]
    pub fn lock(&self) -> StreamGuard<'_, T> {
        self.guard(self.bias.try_enter().unwrap_or_else(|| self.lock_without_bias()))
    }

    #[inline(always)]
    pub fn try_lock(&self) -> Option<StreamGuard<'_, T>> {
        Some(self.guard(self.bias.try_enter().or_else(|| self.try_lock_without_bias())?))
    }

    #[inline(always)]
    fn guard<'a>(&'a self, hold: Hold<'a>) -> StreamGuard<'a, T> {
        StreamGuard { value: self.value.get(), _hold: hold, _borrow: PhantomData }
    }

    #[inline(never)]
    fn lock_without_bias(&self) -> Hold<'_> {
        self.lock.acquire();
        let hold = self.displace_others();
        let mut attempts = 0u32;
        while self.bias.is_owner_inside() {
            back_off(attempts);
            attempts = attempts.saturating_add(1);
        }
        let streak = self.streak.load(Relaxed) + 1;
        self.streak.store(streak, Relaxed);
        if streak == STREAM_LENGTH && is_fencing_prepared() { self.bias.grant(hold) } else { hold }
    }

    #[inline(never)]
    fn try_lock_without_bias(&self) -> Option<Hold<'_>> {
        // The first look spares an owner that is at work its bias.
        let hold = (!self.bias.is_owner_inside() && self.lock.try_acquire()).then(|| self.displace_others());
        hold.filter(|_| !self.bias.is_owner_inside())
    }

    /// For the thread that has just taken `lock`.
    #[inline(always)]
    fn displace_others(&self) -> Hold<'_> {
        if self.last.load(Relaxed) != thread_token() {
            self.last.store(thread_token(), Relaxed);
            self.streak.store(0, Relaxed);
            self.bias.revoke().expect("membarrier worked at start-up, and must stay allowed");
        }
        Hold(&self.lock.is_held)
    }
}

impl<T> Deref for StreamGuard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the guard holds the mutex.
        unsafe { &*self.value }
    }
}

impl<T> DerefMut for StreamGuard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the mutex.
        unsafe { &mut *self.value }
    }
}

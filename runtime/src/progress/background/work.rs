//! Which kinds of background work exist, in one word, so that a wait with none pays one load.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::thread::Thread;

use parking_lot::Mutex;

static PENDING: AtomicU8 = AtomicU8::new(0);
static ADVANCES: AtomicU64 = AtomicU64::new(0);
/// The background thread, which parks when nothing is pending.
static SERVER: Mutex<Option<Thread>> = Mutex::new(None);

/// Each kind is marked and unmarked under the lock of the collection that holds it.
#[derive(Clone, Copy)]
pub(super) enum Work {
    Tasks = 1,
    Operations = 2,
    Wakers = 4,
    SignalWords = 8,
}

impl Work {
    #[inline(always)]
    pub fn is_pending(self) -> bool {
        PENDING.load(Acquire) & self as u8 != 0
    }

    pub fn mark(self) {
        if !self.is_pending() && PENDING.fetch_or(self as u8, Release) == 0 {
            SERVER.lock().as_ref().inspect(|thread| thread.unpark());
        }
    }

    pub fn unmark(self) {
        PENDING.fetch_and(!(self as u8), Release);
    }
}

#[inline(always)]
pub(crate) fn is_idle() -> bool {
    PENDING.load(Relaxed) == 0
}

pub(super) fn set_server(thread: Option<Thread>) {
    *SERVER.lock() = thread;
}

pub(super) fn note_advance() {
    ADVANCES.fetch_add(1, Relaxed);
}

/// A number that changes whenever background work advances.
pub(crate) fn advances() -> u64 {
    ADVANCES.load(Relaxed)
}

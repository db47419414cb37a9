//! Which kinds of background work exist, in one word, so that a wait with none pays one load.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use super::sleeper::Sleeper;
use crate::job;

static PENDING: AtomicU8 = AtomicU8::new(0);
static ADVANCES: AtomicU64 = AtomicU64::new(0);
static PROGRESS_THREAD: Sleeper = Sleeper(AtomicBool::new(false));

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
        if !self.is_pending() && PENDING.fetch_or(self as u8, Release) == 0 && PROGRESS_THREAD.must_be_woken()
        {
            job::try_current().inspect(|job| job.doorbell.ring());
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

/// Says whether there is no work. If so, new work rings the progress thread's doorbell until [`unpark`].
pub(crate) fn park() -> bool {
    is_idle() && {
        PROGRESS_THREAD.announce_sleep();
        is_idle()
    }
}

pub(crate) fn unpark() {
    PROGRESS_THREAD.wake_up();
}

pub(super) fn note_advance() {
    // An increment that a race loses still leaves the number changed.
    ADVANCES.store(advances() + 1, Relaxed);
}

/// A number that changes whenever background work advances.
pub(crate) fn advances() -> u64 {
    ADVANCES.load(Relaxed)
}

//! Lets one thread at a time fork or move the globals. It is a plain ticket lock, so that a forked child can reset
//! it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use rustix::thread::futex::{self, Flags};

static NEXT: AtomicU32 = AtomicU32::new(0);
static SERVING: AtomicU32 = AtomicU32::new(0);

pub(super) fn lock() {
    let ticket = NEXT.fetch_add(1, Relaxed);
    while let Some(serving) = Some(SERVING.load(Acquire)).filter(|&serving| serving != ticket) {
        let _ = futex::wait(&SERVING, Flags::PRIVATE, serving, None);
    }
}

pub(super) fn unlock() {
    SERVING.fetch_add(1, Release);
    let _ = futex::wake(&SERVING, Flags::PRIVATE, i32::MAX as u32);
}

/// Unlocks in a forked child, in which the threads that were waiting do not exist.
pub(super) fn reset() {
    SERVING.store(NEXT.load(Relaxed), Relaxed);
}

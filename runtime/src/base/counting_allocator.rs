//! The allocator of the unit tests, which can tell how much memory a thread holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static USAGE: Cell<Option<Usage>> = const { Cell::new(None) };
}

/// Bytes, counted as glibc takes them: with a word before each block, and rounded up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub held: isize,
    pub peak: isize,
}

/// Runs `work`, and says what it has left allocated on this thread and the most that it had.
pub(crate) fn measure<R>(work: impl FnOnce() -> R) -> (R, Usage) {
    USAGE.set(Some(Usage::default()));
    (work(), USAGE.take().unwrap_or_default())
}

/// What the running measurement has seen so far.
pub(crate) fn usage() -> Usage {
    USAGE.get().unwrap_or_default()
}

/// Runs a part of the simulation that stands for other machines. It must free nothing that has been counted.
pub(crate) fn uncounted<R>(work: impl FnOnce() -> R) -> R {
    let _restore = scopeguard::guard(USAGE.take(), |usage| USAGE.set(usage));
    work()
}

fn count(bytes: usize, sign: isize) {
    if let Some(Usage { held, peak }) = USAGE.get() {
        let held = held + sign * (bytes + 8).next_multiple_of(16).max(32) as isize;
        USAGE.set(Some(Usage { held, peak: peak.max(held) }));
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        count(bytes, 1);
        count(layout.size(), -1);
        // SAFETY: the caller's promise.
        unsafe { System.realloc(block, layout, bytes) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), -1);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

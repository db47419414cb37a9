//! Distributed locks.

use tally::raw::error::Routine;
use tally::raw::lock;

pub unsafe fn set(routine: Routine, word: *mut i64) {
    // SAFETY: the caller's promise.
    unsafe { lock::set(routine, word.cast()) }
}

pub unsafe fn clear(routine: Routine, word: *mut i64) {
    // SAFETY: the caller's promise.
    unsafe { lock::clear(routine, word.cast()) }
}

/// 0 if the lock was acquired.
pub unsafe fn test(routine: Routine, word: *mut i64) -> i32 {
    // SAFETY: the caller's promise.
    (!unsafe { lock::test(routine, word.cast()) }).into()
}

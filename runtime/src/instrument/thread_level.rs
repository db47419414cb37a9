//! Holds a program in checking mode to the thread level that it asked for.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use crate::base::error::Routine;
use crate::fatal::fatal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadLevel {
    Single,
    Funneled,
    Serialized,
    Multiple,
}

/// The level that the program was given, and the thread that initialized.
static PROMISE: Mutex<Option<(ThreadLevel, ThreadId)>> = Mutex::new(None);
static IS_IN_LIBRARY: AtomicBool = AtomicBool::new(false);

/// Sets the level to enforce, unless an earlier init asked for a higher one. Finalize passes `None`.
pub(crate) fn promise_threads(level: Option<ThreadLevel>) {
    let mut promise = PROMISE.lock();
    *promise = level.map(|level| {
        promise.map_or((level, thread::current().id()), |(old, thread)| (old.max(level), thread))
    });
}

pub(crate) fn promised_level() -> Option<ThreadLevel> {
    PROMISE.lock().map(|(level, _)| level)
}

/// Proof that the thread level allows this thread to be in the library now.
pub(super) struct ThreadPermit {
    is_exclusive: bool,
}

impl ThreadPermit {
    pub fn take(routine: Routine) -> Self {
        const REMEDY: &str = "ask shmem_init_thread for SHMEM_THREAD_MULTIPLE";
        let promise = *PROMISE.lock();
        let Some((level, initializer)) = promise else { return Self { is_exclusive: false } };
        if level <= ThreadLevel::Funneled && thread::current().id() != initializer {
            fatal(
                routine,
                format_args!("called from a second thread, but the thread level is {level:?}; {REMEDY}"),
            );
        }
        if level == ThreadLevel::Serialized && IS_IN_LIBRARY.swap(true, Acquire) {
            fatal(
                routine,
                format_args!("called by two threads at once, but the thread level is {level:?}; {REMEDY}"),
            );
        }
        Self { is_exclusive: level == ThreadLevel::Serialized }
    }
}

impl Drop for ThreadPermit {
    fn drop(&mut self) {
        if self.is_exclusive {
            IS_IN_LIBRARY.store(false, Release);
        }
    }
}

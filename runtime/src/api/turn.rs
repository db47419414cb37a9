//! Letting one thread of a PE at a time into a lock or into a team's collectives.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::base::error::Routine;
use crate::progress::wait;

/// A mutex whose waiters drive the runtime and show up in hang reports.
#[derive(Default)]
pub struct ProgressMutex(AtomicBool);

/// Holds a [`ProgressMutex`].
pub struct TurnGuard<'a>(&'a ProgressMutex);

impl ProgressMutex {
    #[inline]
    pub fn try_enter(&self) -> Option<TurnGuard<'_>> {
        (!self.0.swap(true, Ordering::Acquire)).then(|| TurnGuard(self))
    }

    #[inline]
    pub fn enter(&self, routine: Routine, waiting: &'static str) -> TurnGuard<'_> {
        self.try_enter().unwrap_or_else(|| self.queue(routine, waiting))
    }

    #[cold]
    fn queue(&self, routine: Routine, waiting: &'static str) -> TurnGuard<'_> {
        wait::until(routine, || waiting.to_owned(), || !self.0.swap(true, Ordering::Acquire));
        TurnGuard(self)
    }
}

impl Drop for TurnGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.0.store(false, Ordering::Release);
    }
}

/// Serialises a team's collectives, and keeps a digest of them.
///
/// Comparing arguments in every collective would double the cost of a small one. The digest costs no
/// message, and shows at the next agreement whether the PEs have kept in step.
#[derive(Default)]
pub struct Turns {
    mutex: ProgressMutex,
    digest: AtomicU64,
}

impl Turns {
    /// Waits for this PE's other threads, and records a collective with these arguments.
    #[inline]
    pub fn take(&self, routine: Routine, arguments: &[u64]) -> TurnGuard<'_> {
        /// The multiplier of Fibonacci hashing.
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let guard: TurnGuard =
            self.mutex.enter(routine, "for another thread to leave this team's collective");
        let mix =
            |digest: u64, word: u64| (digest.rotate_left(23) ^ word).wrapping_add(1).wrapping_mul(GOLDEN);
        let name: u64 = routine.bytes().map(u64::from).fold(0, mix);
        self.digest.store(arguments.iter().copied().fold(mix(self.digest(), name), mix), Ordering::Relaxed);
        guard
    }

    #[inline]
    pub fn digest(&self) -> u64 {
        self.digest.load(Ordering::Relaxed)
    }
}

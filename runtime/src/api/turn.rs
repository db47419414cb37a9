//! Locks that let one thread of a PE at a time into a [`Lock`](crate::Lock) or into a team's collectives.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use crate::base::bias::{Bias, Hold};
use crate::base::error::Routine;
use crate::base::primitive::can_fence_all_threads;
use crate::fatal::fatal;
use crate::progress::{mailbox_hook, wait};

/// A mutex whose waiters drive progress and appear in hang reports.
#[derive(Default)]
pub struct ProgressMutex(AtomicBool);

impl ProgressMutex {
    #[inline]
    pub fn try_enter(&self) -> Option<Hold<'_>> {
        (!self.0.swap(true, Acquire)).then(|| Hold(&self.0))
    }

    /// `waiting` tells a hang report what the thread waits for.
    #[inline]
    pub fn enter(&self, routine: Routine, waiting: &'static str) -> Hold<'_> {
        self.try_enter().unwrap_or_else(|| self.queue(routine, waiting))
    }

    #[cold]
    fn queue(&self, routine: Routine, waiting: &'static str) -> Hold<'_> {
        wait::until(routine, || waiting.to_owned(), || !self.0.swap(true, Acquire));
        Hold(&self.0)
    }
}

/// A [`ProgressMutex`] that is biased towards its first user, until a second thread asks for it.
#[derive(Default)]
pub struct BiasedMutex {
    bias: Bias,
    /// It changes only while `mutex` is held.
    has_been_used: AtomicBool,
    mutex: ProgressMutex,
}

impl BiasedMutex {
    /// `waiting` tells a hang report what the thread waits for.
    #[inline(always)]
    pub fn enter(&self, routine: Routine, waiting: &'static str) -> Hold<'_> {
        self.bias.try_enter().unwrap_or_else(|| self.enter_slowly(routine, waiting))
    }

    #[cold]
    #[inline(never)]
    fn enter_slowly(&self, routine: Routine, waiting: &'static str) -> Hold<'_> {
        // The handler's own thread may hold the turn, for the finish in which the handler runs.
        mailbox_hook::forbid_in_handler(routine);
        let hold = self.mutex.enter(routine, waiting);
        if !self.has_been_used.load(Relaxed) {
            self.has_been_used.store(true, Relaxed);
            return if can_fence_all_threads() { self.bias.grant(hold) } else { hold };
        }
        if let Err(cause) = self.bias.revoke() {
            let remedy = "allow that system call, or give each thread its own team";
            fatal(
                routine,
                format_args!("a second thread uses this team, and membarrier failed: {cause}; {remedy}"),
            );
        }
        if self.bias.is_owner_inside() {
            wait::until(routine, || waiting.to_owned(), || !self.bias.is_owner_inside());
        }
        hold
    }
}

//! Locks that let one thread of a PE at a time into a [`Lock`](crate::Lock) or into a team's collectives.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence};

use rustix::thread::{MembarrierCommand, membarrier, membarrier_query};

use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::progress::{mailbox_hook, wait};

/// A mutex whose waiters drive progress and appear in hang reports.
#[derive(Default)]
pub struct ProgressMutex(AtomicBool);

/// Holds a [`ProgressMutex`] or a [`BiasedMutex`], and releases it by clearing this flag.
pub struct TurnGuard<'a>(&'a AtomicBool);

impl ProgressMutex {
    #[inline]
    pub fn try_enter(&self) -> Option<TurnGuard<'_>> {
        (!self.0.swap(true, Acquire)).then(|| TurnGuard(&self.0))
    }

    /// `waiting` tells a hang report what the thread waits for.
    #[inline]
    pub fn enter(&self, routine: Routine, waiting: &'static str) -> TurnGuard<'_> {
        self.try_enter().unwrap_or_else(|| self.queue(routine, waiting))
    }

    #[cold]
    fn queue(&self, routine: Routine, waiting: &'static str) -> TurnGuard<'_> {
        wait::until(routine, || waiting.to_owned(), || !self.0.swap(true, Acquire));
        TurnGuard(&self.0)
    }
}

impl Drop for TurnGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Release);
    }
}

/// A [`ProgressMutex`] that costs its first user no atomic read-modify-write, until a second thread asks for it.
///
/// The first thread becomes the owner. It enters by setting `is_owner_inside` and then reading `owner`. A second thread
/// clears `owner` and then reads `is_owner_inside`. One of them must see the other's store, which takes a full fence on
/// both sides. The second thread pays for both with `membarrier`, which runs a fence in every thread of the process.
/// From then on all threads use `mutex`.
#[derive(Default)]
pub struct BiasedMutex {
    /// [`UNCLAIMED`], the owner's [`thread_token`], or [`REVOKED`]. It changes only while `mutex` is held.
    owner: AtomicUsize,
    /// Only the owner writes it.
    is_owner_inside: AtomicBool,
    mutex: ProgressMutex,
}

const UNCLAIMED: usize = 0;
const REVOKED: usize = usize::MAX;

/// A number that no other live thread has. A thread that inherits it from a finished one also inherits its ownership.
#[inline(always)]
fn thread_token() -> usize {
    thread_local!(static TOKEN: u8 = const { 0 });
    TOKEN.with(|token| std::ptr::from_ref(token).addr())
}

impl BiasedMutex {
    /// `waiting` tells a hang report what the thread waits for.
    #[inline(always)]
    pub fn enter(&self, routine: Routine, waiting: &'static str) -> TurnGuard<'_> {
        let token = thread_token();
        // The owner can be inside already, if a waker that runs during its wait calls back into the team.
        if self.owner.load(Relaxed) == token && !self.is_owner_inside.load(Relaxed) {
            self.is_owner_inside.store(true, Relaxed);
            let guard = TurnGuard(&self.is_owner_inside);
            compiler_fence(SeqCst);
            if self.owner.load(Acquire) == token {
                return guard;
            }
        }
        self.enter_slowly(routine, waiting)
    }

    #[cold]
    #[inline(never)]
    fn enter_slowly(&self, routine: Routine, waiting: &'static str) -> TurnGuard<'_> {
        // The handler's own thread may hold the turn, for the finish in which the handler runs.
        mailbox_hook::forbid_in_handler(routine);
        let guard = self.mutex.enter(routine, waiting);
        match self.owner.load(Relaxed) {
            REVOKED => {}
            UNCLAIMED if membarrier_query().contains_command(MembarrierCommand::PrivateExpedited) => {
                self.owner.store(thread_token(), Relaxed);
                self.is_owner_inside.store(true, Relaxed);
                return TurnGuard(&self.is_owner_inside);
            }
            // A sandbox forbids `membarrier`, so a bias could never be revoked.
            UNCLAIMED => self.owner.store(REVOKED, Relaxed),
            _ => {
                self.owner.store(REVOKED, SeqCst);
                fence_all_threads(routine);
                wait::until(routine, || waiting.to_owned(), || !self.is_owner_inside.load(Acquire));
            }
        }
        guard
    }
}

fn fence_all_threads(routine: Routine) {
    // The first registration takes milliseconds, so only programs that need the fence pay for it.
    let fenced = membarrier(MembarrierCommand::RegisterPrivateExpedited)
        .and_then(|()| membarrier(MembarrierCommand::PrivateExpedited));
    if let Err(cause) = fenced {
        let remedy = "allow that system call, or give each thread its own team";
        fatal(
            routine,
            format_args!("a second thread uses this team, and membarrier failed: {cause}; {remedy}"),
        );
    }
}

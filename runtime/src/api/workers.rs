//! One private context for each thread of a rayon pool.

use std::sync::OnceLock;
use std::thread::{self, ThreadId};

use super::mode::Private;
use super::{Context, Team};

/// The contexts of [`Team::with_workers`].
pub struct Workers<'a> {
    team: &'a Team<'a>,
    /// Indexed by rayon's thread index. A thread of another pool can have the same index, so each entry records the
    /// thread that created it, and only that thread gets it.
    own: Vec<OnceLock<(ThreadId, Context<'a, Private>)>>,
    /// The team's context, for threads outside the pool.
    fallback: Context<'a, Private>,
}

// SAFETY: a private context is lent only to the thread that opened it, or used after all loans have ended;
// the fallback is a shared context.
unsafe impl Sync for Workers<'_> {}

thread_local! {
    /// A cached id, because `thread::current` updates a reference count.
    static THIS_THREAD: ThreadId = thread::current().id();
}

impl<'a> Workers<'a> {
    /// The calling thread's context. A thread outside the pool gets the team's. It cannot be lent to another thread.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let hits = world.alloc_atomic::<u32>(1).unwrap();
    /// world.with_workers(|workers| {
    ///     tally::rayon::broadcast(|_| workers.context().add(&hits[0], 1, 0));
    /// });
    /// assert_eq!(hits[0].get() as usize, tally::rayon::current_num_threads());
    /// ```
    #[inline]
    pub fn context(&self) -> &Context<'a, Private> {
        let this_thread = THIS_THREAD.with(|id| *id);
        let entry = rayon::current_thread_index().and_then(|index| self.own.get(index));
        match entry.map(|entry| entry.get_or_init(|| (this_thread, self.team.private_context()))) {
            Some((owner, context)) if *owner == this_thread => context,
            _ => &self.fallback,
        }
    }
}

impl Team<'_> {
    /// Runs `body`, in which each thread of the current rayon pool has a private context, then completes
    /// the operations of all of them. Not collective.
    ///
    /// ```
    /// use tally::rayon::prelude::*;
    /// # let world = tally::init().unwrap();
    /// let bins = world.alloc_atomic::<u64>(10).unwrap();
    /// world.with_workers(|workers| {
    ///     (0..1000).into_par_iter().for_each(|key: usize| workers.context().add(&bins[key % 10], 1, 0));
    /// });
    /// assert_eq!(bins[3].get(), 100);
    /// ```
    pub fn with_workers<R>(&self, body: impl FnOnce(&Workers) -> R) -> R {
        let own = (0..rayon::current_num_threads()).map(|_| OnceLock::new()).collect();
        let result = body(&Workers { team: self, own, fallback: self.borrowed() });
        self.quiet();
        result
    }
}

//! Fence and quiet, across every peer.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::fence;

use super::{Context, ContextCounters, State};
use crate::base::error::Routine;
use crate::{instrument, job};

impl Context {
    /// For each PE, what was issued before is delivered before what is issued after.
    #[inline(always)]
    pub fn fence(&self, routine: Routine) {
        fence(Release);
        if self.is_tracked.load(Relaxed) {
            self.fence_peers(routine);
        }
    }

    #[inline(never)]
    fn fence_peers(&self, routine: Routine) {
        let state: &State = self.state(routine);
        let _usage = state.begin_use(routine);
        let (account, job) = (&state.account, job::current(routine));
        if account.triggers.begin_fence() {
            account.await_triggers(routine, 0);
            fence(Release);
        }
        if job.has_split_paths() {
            account.settle(routine);
        } else if !account.is_settled() {
            job.nets().for_each(|net| net.fence(state.feed_into(job, net)));
        }
    }

    /// Everything issued before is complete, and visible to every PE.
    #[inline(always)]
    pub fn quiet(&self, routine: Routine) {
        if self.is_tracked.load(Relaxed) {
            return self.quiet_peers(routine);
        }
        fence(SeqCst);
    }

    #[inline(never)]
    fn quiet_peers(&self, routine: Routine) {
        let _usage = self.state(routine).begin_use(routine);
        settle(routine, &self.state(routine).account);
        fence(SeqCst);
    }

    /// Whether a quiet would have nothing to wait for.
    #[inline]
    pub fn is_quiet(&self) -> bool {
        self.try_state().is_none_or(|state| state.account.is_settled())
    }

    /// How many operations have failed so far.
    #[inline]
    pub(crate) fn failures(&self) -> u64 {
        self.totals()[2]
    }

    /// The operations that outlived their calls: issued, completed and failed.
    pub fn totals(&self) -> [u64; 3] {
        self.state("a context").account.totals()
    }
}

pub(super) fn settle(routine: Routine, account: &Arc<ContextCounters>) {
    account.triggers.begin_fence();
    // Checked first: once the puts are complete, their sources may change at another PE's word.
    if instrument::is_checking() {
        std::mem::take(&mut *account.loans.lock()).verify(routine);
    }
    if !account.is_settled() {
        account.settle(routine);
    }
}

/// Quiets every context of this PE, from any thread.
pub fn quiet_all(routine: Routine) {
    ContextCounters::all().iter().for_each(|account| settle(routine, account));
    fence(SeqCst);
}

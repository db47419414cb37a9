//! What every blocking collective does first: report its events, count itself and, in checking mode, compare its
//! arguments with the other members'.

use std::sync::atomic::Ordering;

use super::agreement::{CallSummary, compare};
use super::messenger::{BlockingMessenger, run};
use super::{Reduction, Team};
use crate::base::error::{Result, Routine};
use crate::fatal::fatal;
use crate::instrument::{self, CollectiveId, SyncObject};
use crate::progress::mailbox_hook;

/// A blocking collective in progress. A team has at most one at a time on each PE.
pub(crate) struct ActiveCollective<'a> {
    team: &'a Team,
    pub messenger: BlockingMessenger<'a>,
    _observed: instrument::CallGuard,
}

impl<'a> ActiveCollective<'a> {
    /// Starts a collective; `call` is evaluated only in checking mode.
    #[inline(always)]
    pub fn begin(routine: Routine, team: &'a Team, call: impl FnOnce() -> CallSummary) -> Self {
        Self::begin_comparing(routine, team, false, || Some(call()))
    }

    /// Starts a collective in which every member waits for every other.
    #[inline(always)]
    pub(super) fn begin_barrier(routine: Routine, team: &'a Team) -> Self {
        Self::begin_comparing(routine, team, true, || Some(CallSummary::new([])))
    }

    #[inline(always)]
    fn begin_comparing(
        routine: Routine,
        team: &'a Team,
        is_barrier: bool,
        call: impl FnOnce() -> Option<CallSummary>,
    ) -> Self {
        mailbox_hook::forbid_in_handler(routine);
        let _observed = instrument::enter_with(routine, move |call| {
            let collective = SyncObject::Collective(team.next_collective(true, is_barrier));
            call.release(collective);
            call.acquire_at_end(collective);
        });
        team.state.count_call();
        if team.is_guarded() {
            Self::check(routine, team, call());
        }
        Self { team, messenger: team.messenger(routine), _observed }
    }

    #[cold]
    #[inline(never)]
    fn check(routine: Routine, team: &Team, call: Option<CallSummary>) {
        team.require_live(routine);
        if team.busy.swap(true, Ordering::Acquire) {
            fatal(
                routine,
                "another thread of this PE is in a collective on the same team; give each thread its own team",
            );
        }
        // The call has been counted already.
        team.publish(CollectiveId { number: team.state.calls(), ..team.next_collective(true, false) });
        if let Some(call) = call {
            Self::require_agreement(routine, team, &call);
        }
    }

    #[cold]
    #[inline(never)]
    fn require_agreement(routine: Routine, team: &Team, call: &CallSummary) {
        run(call.require_agreement(routine, &team.state, &team.messenger(routine), team.job.pe));
    }

    /// In checking mode, compares arguments that matter only part of the way through the collective.
    #[inline]
    pub fn check_more(&self, call: impl FnOnce() -> CallSummary) {
        if self.team.is_guarded() {
            Self::require_agreement(self.messenger.routine, self.team, &call());
        }
    }

    /// Reduces a value that need not be symmetric. It must consist of the reduction's elements, and any bytes must be
    /// valid for it.
    pub unsafe fn reduce_value<T: Copy>(&self, value: T, reduction: Reduction) -> T {
        // SAFETY: the caller's promise.
        run(unsafe { self.team.state.reduce_value(&self.messenger, value, &reduction) })
    }

    /// The smallest of the members' values.
    pub fn minimum(&self, value: usize) -> usize {
        // SAFETY: a number and its own reduction.
        unsafe { self.reduce_value(value, Reduction::min::<usize>()) }
    }
}

impl Drop for ActiveCollective<'_> {
    #[inline]
    fn drop(&mut self) {
        self.team.busy.store(false, Ordering::Release);
    }
}

/// Syncs the team, and tells every member whether all passed the same routine and labelled values.
///
/// If a member is in some other collective, this fails or hangs, but never succeeds.
pub fn agree(routine: Routine, team: &Team, values: &[(&'static str, u64)]) -> Result<()> {
    let active = ActiveCollective::begin_comparing(routine, team, true, || None);
    run(compare(routine, values, &team.state, &active.messenger, team.job.pe))
}

/// Like [`agree`], with the caller's messenger. It is for start-up, when no other thread knows of the team.
pub(crate) fn agree_through(
    messenger: &BlockingMessenger,
    team: &Team,
    values: &[(&'static str, u64)],
) -> Result<()> {
    team.state.count_call();
    run(compare("start-up", values, &team.state, messenger, team.job.pe))
}

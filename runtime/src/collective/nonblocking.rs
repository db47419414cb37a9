//! Collectives that advance in the background and complete on a counter.
//!
//! A team runs them one after another, with a [`TeamState`] of their own, so blocking collectives may run meanwhile.

use super::agreement::CallSummary;
use super::algorithms::TeamState;
use super::arguments::Arguments;
use super::messenger::JobMessenger;
use super::{Reduction, RootDest, Team};
use crate::base::error::Routine;
use crate::instrument::{self, ProgramEvent, SyncObject};
use crate::peer::counter::Counter;
use crate::progress::mailbox_hook;

fn start(
    routine: Routine,
    team: &Team,
    done: &Counter,
    is_barrier: bool,
    call: impl FnOnce() -> CallSummary,
    collective: impl AsyncFnOnce(&TeamState, &JobMessenger<false>) + 'static,
) {
    start_fallible(routine, team, done, is_barrier, call, async move |state, messenger| {
        collective(state, messenger).await;
        true
    })
}

/// `collective` says whether it has succeeded. If not, `done` counts an error.
pub(super) fn start_fallible(
    routine: Routine,
    team: &Team,
    done: &Counter,
    is_barrier: bool,
    call: impl FnOnce() -> CallSummary,
    collective: impl AsyncFnOnce(&TeamState, &JobMessenger<false>) -> bool + 'static,
) {
    let id = team.next_collective(false, is_barrier);
    let _observed = instrument::enter_with(routine, move |call| {
        call.release(SyncObject::Collective(id));
        call.emit(ProgramEvent::Started { collective: id, counter: SyncObject::of_counter(done) });
    });
    mailbox_hook::forbid_in_handler(routine);
    team.require_live(routine);
    team.publish(id);
    let call = team.is_guarded().then(call);
    let (job, resources, queue) = (team.job, team.resources.clone(), team.queue(routine).clone());
    let future = async move {
        let (table, bulk_pool) = (&resources.table, &resources.bulk_pool);
        let messenger = JobMessenger { routine, job, table, bulk_pool, advanced: Some(&queue.advanced) };
        queue.state.count_call();
        if let Some(call) = call {
            call.require_agreement(routine, &queue.state, &messenger, job.pe).await;
        }
        collective(&queue.state, &messenger).await
    };
    team.queue(routine).push(routine, id, future, done);
}

/// Adds 1 to `done` once every member has started this sync.
pub fn sync_nb(routine: Routine, team: &Team, done: &Counter) {
    start(
        routine,
        team,
        done,
        true,
        || CallSummary::new([]),
        async |state, messenger| state.sync(messenger).await,
    );
}

/// [`sync_nb`], in which this member arrives only once `arrived` has risen.
pub(crate) fn sync_nb_after(routine: Routine, team: &Team, arrived: Counter, done: &Counter) {
    start(
        routine,
        team,
        done,
        true,
        || CallSummary::new([]),
        async move |state, messenger| {
            messenger.pending_until(|| arrived.read() > 0).await;
            state.sync(messenger).await
        },
    );
}

/// Starts a [`broadcast`](super::broadcast) that also fills the root's `dest`.
///
/// # Safety
/// As for the blocking form, until 1 has been added to `done`.
pub unsafe fn broadcast_nb(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    root: i32,
    done: &Counter,
) {
    let arguments = Arguments::non_blocking(routine, team, dest, source);
    let (buffers, root) = (arguments.buffers, arguments.check_broadcast(bytes, root, RootDest::Written));
    let call = || arguments.call(bytes, [("bytes", bytes), ("root", root)]);
    start(routine, team, done, false, call, async move |state, messenger| {
        if bytes > 0 {
            // SAFETY: the caller's promise.
            unsafe { state.broadcast(messenger, buffers, bytes, root, RootDest::Written).await }
        }
    });
}

/// Starts a [`reduce`](super::reduce).
///
/// # Safety
/// As for the blocking form, until 1 has been added to `done`.
pub unsafe fn reduce_nb(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    count: usize,
    reduction: Reduction,
    done: &Counter,
) {
    let arguments = Arguments::non_blocking(routine, team, dest, source);
    let (buffers, bytes) = (arguments.buffers, arguments.check_reduction(count, &reduction));
    start(
        routine,
        team,
        done,
        false,
        || arguments.reduction_call(count, &reduction),
        async move |state, messenger| {
            if bytes > 0 {
                // SAFETY: the caller's promise.
                unsafe { state.reduce(messenger, buffers, bytes, &reduction).await }
            }
        },
    );
}

/// Starts an [`alltoall`](super::alltoall).
///
/// # Safety
/// As for the blocking form, until 1 has been added to `done`.
pub unsafe fn alltoall_nb(
    routine: Routine,
    team: &Team,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    done: &Counter,
) {
    let arguments = Arguments::non_blocking(routine, team, dest, source);
    arguments.check_alltoall(bytes);
    let buffers = arguments.buffers;
    start(
        routine,
        team,
        done,
        false,
        || arguments.call(bytes, [("bytes", bytes)]),
        async move |state, messenger| {
            if bytes > 0 {
                // SAFETY: the caller's promise.
                unsafe { state.alltoall(messenger, buffers, bytes).await }
            }
        },
    );
}

//! Collectives that advance in the background and complete on a counter.
//!
//! They run one after another on a lane of their own, so blocking collectives may come between them.

use super::agreement::Call;
use super::arguments::Arguments;
use super::link::JobMessenger;
use super::schedule::TeamState;
use super::{Reduction, RootDest, Team};
use crate::base::error::Routine;
use crate::instrument;
use crate::peer::counter::Counter;

fn start(
    routine: Routine,
    team: &Team,
    done: &Counter,
    call: impl FnOnce() -> Call,
    collective: impl AsyncFnOnce(&TeamState, &JobMessenger<false>) + 'static,
) {
    let _observed = instrument::enter(routine);
    team.insist_live(routine);
    let call: Option<Call> = team.is_guarded().then(call);
    let (job, common, queue) = (team.job, team.common.clone(), team.queue(routine).clone());
    let future = async move {
        let (table, bulk_pool) = (&common.table, &common.bulk_pool);
        let link = JobMessenger { routine, job, table, bulk_pool, advanced: Some(&queue.advanced) };
        queue.lane.count_call();
        if let Some(call) = call {
            call.insist(routine, &queue.lane, &link, job.pe).await;
        }
        collective(&queue.lane, &link).await;
    };
    team.queue(routine).push(routine, future, done);
}

/// Adds 1 to `done` once every member has started this sync.
pub fn sync_nb(routine: Routine, team: &Team, done: &Counter) {
    start(routine, team, done, || Call::new([]), async |lane, link| lane.sync(link).await);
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
    let arguments = Arguments::new(routine, team, dest, source);
    let (buffers, root) = (arguments.buffers, arguments.check_broadcast(bytes, root));
    let call = || arguments.call(bytes, [("bytes", bytes), ("root", root)]);
    start(routine, team, done, call, async move |lane, link| {
        if bytes > 0 {
            // SAFETY: the caller's promise.
            unsafe { lane.broadcast(link, buffers, bytes, root, RootDest::Written).await }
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
    let arguments = Arguments::new(routine, team, dest, source);
    let (buffers, bytes) = (arguments.buffers, arguments.check_reduction(count, &reduction));
    start(
        routine,
        team,
        done,
        || arguments.reduction_call(count, &reduction),
        async move |lane, link| {
            if bytes > 0 {
                // SAFETY: the caller's promise.
                unsafe { lane.reduce(link, buffers, bytes, &reduction).await }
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
    let arguments = Arguments::new(routine, team, dest, source);
    arguments.check_alltoall(bytes);
    let buffers = arguments.buffers;
    start(
        routine,
        team,
        done,
        || arguments.call(bytes, [("bytes", bytes)]),
        async move |lane, link| {
            if bytes > 0 {
                // SAFETY: the caller's promise.
                unsafe { lane.alltoall(link, buffers, bytes).await }
            }
        },
    );
}

//! Collectives that advance in the background and complete on a counter.
//!
//! They run one after another on a lane of their own, so blocking collectives may come between them.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{self, Waker};

use super::agreement::Call;
use super::arguments::Arguments;
use super::link::JobLink;
use super::schedule::Lane;
use super::{Reduction, RootDest};
use crate::background::{self, Step, Task};
use crate::counter::Counter;
use crate::error::Routine;
use crate::team::Team;
use crate::{observe, wait};

/// A team's non-blocking collectives, in the order in which they were started.
pub(crate) struct Queue {
    lane: Lane,
    advanced: Cell<bool>,
    started: AtomicU64,
    finished: AtomicU64,
}

// SAFETY: only the task whose ticket equals `finished` uses the lane and `advanced`.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

impl Queue {
    pub fn new(lane: Lane) -> Self {
        Self { lane, advanced: Cell::new(false), started: AtomicU64::new(0), finished: AtomicU64::new(0) }
    }

    /// Waits for every collective that has been started, after which the lane is the caller's.
    pub fn drain(&self, routine: Routine) -> &Lane {
        let started: u64 = self.started.load(Ordering::Relaxed);
        let describe = || "for the team's non-blocking collectives".to_owned();
        wait::until(routine, describe, || self.finished.load(Ordering::Acquire) == started);
        &self.lane
    }
}

struct Queued {
    future: Pin<Box<dyn Future<Output = ()>>>,
    queue: Arc<Queue>,
    ticket: u64,
    done: Counter,
}

// SAFETY: the future holds only addresses of buffers that the caller has lent, and the queue.
unsafe impl Send for Queued {}

impl Task for Queued {
    fn poll(&mut self) -> Step {
        if self.queue.finished.load(Ordering::Acquire) != self.ticket {
            return Step::Idle;
        }
        if self.future.as_mut().poll(&mut task::Context::from_waker(Waker::noop())).is_pending() {
            return if self.queue.advanced.take() { Step::Advanced } else { Step::Idle };
        }
        self.queue.finished.store(self.ticket + 1, Ordering::Release);
        self.done.add(1);
        Step::Done
    }
}

fn start(
    routine: Routine,
    team: &Team,
    done: &Counter,
    call: impl FnOnce() -> Call,
    collective: impl AsyncFnOnce(&Lane, &JobLink<false>) + 'static,
) {
    let _observed = observe::enter(routine);
    team.insist_live(routine);
    let call: Option<Call> = team.is_guarded().then(call);
    let (job, common, queue) = (team.job, team.common.clone(), team.queue(routine).clone());
    let future = async move {
        let (table, bulk_pool) = (&common.table, &common.bulk_pool);
        let link = JobLink { routine, job, table, bulk_pool, advanced: Some(&queue.advanced) };
        queue.lane.count_call();
        if let Some(call) = call {
            call.insist(routine, &queue.lane, &link, job.pe).await;
        }
        collective(&queue.lane, &link).await;
    };
    let queue: Arc<Queue> = team.queue(routine).clone();
    let ticket: u64 = queue.started.fetch_add(1, Ordering::Relaxed);
    background::spawn(Box::new(Queued { future: Box::pin(future), queue, ticket, done: done.clone() }));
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

//! A team's non-blocking collectives, in the order in which they were started.

use std::cell::Cell;
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{self, Poll, Waker};

use parking_lot::Mutex;

use super::algorithms::TeamState;
use crate::base::error::Routine;
use crate::instrument::{self, CollectiveId, ProgramEvent};
use crate::peer::counter::Counter;
use crate::progress::background::{self, Task, TaskStatus};
use crate::progress::status::{self, Subject};
use crate::progress::{thread, wait};

pub(crate) struct CollectiveQueue {
    pub(super) state: TeamState,
    pub(super) advanced: Cell<bool>,
    /// The collectives that have yet to begin; `None` while the queue has no [`Runner`].
    waiting: Mutex<Option<VecDeque<PendingCollective>>>,
    started: AtomicU64,
    finished: AtomicU64,
}

// SAFETY: only the queue's one runner uses `state` and `advanced` and polls the futures. The futures hold only the
// queue and the addresses of buffers that the caller has lent.
unsafe impl Send for CollectiveQueue {}
// SAFETY: as above.
unsafe impl Sync for CollectiveQueue {}

struct PendingCollective {
    routine: Routine,
    id: CollectiveId,
    future: Pin<Box<dyn Future<Output = bool>>>,
    done: Counter,
}

impl CollectiveQueue {
    pub fn new(state: TeamState) -> Self {
        let (advanced, waiting, started, finished) = Default::default();
        Self { state, advanced, waiting, started, finished }
    }

    /// Runs `future` in the background once the earlier ones have finished, and then counts its success or failure on
    /// `done`.
    pub(super) fn push(
        self: &Arc<Self>,
        routine: Routine,
        id: CollectiveId,
        future: impl Future<Output = bool> + 'static,
        done: &Counter,
    ) {
        self.started.fetch_add(1, Ordering::Relaxed);
        let queued = PendingCollective { routine, id, future: Box::pin(future), done: done.clone() };
        let mut waiting = self.waiting.lock();
        if let Some(waiting) = &mut *waiting {
            return waiting.push_back(queued);
        }
        *waiting = Some(VecDeque::new());
        drop(waiting);
        thread::require(routine);
        background::spawn(Box::new(Runner { queue: self.clone(), current: Some(queued) }));
    }

    pub(super) fn started(&self) -> u64 {
        self.started.load(Ordering::Relaxed)
    }

    fn next(&self) -> Option<PendingCollective> {
        let mut waiting = self.waiting.lock();
        let next = waiting.as_mut()?.pop_front();
        waiting.take_if(|_| next.is_none());
        next
    }

    /// Waits for every collective that has been started. The caller may then use their state.
    pub fn drain(&self, routine: Routine) -> &TeamState {
        let started = self.started();
        let left = || started - self.finished.load(Ordering::Acquire);
        wait::until(
            routine,
            || format!("for {} non-blocking collective(s) of the team", left()),
            || left() == 0,
        );
        &self.state
    }
}

/// Polls only the queue's first collective, so that those behind it cost nothing.
struct Runner {
    queue: Arc<CollectiveQueue>,
    current: Option<PendingCollective>,
}

// SAFETY: as for the queue.
unsafe impl Send for Runner {}

impl Task for Runner {
    fn poll(&mut self) -> TaskStatus {
        while let Some(PendingCollective { routine, id, future, done }) = &mut self.current {
            let Poll::Ready(has_succeeded) =
                future.as_mut().poll(&mut task::Context::from_waker(Waker::noop()))
            else {
                return if self.queue.advanced.take() { TaskStatus::Advanced } else { TaskStatus::Idle };
            };
            self.queue.advanced.set(true);
            instrument::announce(routine, || ProgramEvent::Finished {
                collective: *id,
                is_watched: !has_succeeded || done.has_threshold(),
            });
            if has_succeeded {
                done.add(1)
            } else {
                done.add_errors(1)
            }
            self.queue.finished.fetch_add(1, Ordering::Release);
            self.current = self.queue.next();
        }
        TaskStatus::Done
    }

    /// Whichever collective has the counter, the first of the queue is what holds it up.
    fn describe_for(&self, counter: &Counter) -> Option<String> {
        let (first @ PendingCollective { routine, id, .. }, waiting) =
            (self.current.as_ref()?, self.queue.waiting.lock());
        let has_counter = |collective: &&PendingCollective| collective.done.identity() == counter.identity();
        let counted = [first].into_iter().chain(waiting.iter().flatten()).find(has_counter)?;
        status::set_subject(Subject::Collective { team: id.team, number: id.number });
        Some(if counted.id == *id {
            routine.to_string()
        } else {
            format!("{}, which is behind {routine}", counted.routine)
        })
    }
}

impl Drop for Runner {
    /// If the job ends before the queue is empty, drop the remaining futures, since each keeps the queue alive.
    fn drop(&mut self) {
        if self.current.is_some() {
            self.queue.waiting.lock().take();
        }
    }
}

//! A team's non-blocking collectives, in the order in which they were started.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{self, Waker};

use super::schedule::Lane;
use crate::background::{self, Step, Task};
use crate::counter::Counter;
use crate::error::Routine;
use crate::wait;

pub(crate) struct Queue {
    pub(super) lane: Lane,
    pub(super) advanced: Cell<bool>,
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

    /// Runs `future` in the background once the earlier ones have finished, and then adds 1 to `done`.
    pub(super) fn push(self: &Arc<Self>, future: impl Future<Output = ()> + 'static, done: &Counter) {
        let ticket: u64 = self.started.fetch_add(1, Ordering::Relaxed);
        let (future, queue, done) = (Box::pin(future), self.clone(), done.clone());
        background::spawn(Box::new(Queued { future, queue, ticket, done }));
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

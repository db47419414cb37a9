//! The peer that runs staged transfers. It stands on the network peer, and each of its workers on one of that peer's.

use std::collections::{BTreeMap, VecDeque};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{self, Poll, Waker};
use std::time::Duration;

use parking_lot::Mutex;

use super::transfer::{Failed, Plan, Transfer};
use crate::fatal::fatal_loss;
use crate::peer::counter::{Ledger, PeerCounter};
use crate::peer::{Access, CompletionHandle, Doorbell, Drive, Operation, Peer, Wakeups, Worker};

/// How many transfers to one PE run at once, so that the start of one hides the end of another.
const CONCURRENT: usize = 2;
const LONGEST_QUEUE: usize = 1024;
/// How often transfers are polled while no thread waits for them, and while one does.
const POLL_INTERVALS: [Duration; 2] = [Duration::from_micros(50), Duration::from_millis(1)];

struct Queued {
    future: Pin<Box<dyn Future<Output = Result<(), Failed>>>>,
    worker: Arc<dyn Worker>,
    counter: Arc<PeerCounter>,
    completion: CompletionHandle,
}

// SAFETY: the future holds only what may be shared, and buffers that are lent to any thread.
unsafe impl Send for Queued {}

struct Staging {
    network: Arc<dyn Peer>,
    /// Adapters reach symmetric device memory, so only private memory is staged.
    is_direct: bool,
    /// By PE. Operations are issued on their counters under this lock.
    queues: Mutex<BTreeMap<usize, VecDeque<Queued>>>,
    is_busy: AtomicBool,
    own_areas: Arc<AtomicU64>,
    doorbell: Arc<Doorbell>,
}

pub(crate) struct StagingPeer(Arc<Staging>);

impl StagingPeer {
    pub fn new(network: Arc<dyn Peer>, is_direct: bool, doorbell: Arc<Doorbell>) -> Self {
        let (queues, is_busy, own_areas) = Default::default();
        Self(Arc::new(Staging { network, is_direct, queues, is_busy, own_areas, doorbell }))
    }

    /// Whether the operation should be staged.
    pub fn takes(&self, operation: &Operation) -> bool {
        Plan::of(operation, self.0.is_direct).is_some()
    }

    /// A worker that posts to `network`, and so stays behind the fences of the context that has that.
    pub fn worker_over(&self, network: Arc<dyn Worker>) -> Arc<dyn Worker> {
        Arc::new(StagingWorker { staging: self.0.clone(), network })
    }
}

impl Staging {
    /// Returns whether a transfer has ended.
    fn poll(&self, pe: usize, queue: &mut VecDeque<Queued>) -> bool {
        let (before, mut index) = (queue.len(), 0);
        while let Some(queued) = queue.get_mut(index).filter(|_| index < CONCURRENT) {
            queued.worker.attend();
            let Poll::Ready(outcome) =
                queued.future.as_mut().poll(&mut task::Context::from_waker(Waker::noop()))
            else {
                index += 1;
                continue;
            };
            match outcome {
                Ok(()) => queued.counter.succeed(1),
                Err(Failed) if queued.counter.is_watched() => queued.counter.fail(1),
                Err(Failed) => {
                    let cause =
                        self.network.failure(pe).map_or("its node is lost".into(), |it| it.to_string());
                    fatal_loss("network", format_args!("PE {pe} cannot be reached: {cause}"))
                }
            }
            queued.completion.release(outcome.is_ok());
            queue.remove(index);
        }
        queue.len() < before
    }

    fn step(&self) -> bool {
        let Some(mut queues) = self.is_busy.load(Relaxed).then(|| self.queues.try_lock()).flatten() else {
            return false;
        };
        let mut is_active = self.network.progress(Drive::Complete);
        queues.retain(|&pe, queue| {
            is_active |= self.poll(pe, queue);
            !queue.is_empty()
        });
        self.is_busy.store(!queues.is_empty(), Relaxed);
        // This sends what the transfers have just posted.
        is_active | self.network.progress(Drive::Complete)
    }
}

impl Peer for StagingPeer {
    fn describe(&self) -> String {
        format!("pinned host memory and {}", self.0.network.describe())
    }

    fn carries(&self, pe: usize, access: Access) -> bool {
        self.0.network.carries(pe, access)
    }

    fn worker(&self, is_exclusive: bool) -> Arc<dyn Worker> {
        self.worker_over(self.0.network.worker(is_exclusive))
    }

    fn progress(&self, _drive: Drive) -> bool {
        self.0.step()
    }

    fn prepare_sleep(&self, wakeups: &mut Wakeups) -> bool {
        let is_active = self.0.step();
        if self.0.is_busy.load(Relaxed) {
            wakeups.within(POLL_INTERVALS[0]);
        }
        is_active
    }

    fn serve(&self, wakeups: &mut Wakeups) -> bool {
        let is_active = !wakeups.has_waiters && self.0.step();
        if self.0.is_busy.load(Relaxed) {
            wakeups.within(if is_active {
                Duration::ZERO
            } else {
                POLL_INTERVALS[usize::from(wakeups.has_waiters)]
            });
        }
        is_active
    }
}

struct StagingWorker {
    staging: Arc<Staging>,
    network: Arc<dyn Worker>,
}

impl Worker for StagingWorker {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        let staging = &*self.staging;
        let mut queues = staging.queues.lock();
        let Some(plan) = Plan::of(operation, staging.is_direct) else {
            // SAFETY: passed on from our caller.
            return unsafe { self.network.post(pe, operation, counter, completion) };
        };
        let (worker, ledger) = (self.network.clone(), Arc::new(Ledger::new(counter.is_internal())));
        let transfer =
            Transfer { plan, pe, worker: worker.clone(), own_areas: staging.own_areas.clone(), ledger };
        counter.issue();
        // SAFETY: our caller lends the buffer until the operation is counted, and a quiet precedes the job's end.
        let future = Box::pin(unsafe { transfer.run() });
        let queue = queues.entry(pe).or_default();
        queue.push_back(Queued { future, worker, counter: counter.clone(), completion });
        staging.poll(pe, queue);
        if !staging.is_busy.swap(true, Relaxed) {
            staging.doorbell.ring();
        }
        queue.len() < LONGEST_QUEUE
    }

    fn has_back_pressure(&self, pe: usize) -> bool {
        let is_long = |queue: &VecDeque<Queued>| queue.len() >= LONGEST_QUEUE / 2;
        self.staging.queues.lock().get(&pe).is_some_and(is_long) || self.network.has_back_pressure(pe)
    }

    fn attend(&self) {
        self.network.attend();
    }
}

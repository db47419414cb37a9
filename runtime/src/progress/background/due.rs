//! Operations and wakers whose counters have reached their thresholds.
//!
//! A counter may rise under a transport's lock, so whoever raises it only queues them here. A later poll issues them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;

use super::work::Work;

/// How many blocked queues one poll tries before it leaves the rest to the next.
const MOST_BLOCKED: usize = 16;

/// An operation that waits for a counter.
pub(crate) trait Deferred: Send {
    /// Called once, when the counter has reached the threshold. It must take no lock.
    fn become_due(&mut self);

    /// Hands the operation to its peer without waiting. Returns false if that must be tried again later.
    fn try_issue(&mut self) -> bool;
}

/// The due operations of one counter, in the order in which they must leave.
#[derive(Default)]
pub(super) struct Queue(Mutex<Operations>);

#[derive(Default)]
struct Operations {
    waiting: VecDeque<Box<dyn Deferred>>,
    /// The queue is in [`QUEUES`], or the issuing thread has taken it from there.
    is_listed: bool,
}

static QUEUES: Mutex<VecDeque<Arc<Queue>>> = Mutex::new(VecDeque::new());
/// Held by the one thread that issues. So [`Deferred::try_issue`] never runs twice at once.
static ISSUER: Mutex<()> = Mutex::new(());
static WAKERS: Mutex<Vec<Waker>> = Mutex::new(Vec::new());

impl Queue {
    pub fn push(self: &Arc<Self>, mut operation: Box<dyn Deferred>) {
        operation.become_due();
        let mut operations = self.0.lock();
        operations.waiting.push_back(operation);
        if !std::mem::replace(&mut operations.is_listed, true) {
            let mut queues = QUEUES.lock();
            queues.push_back(self.clone());
            Work::Operations.mark();
        }
    }

    fn pop(&self) -> Option<Box<dyn Deferred>> {
        let mut operations = self.0.lock();
        let first = operations.waiting.pop_front();
        operations.is_listed = first.is_some();
        first
    }
}

/// Issues operations until none is left or the rest are blocked. Returns whether any left.
pub(super) fn issue() -> bool {
    let Some(_turn) = Work::Operations.is_pending().then(|| ISSUER.try_lock()).flatten() else {
        return false;
    };
    let (mut has_issued, mut blocked) = (false, Vec::new());
    while blocked.len() < MOST_BLOCKED
        && let Some(queue) = next_queue()
    {
        while let Some(mut operation) = queue.pop() {
            if !operation.try_issue() {
                queue.0.lock().waiting.push_front(operation);
                blocked.push(queue);
                break;
            }
            has_issued = true;
        }
    }
    let mut queues = QUEUES.lock();
    queues.extend(blocked);
    if queues.is_empty() {
        Work::Operations.unmark();
    }
    has_issued
}

fn next_queue() -> Option<Arc<Queue>> {
    QUEUES.lock().pop_front()
}

pub(super) fn push_waker(waker: Waker) {
    let mut wakers = WAKERS.lock();
    wakers.push(waker);
    Work::Wakers.mark();
}

/// Wakes the futures that are due. A waker is the program's code, so no lock is held meanwhile.
pub(super) fn wake() -> bool {
    Work::Wakers.is_pending() && take_wakers().into_iter().map(Waker::wake).count() > 0
}

fn take_wakers() -> Vec<Waker> {
    let mut wakers = WAKERS.lock();
    Work::Wakers.unmark();
    std::mem::take(&mut wakers)
}

pub(super) fn clear() {
    let _turn = ISSUER.lock();
    while let Some(queue) = next_queue() {
        while queue.pop().is_some() {}
    }
    Work::Operations.unmark();
    take_wakers();
}

//! Operations and wakers whose counters have reached their thresholds.
//!
//! A counter may rise under a worker's lock, so whoever raises it only queues them here. A later poll issues them.
//! A thread that finds them due where it may post takes them past the queue, with a [`Handover`].

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;

use super::work::{self, Work};
use crate::base::spin_mutex::{SpinGuard, SpinMutex};
use crate::peer::counter::Counter;

/// How many counters' blocked operations one poll tries before it leaves the rest to the next.
const MOST_RETRIES: usize = 16;

/// An operation that waits for a counter.
pub(crate) trait Deferred: Send {
    /// Called once, when the counter has reached the threshold. It must take no lock.
    fn become_due(&mut self);

    /// Hands the operation to its peer without waiting. Returns false if that must be tried again later.
    fn try_issue(&mut self) -> bool;

    /// Describes the operation if its completion will raise this counter.
    fn describe_for(&self, _counter: &Counter) -> Option<String> {
        None
    }
}

/// Operations with their counters' identities, in the order in which they became due.
type Batch = Vec<(usize, Box<dyn Deferred>)>;

/// What the thread that issues operations works on.
struct Issuer {
    /// Empty while nobody holds the lock. It changes places with [`NEW`], so that neither is allocated again.
    batch: Batch,
    /// By counter, an operation that could not leave, and those that must follow it.
    blocked: BTreeMap<usize, VecDeque<Box<dyn Deferred>>>,
    /// The keys of `blocked`, in the order in which they are tried again.
    turns: VecDeque<usize>,
}

static NEW: SpinMutex<Batch> = SpinMutex::new(Vec::new());
/// One thread issues at a time, so [`Deferred::try_issue`] never runs twice at once.
static ISSUER: SpinMutex<Issuer> = SpinMutex::new(Issuer::new());
static WAKERS: SpinMutex<Vec<Waker>> = SpinMutex::new(Vec::new());

/// Takes the operations that one thread finds due, and keeps each counter's in order.
pub(super) struct Handover {
    may_issue: bool,
    /// Held from the first operation that this thread will issue itself.
    issuer: Option<SpinGuard<'static, Issuer>>,
}

impl Handover {
    /// For a thread that may hold a worker's lock. It only queues.
    pub fn to_queue() -> Self {
        Self { may_issue: false, issuer: None }
    }

    /// Runs `find`, and then issues what that has found due. Also returns whether any operation left.
    ///
    /// The caller holds no lock that posting may need, and `find` releases those that it takes.
    #[inline(always)]
    pub fn issuing<R>(find: impl FnOnce(&mut Self) -> R) -> (R, bool) {
        let mut handover = Self { may_issue: true, issuer: None };
        let found = find(&mut handover);
        (found, handover.issuer.is_some_and(|mut issuer| issuer.issue_all()))
    }

    /// Puts an operation behind the earlier ones of the counter with this identity, whose waitlist the caller has locked.
    pub fn push(&mut self, counter: usize, mut operation: Box<dyn Deferred>) {
        operation.become_due();
        if self.may_issue && self.issuer.is_none() {
            self.issuer = ISSUER.try_lock();
        }
        match &mut self.issuer {
            // Nothing is queued or being issued elsewhere, so the operation overtakes none.
            Some(issuer) if !Work::Operations.is_pending() => issuer.batch.push((counter, operation)),
            _ => {
                let mut new = NEW.lock();
                new.push((counter, operation));
                Work::Operations.mark();
            }
        }
    }
}

impl Issuer {
    const fn new() -> Self {
        Self { batch: Vec::new(), blocked: BTreeMap::new(), turns: VecDeque::new() }
    }

    fn retry_blocked(&mut self) -> bool {
        let mut has_issued = false;
        for _ in 0..self.turns.len().min(MOST_RETRIES) {
            let counter = self.turns.pop_front().expect("there are this many turns");
            let queue = self.blocked.get_mut(&counter).expect("each turn has a queue");
            while queue.pop_front_if(|operation| operation.try_issue()).is_some() {
                has_issued = true;
            }
            if queue.is_empty() { drop(self.blocked.remove(&counter)) } else { self.turns.push_back(counter) }
        }
        has_issued
    }

    fn issue_batch(&mut self) -> bool {
        let mut has_issued = false;
        for (counter, mut operation) in self.batch.drain(..) {
            if let Some(queue) = self.blocked.get_mut(&counter) {
                queue.push_back(operation);
            } else if operation.try_issue() {
                has_issued = true;
            } else {
                self.blocked.insert(counter, [operation].into());
                self.turns.push_back(counter);
            }
        }
        has_issued
    }

    /// Issues the batch, and then whatever is blocked or queued. Returns whether any operation left.
    fn issue_all(&mut self) -> bool {
        let mut has_issued = self.issue_batch();
        if Work::Operations.is_pending() || !self.blocked.is_empty() {
            has_issued |= self.retry_blocked() | self.issue_queue();
        }
        if has_issued {
            work::note_advance();
        }
        has_issued
    }

    fn issue_queue(&mut self) -> bool {
        let mut has_issued = false;
        // An operation that completes at once may make others due.
        loop {
            let mut new = NEW.lock();
            if new.is_empty() {
                if self.blocked.is_empty() {
                    Work::Operations.unmark()
                } else {
                    Work::Operations.mark()
                }
                return has_issued;
            }
            std::mem::swap(&mut *new, &mut self.batch);
            drop(new);
            has_issued |= self.issue_batch();
        }
    }
}

/// Issues operations until none is left or the rest are blocked. Returns whether any left.
pub(super) fn issue() -> bool {
    Work::Operations.is_pending() && ISSUER.try_lock().is_some_and(|mut issuer| issuer.issue_all())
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
    let mut issuer = ISSUER.lock();
    *issuer = Issuer::new();
    let new = std::mem::take(&mut *NEW.lock());
    Work::Operations.unmark();
    drop((issuer, new, take_wakers()));
}

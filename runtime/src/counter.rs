//! Counters of completed operations, and the handle through which a peer adds to them.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use crate::primitive::{AtomicBool, AtomicU64};

#[derive(Default)]
struct Counts {
    successes: AtomicU64,
    errors: AtomicU64,
    /// Its user has let go of it, and would never learn of an error.
    is_abandoned: AtomicBool,
    /// A signal word whose value counts as successes too.
    signal: Option<NonNull<u64>>,
}

// SAFETY: the signal word is only ever read atomically.
unsafe impl Send for Counts {}
// SAFETY: as above.
unsafe impl Sync for Counts {}

/// A count of successes and a count of errors. A clone is another handle to the same counts.
///
/// Whoever reads a count also sees the effects of the operations that it counts.
#[derive(Clone, Default)]
pub struct Counter(Arc<CachePadded<Counts>>);

impl Counter {
    pub fn new() -> Self {
        Self::default()
    }

    /// A counter that reads as the value of a signal word.
    ///
    /// # Safety
    /// The word is aligned, and stays mapped for as long as the counter is read.
    pub unsafe fn from_signal(word: *const u64) -> Self {
        Self(Arc::new(CachePadded::new(Counts {
            signal: NonNull::new(word.cast_mut()),
            ..Counts::default()
        })))
    }

    #[inline]
    pub fn read(&self) -> u64 {
        // SAFETY: `from_signal`'s caller vouches for the word.
        let arrivals = self
            .0
            .signal
            .map(|word| unsafe { std::sync::atomic::AtomicU64::from_ptr(word.as_ptr()) }.load(Acquire));
        self.0.successes.load(Acquire).wrapping_add(arrivals.unwrap_or(0))
    }

    #[inline]
    pub fn read_errors(&self) -> u64 {
        self.0.errors.load(Acquire)
    }

    #[inline]
    pub fn add(&self, successes: u64) {
        self.0.successes.fetch_add(successes, Release);
    }

    fn add_errors(&self, errors: u64) {
        self.0.errors.fetch_add(errors, Release);
    }
}

/// Stands for a user's hold on a counter. Once it is dropped, a failure that the counter would show ends the job.
pub struct Hold(Counter);

impl Hold {
    pub fn on(counter: &Counter) -> Self {
        Self(counter.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.0.is_abandoned.store(true, Release);
    }
}

/// A way of issuing operations that only one thread takes at a time, and that so counts with a plain store.
#[derive(Clone, Copy)]
pub(crate) enum Issuer {
    RemoteEngine,
    LocalEngine,
    Feed,
}

/// An owner's account of the writes, or of the reads, that outlived their calls.
#[derive(Default)]
pub struct Ledger {
    /// By any thread.
    issued: AtomicU64,
    issued_by: [AtomicU64; 3],
    completed: AtomicU64,
    failed: AtomicU64,
    /// It counts the runtime's own operations, which the profile leaves out.
    is_internal: bool,
}

impl Ledger {
    pub(crate) fn new(is_internal: bool) -> Self {
        Self { is_internal, ..Self::default() }
    }

    /// Issued, completed and failed. The last two are read first, so they never exceed the first.
    #[inline]
    pub fn totals(&self) -> [u64; 3] {
        let (completed, failed) = (self.completed.load(Acquire), self.failed.load(Acquire));
        let issued = self.issued_by.iter().chain([&self.issued]).map(|part| part.load(Relaxed));
        [issued.sum(), completed, failed]
    }

    /// Whether everything that was issued before this call has completed or failed.
    #[inline]
    pub fn is_settled(&self) -> bool {
        let [issued, completed, failed] = self.totals();
        completed + failed == issued
    }
}

/// All that a peer can do with its owner's counters: add to them.
pub struct PeerCounter {
    ledger: Arc<Ledger>,
    bound: Option<Counter>,
    /// Whether a thread was waiting for the last completion, and so is likely to wait for the next.
    awaited: AtomicBool,
}

impl PeerCounter {
    pub(crate) fn new(ledger: Arc<Ledger>, bound: Option<Counter>) -> Arc<Self> {
        Arc::new(Self { ledger, bound, awaited: AtomicBool::new(true) })
    }

    /// An operation is complete before its call returns, so only a user's counter needs to know.
    #[inline]
    pub(crate) fn succeed_at_once(&self) {
        if let Some(bound) = &self.bound {
            bound.add(1);
        }
    }

    /// An operation is under way; exactly one success or failure follows.
    #[inline]
    pub(crate) fn issue(&self) {
        self.ledger.issued.fetch_add(1, Relaxed);
    }

    /// [`Self::issue`], by the one thread that is `issuer` now.
    #[inline(always)]
    pub(crate) fn issue_as(&self, issuer: Issuer) {
        let issued: &AtomicU64 = &self.ledger.issued_by[issuer as usize];
        issued.store(issued.load(Relaxed) + 1, Relaxed);
    }

    /// The user's counter goes first, so that it is up to date when a quiet returns.
    #[inline]
    pub(crate) fn succeed(&self, operations: u64) {
        if let Some(bound) = &self.bound {
            bound.add(operations);
        }
        self.ledger.completed.fetch_add(operations, Release);
    }

    pub(crate) fn fail(&self, operations: u64) {
        if let Some(bound) = &self.bound {
            bound.add_errors(operations);
        }
        self.ledger.failed.fetch_add(operations, Release);
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.ledger.is_internal
    }

    pub(crate) fn is_bound(&self) -> bool {
        self.bound.is_some()
    }

    /// Whether the user holds a counter that would show a failure. If not, one must end the job.
    pub(crate) fn is_watched(&self) -> bool {
        self.bound.as_ref().is_some_and(|bound| !bound.0.is_abandoned.load(Acquire))
    }

    #[inline]
    pub(crate) fn is_awaited(&self) -> bool {
        self.awaited.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set_awaited(&self, awaited: bool) {
        self.awaited.store(awaited, Relaxed);
    }
}

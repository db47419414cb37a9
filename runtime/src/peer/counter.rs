//! Counters of completed operations, and the handle through which a peer adds to them.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use crate::base::primitive::{AtomicBool, AtomicU64};

/// What waits for a counter's thresholds.
pub(crate) trait Listener: Any + Send + Sync {
    /// The count may have reached the threshold, or an error has been added. The caller may hold a transport's lock.
    fn notify(&self, counter: &Counter);
}

/// The value of [`Counts::threshold`] while nothing waits.
const NO_THRESHOLD: u64 = u64::MAX;

/// What a [`Counter`] points to. C programs hold the layout of the first two fields, as `struct tally_counts`.
///
/// It is aligned so that two counters never share a cache line.
#[repr(C, align(128))]
pub struct Counts {
    successes: AtomicU64,
    /// Whoever adds or reads a count of at least this notifies the listener. Written under the listener's lock.
    threshold: AtomicU64,
    errors: AtomicU64,
    listener: OnceLock<Arc<dyn Listener>>,
    /// The user has destroyed the counter, and so can no longer read its errors.
    is_abandoned: AtomicBool,
    /// A signal word whose value stands in for `successes`.
    signal: Option<NonNull<u64>>,
    /// How to read that word, if the CPU cannot.
    read_signal: Option<unsafe fn(*const u64) -> u64>,
    serial: OnceLock<u64>,
}

impl Default for Counts {
    fn default() -> Self {
        let (successes, errors, listener, is_abandoned, serial) = Default::default();
        Self {
            successes,
            errors,
            threshold: AtomicU64::new(NO_THRESHOLD),
            listener,
            is_abandoned,
            signal: None,
            read_signal: None,
            serial,
        }
    }
}

impl Counts {
    /// Adds successes, and says whether the listener must now be notified.
    #[inline(always)]
    pub(crate) fn add(&self, successes: u64) -> bool {
        self.successes.fetch_add(successes, AcqRel).wrapping_add(successes) >= self.threshold.load(Acquire)
    }
}

// SAFETY: the signal word is only ever read atomically.
unsafe impl Send for Counts {}
// SAFETY: as above.
unsafe impl Sync for Counts {}

/// A count of successes and a count of errors. A clone is another handle to the same counts.
///
/// Whoever reads a count also sees the effects of the operations that it counts.
#[derive(Clone, Default)]
pub struct Counter(Arc<Counts>);

impl Counter {
    pub fn new() -> Self {
        Self::default()
    }

    /// A counter that reads as the value of a signal word. Nothing may add to it.
    ///
    /// # Safety
    /// The word is aligned, and stays mapped for as long as the counter is read.
    pub unsafe fn from_signal(word: *const u64) -> Self {
        Self(Arc::new(Counts { signal: NonNull::new(word.cast_mut()), ..Counts::default() }))
    }

    /// [`Self::from_signal`], for a word that only `read` can read.
    ///
    /// # Safety
    /// `read` may be called on the word for as long as the counter is read.
    pub(crate) unsafe fn from_signal_read_by(word: *const u64, read: unsafe fn(*const u64) -> u64) -> Self {
        Self(Arc::new(Counts {
            signal: NonNull::new(word.cast_mut()),
            read_signal: Some(read),
            ..Counts::default()
        }))
    }

    /// The word that is the count, if one is.
    #[inline]
    pub fn signal_word(&self) -> Option<*const u64> {
        self.0.signal.map(|word| word.as_ptr().cast_const())
    }

    /// The count. By the time that it returns, the listener knows of every threshold that the count has reached.
    #[inline]
    pub fn read(&self) -> u64 {
        let count = self.peek();
        if count >= self.threshold() {
            self.notify();
        }
        count
    }

    /// The count, without telling the listener.
    #[inline]
    pub(crate) fn peek(&self) -> u64 {
        match self.0.signal {
            // SAFETY: `from_signal`'s caller vouches for the word.
            Some(word) => unsafe {
                match self.0.read_signal {
                    Some(read) => read(word.as_ptr()),
                    None => std::sync::atomic::AtomicU64::from_ptr(word.as_ptr()).load(Acquire),
                }
            },
            None => self.0.successes.load(Acquire),
        }
    }

    #[inline]
    pub fn read_errors(&self) -> u64 {
        self.0.errors.load(Acquire)
    }

    #[inline]
    pub fn add(&self, successes: u64) {
        if self.0.add(successes) {
            self.notify();
        }
    }

    pub(crate) fn add_errors(&self, errors: u64) {
        self.0.errors.fetch_add(errors, Release);
        // As in `notify_also_at`: either a new listener sees the error, or this thread sees the listener.
        self.0.successes.fetch_add(0, AcqRel);
        self.notify();
    }

    /// The lowest count that the listener waits for, or the largest count if it waits for nothing.
    #[inline]
    pub(crate) fn threshold(&self) -> u64 {
        self.0.threshold.load(Acquire)
    }

    #[cold]
    fn notify(&self) {
        self.0.listener.get().inspect(|listener| listener.notify(self));
    }

    /// The counter's one listener, which `create` makes on first use.
    pub(crate) fn listener<L: Listener>(&self, create: impl FnOnce() -> Arc<L>) -> &L {
        let listener: &dyn Any = &**self.0.listener.get_or_init(|| create());
        listener.downcast_ref().expect("a counter has one kind of listener")
    }

    pub(crate) fn has_listener(&self) -> bool {
        self.0.listener.get().is_some()
    }

    /// Lowers the threshold. Look at the count afterwards: an addition that this misses notifies the listener.
    pub(crate) fn notify_also_at(&self, threshold: u64) {
        self.0.threshold.store(threshold.min(self.0.threshold.load(Relaxed)), Release);
        if self.0.signal.is_none() {
            // Of this and a concurrent addition, the later sees what came before the earlier.
            self.0.successes.fetch_add(0, AcqRel);
        }
    }

    /// Raises the threshold, once the listener has dealt with everything below it.
    pub(crate) fn notify_only_at(&self, threshold: Option<u64>) {
        self.0.threshold.store(threshold.unwrap_or(NO_THRESHOLD), Release);
    }

    /// False if the listener waits for nothing, or only for the largest count.
    pub(crate) fn has_threshold(&self) -> bool {
        self.threshold() != NO_THRESHOLD
    }

    /// The counts, for a fast path that raises them itself. They live as long as any handle.
    pub fn as_raw(&self) -> *const Counts {
        Arc::as_ptr(&self.0)
    }

    /// Notifies the listener, after [`Counts::add`] has asked for that.
    ///
    /// # Safety
    /// `counts` came from [`Self::as_raw`] of a counter that is still alive.
    pub(crate) unsafe fn notify_raw(counts: *const Counts) {
        // SAFETY: passed on from our caller; this handle owns no reference, and is never dropped.
        std::mem::ManuallyDrop::new(Self(unsafe { Arc::from_raw(counts) })).notify();
    }

    /// A number that only this counter's handles share.
    pub(crate) fn identity(&self) -> usize {
        self.as_raw().addr()
    }

    /// A number that no other counter has, or has ever had.
    pub(crate) fn serial(&self) -> u64 {
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        *self.0.serial.get_or_init(|| NEXT.fetch_add(1, Relaxed))
    }

    /// Nobody will read the errors any more, so from now on a failed operation on this counter ends the job.
    pub(crate) fn abandon(&self) {
        self.0.is_abandoned.store(true, Release);
    }
}

/// A context's count of the operations on one peer that outlived their calls.
#[derive(Default)]
pub struct Ledger {
    issued: AtomicU64,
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
        [self.issued(), completed, failed]
    }

    /// The operations that have completed or failed.
    #[inline]
    pub(crate) fn finished(&self) -> u64 {
        self.completed.load(Acquire) + self.failed.load(Acquire)
    }

    #[inline]
    pub(crate) fn issued(&self) -> u64 {
        self.issued.load(Relaxed)
    }

    /// Whether everything that was issued before this call has completed or failed.
    #[inline]
    pub fn is_drained(&self) -> bool {
        self.finished() == self.issued()
    }
}

/// The handle through which a peer reports operations: to their context's ledger, and to the bound counter if any.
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

    /// An operation was complete before its post returned. The ledger does not count those, only a bound counter does.
    #[inline]
    pub fn succeed_at_once(&self) {
        if let Some(bound) = &self.bound {
            bound.add(1);
        }
    }

    /// An operation has failed before its call returns. Only for a peer that never calls [`Self::issue`].
    pub fn fail_at_once(&self) {
        self.ledger.issued.fetch_add(1, Relaxed);
        self.fail(1);
    }

    /// An operation is under way, and exactly one success or failure follows.
    ///
    /// A worker must not call this from two threads at once, which lets it count with a plain store.
    #[inline(always)]
    pub fn issue(&self) {
        self.ledger.issued.store(self.ledger.issued() + 1, Relaxed);
    }

    /// Operations are complete at their target. The bound counter rises first, so it is up to date when a quiet returns.
    #[inline]
    pub fn succeed(&self, operations: u64) {
        if let Some(bound) = &self.bound {
            bound.add(operations);
        }
        self.ledger.completed.fetch_add(operations, Release);
    }

    pub fn fail(&self, operations: u64) {
        if let Some(bound) = &self.bound {
            bound.add_errors(operations);
        }
        self.ledger.failed.fetch_add(operations, Release);
    }

    /// Ends an operation that was issued only to hold its place, and that another has taken over.
    pub(crate) fn withdraw(&self) {
        self.ledger.completed.fetch_add(1, Release);
    }

    pub(crate) fn counts_on(&self, counter: &Counter) -> bool {
        self.bound.as_ref().is_some_and(|bound| bound.identity() == counter.identity())
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.ledger.is_internal
    }

    /// Whether a completion can be noticed by a thread that is not waiting for it in a quiet.
    #[inline]
    pub(crate) fn is_polled(&self) -> bool {
        self.bound.is_some() || self.is_internal()
    }

    /// Whether the user holds a counter that would show a failure. If not, one must end the job.
    pub fn is_watched(&self) -> bool {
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

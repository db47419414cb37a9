//! Counters that users hold.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::Atomic;
use super::future::Reached;
use super::misuse::misuse;
use crate::base::error::{Result, Routine};
use crate::context::Hold;
use crate::instrument::{self, SyncObject};
use crate::peer::counter;
use crate::progress::{background, wait};

/// A count of completed operations, of arrivals at a signal word, or of whatever the program adds.
///
/// It can be waited on, awaited, and used to trigger operations. A clone is another handle on the same count.
///
/// ```
/// # let world = tally::init().unwrap();
/// let (words, done) = (world.alloc_atomic::<u64>(8).unwrap(), world.counter());
/// world.bind(&[tally::Event::Atomic], &done);
/// words.iter().for_each(|word| world.add(word, 1, 0));
/// done.wait(8).unwrap();
/// ```
#[derive(Clone)]
pub struct Counter<'w> {
    core: counter::Counter,
    counted_by: CountedBy,
    /// Checking, profiling or a sanitizer must see every call. A copy here is cheaper to read than the global flag.
    is_observed: bool,
    _job: PhantomData<&'w ()>,
}

/// Who adds to a counter.
#[derive(Clone)]
enum CountedBy {
    Program {
        _hold: Arc<Hold>,
    },
    /// The count is the value of a signal word. The core counter must not be read after the borrow of that word ends.
    Signal,
    /// A count of 1 tells `Outstanding` that the collective no longer uses its buffers, so the program may not add to it.
    Collective,
}

impl Atomic<u64> {
    /// A counter whose count is this PE's word, so that it counts the signals that arrive here.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let arrived = world.alloc_atomic::<u64>(1).unwrap();
    /// let arrivals = arrived[0].counter();
    /// world.signal(tally::Signal::Add(&arrived[0], 2), 0);
    /// arrivals.wait(2).unwrap();
    /// ```
    pub fn counter(&self) -> Counter<'_> {
        // SAFETY: the word is atomic and outlives the handle; freeing it also stops a leaked future from polling it.
        let core = unsafe { counter::Counter::from_signal(self.bits()) };
        Counter::new(core, CountedBy::Signal)
    }
}

impl Counter<'_> {
    fn new(core: counter::Counter, counted_by: CountedBy) -> Self {
        Self { core, counted_by, is_observed: instrument::is_on(), _job: PhantomData }
    }

    pub(super) fn of_program() -> Self {
        let core = counter::Counter::new();
        let _hold = Arc::new(Hold::on(&core));
        Self::new(core, CountedBy::Program { _hold })
    }

    pub(super) fn of_collective(core: counter::Counter) -> Self {
        Self::new(core, CountedBy::Collective)
    }

    pub(super) fn core(&self) -> &counter::Counter {
        &self.core
    }

    /// The core counter. Ends the job unless the program may add to it or bind it.
    #[inline]
    #[track_caller]
    pub(super) fn writable(&self, routine: Routine) -> &counter::Counter {
        let owner = match self.counted_by {
            CountedBy::Program { .. } => return &self.core,
            CountedBy::Signal => "a signal word",
            CountedBy::Collective => "a collective",
        };
        misuse(routine, format_args!("the counter belongs to {owner}; use one from World::counter"))
    }

    /// Spans a read, which orders its caller after what it has seen counted.
    #[inline(always)]
    fn acquiring(&self, routine: Routine) -> Option<instrument::CallGuard> {
        let report =
            |call: &mut instrument::Reporter| call.acquire_at_end(SyncObject::of_counter(&self.core));
        self.is_observed.then(|| instrument::observe(routine, report))
    }

    /// The count now.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let counter = world.counter();
    /// counter.clone().add(2);
    /// assert_eq!(counter.read(), 2);
    /// ```
    #[inline]
    pub fn read(&self) -> u64 {
        if self.is_observed {
            wait::read_count("Counter::read", &self.core)
        } else {
            background::read_counter(&self.core)
        }
    }

    /// How many of the counted operations have failed.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.counter().read_errors(), 0);
    /// ```
    #[inline]
    pub fn read_errors(&self) -> u64 {
        let _observed = self.acquiring("Counter::read_errors");
        self.core.read_errors()
    }

    /// Adds to a counter from [`World::counter`], for instance to release triggered operations.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let stage = world.counter();
    /// std::thread::scope(|threads| {
    ///     threads.spawn(|| stage.add(1));
    ///     stage.wait(1).unwrap();
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn add(&self, amount: u64) {
        let routine = "Counter::add";
        let core = self.writable(routine);
        let _observed = self.is_observed.then(|| instrument::add(routine, core, amount));
        core.add(amount);
        background::issue_due();
    }

    /// Waits until the count is at least `threshold`.
    ///
    /// # Errors
    /// [`OperationFailed`](crate::ErrorKind::OperationFailed) if a counted operation failed first.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// world.start_sync().wait(1).unwrap();
    /// ```
    #[inline(always)]
    pub fn wait(&self, threshold: u64) -> Result<()> {
        if !self.is_observed && background::read_counter(&self.core) >= threshold {
            Ok(())
        } else {
            self.wait_slowly(threshold)
        }
    }

    #[cold]
    #[inline(never)]
    fn wait_slowly(&self, threshold: u64) -> Result<()> {
        wait::for_counters("Counter::wait", &[(&self.core, threshold)], None).map(drop)
    }

    /// Like [`wait`](Self::wait), but gives up with [`TimedOut`](crate::ErrorKind::TimedOut).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let outcome = world.counter().wait_timeout(1, std::time::Duration::from_millis(1));
    /// assert_eq!(outcome.unwrap_err().kind(), tally::ErrorKind::TimedOut);
    /// ```
    pub fn wait_timeout(&self, threshold: u64, timeout: Duration) -> Result<()> {
        wait::for_counters("Counter::wait_timeout", &[(&self.core, threshold)], Some(timeout)).map(drop)
    }

    /// Waits until one of several counters reaches its threshold, and returns its index.
    ///
    /// # Errors
    /// As for [`wait_timeout`](Self::wait_timeout).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (left, right) = (world.counter(), world.counter());
    /// right.add(3);
    /// assert_eq!(tally::Counter::wait_any(&[(&left, 1), (&right, 3)], None), Ok(1));
    /// ```
    #[track_caller]
    pub fn wait_any(counters: &[(&Counter, u64)], timeout: Option<Duration>) -> Result<usize> {
        let routine = "Counter::wait_any";
        if counters.is_empty() {
            misuse(routine, "there is no counter to wait for");
        }
        let cores: Vec<(&counter::Counter, u64)> =
            counters.iter().map(|(counter, threshold)| (&counter.core, *threshold)).collect();
        wait::for_counters(routine, &cores, timeout)
    }

    /// [`wait`](Self::wait) as a future, for any executor. It is woken from a thread of the runtime, or from one
    /// that waits in Tally.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let arrived = world.alloc_atomic::<u64>(1).unwrap();
    /// let arrivals = arrived[0].counter();
    /// world.signal(tally::Signal::Add(&arrived[0], 1), 0);
    /// pollster::block_on(async { arrivals.reached(1).await }).unwrap();
    /// ```
    pub fn reached(&self, threshold: u64) -> impl Future<Output = Result<()>> + Send + Unpin {
        Reached::new(&self.core, threshold)
    }
}

impl Debug for Counter<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Counter")
            .field("count", &self.read())
            .field("errors", &self.read_errors())
            .finish()
    }
}

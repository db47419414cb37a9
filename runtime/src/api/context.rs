//! Contexts: making them, ordering and completing their operations, and binding counters.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};

use super::lent::Lent;
use super::misuse::misuse_at;
use super::{Counter, mode};
use crate::base::error::Routine;
use crate::base::statics::nearby;
use crate::context::{self, DEFAULT, Events, Members, Options, TargetPe};

/// A stream of one-sided operations to the PEs of a team, ordered and completed apart from other streams.
///
/// A [`Team`](crate::Team), and so the [`World`](crate::World), dereferences to a context of its own; more
/// come from [`Team::private_context`](crate::Team::private_context) and its siblings. Dropping a context
/// completes its operations. A PE number outside the team, or buffers of unequal length, end the job.
///
/// ```
/// # let world = tally::init().unwrap();
/// let data = world.alloc::<u64>(1).unwrap();
/// let context = world.private_context();
/// context.put_value(&data[0], 42, 0);
/// context.quiet();
/// assert_eq!(data[0].get(), 42);
/// ```
pub struct Context<'w, M = mode::Shared> {
    core: Lent<context::Context>,
    pe: usize,
    n_pes: usize,
    _owner: Option<Owner>,
    _job_and_threads: PhantomData<(&'w (), M)>,
}

/// Owns the contexts that handles point to. Finalize can then destroy them all, and a handle that is dropped after
/// finalize finds nothing left to do.
static OPEN: Mutex<BTreeMap<u64, Arc<context::Context>>> = Mutex::new(BTreeMap::new());

/// Read-locked while a context is being dropped, so that finalize waits for that context's last quiet.
static CLOSING: RwLock<()> = RwLock::new(());

/// Removes its context from `OPEN` when it is dropped. Keys are never reused, so it cannot remove a later job's context.
struct Owner(u64);

impl Drop for Owner {
    fn drop(&mut self) {
        let _closing = CLOSING.read_recursive();
        let context = OPEN.lock().remove(&self.0);
        drop(context);
    }
}

/// Completes and ends every context, for finalize.
pub fn close_all() {
    let _closing = CLOSING.write();
    OPEN.lock().clear();
}

/// A PE number from the program, and what the error message needs if it is out of range.
#[derive(Clone, Copy)]
pub struct UncheckedPe<'a> {
    pe: usize,
    /// A reference, so that the fast path does not load the number.
    n_pes: &'a usize,
    routine: Routine,
    caller: &'static Location<'static>,
}

impl TargetPe for UncheckedPe<'_> {
    const HAS_GLOBALS: bool = false;

    #[inline(always)]
    fn index(self) -> usize {
        self.pe
    }

    #[inline(always)]
    fn for_slow_path(self) -> i32 {
        #[cold]
        #[inline(never)]
        fn fail(routine: Routine, pe: usize, n_pes: usize, caller: &Location) -> ! {
            misuse_at(
                routine,
                format_args!("PE {pe} is out of range; the team has PEs 0 to {}", n_pes - 1),
                caller,
            )
        }
        if self.pe >= *self.n_pes {
            fail(self.routine, self.pe, *self.n_pes, self.caller)
        }
        self.pe as i32
    }
}

/// A kind of operation that a bound [`Counter`] counts; see [`Context::bind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A put of any form, with or without a signal.
    Put,
    /// A get of any form.
    Get,
    /// An atomic operation, or a signal with no data.
    Atomic,
}

impl Event {
    fn mask(self) -> Events {
        match self {
            Self::Put => Events::PUT,
            Self::Get => Events::GET,
            Self::Atomic => Events::AMO,
        }
    }
}

impl<M> Context<'_, M> {
    /// The default context of the job.
    pub(super) fn of_world(pe: usize, n_pes: usize) -> Self {
        // SAFETY: it is a static.
        let core = unsafe { Lent::new(context::default_context()) };
        Self { core, pe, n_pes, _owner: None, _job_and_threads: PhantomData }
    }

    /// Creates a context. `options` may promise single-threaded use only if the mode `M` enforces it.
    pub(super) fn open(routine: Routine, members: &Members, pe: usize, options: Options) -> Self {
        static NEXT_KEY: AtomicU64 = AtomicU64::new(0);
        let owner = Owner(NEXT_KEY.fetch_add(1, Ordering::Relaxed));
        let owned = context::Context::new(routine, members.clone(), options);
        // SAFETY: `OPEN` keeps it until this handle drops or finalize ends every borrow of the world.
        let core: Lent<context::Context> = unsafe { Lent::new(&owned) };
        OPEN.lock().insert(owner.0, owned);
        Self { core, pe, n_pes: members.len(), _owner: Some(owner), _job_and_threads: PhantomData }
    }

    /// A handle on the same context that owns nothing and stays on the calling thread, which every mode allows.
    #[inline]
    pub(super) fn borrowed(&self) -> Context<'_, mode::Private> {
        Context {
            core: self.core.clone(),
            pe: self.pe,
            n_pes: self.n_pes,
            _owner: None,
            _job_and_threads: PhantomData,
        }
    }

    #[inline]
    pub(super) fn core(&self) -> &context::Context {
        &self.core
    }

    /// Whether this is the job's default context. The fast path makes the same comparison.
    #[inline(always)]
    pub(super) fn is_default(&self) -> bool {
        std::ptr::eq(self.core(), nearby!(DEFAULT: context::Context))
    }

    /// Ends the job unless `pe` is in the team, and converts it to the type that the core takes.
    #[inline]
    #[track_caller]
    pub(super) fn member(&self, routine: Routine, pe: usize) -> i32 {
        self.target(routine, pe).for_slow_path()
    }

    /// Like `member`, but leaves the check to the slow path.
    #[inline(always)]
    #[track_caller]
    pub(super) fn target(&self, routine: Routine, pe: usize) -> UncheckedPe<'_> {
        UncheckedPe { pe, n_pes: &self.n_pes, routine, caller: Location::caller() }
    }

    /// This PE's number in the team.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert!(world.pe() < world.n_pes());
    /// ```
    #[inline]
    pub fn pe(&self) -> usize {
        self.pe
    }

    /// The number of PEs in the team.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let next = (world.pe() + 1) % world.n_pes();
    /// # assert_eq!(next, 0);
    /// ```
    #[inline]
    pub fn n_pes(&self) -> usize {
        self.n_pes
    }

    /// Orders puts and atomics: those issued before reach each PE ahead of those issued after.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, ready) = (world.alloc::<u64>(1).unwrap(), world.alloc_atomic::<u32>(1).unwrap());
    /// world.put_value(&data[0], 9, 0);
    /// world.fence();
    /// world.store(&ready[0], 1, 0);
    /// world.wait_until(&ready[0], |ready| ready == 1);
    /// assert_eq!(data[0].get(), 9);
    /// ```
    #[inline]
    pub fn fence(&self) {
        self.core.fence("fence")
    }

    /// Waits until every operation issued on this context is complete at its target.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u64>(1).unwrap();
    /// world.put_value(&data[0], 9, 0);
    /// world.quiet();
    /// assert_eq!(world.get_value(&data[0], 0), 9);
    /// ```
    #[inline]
    pub fn quiet(&self) {
        self.core.quiet("quiet")
    }

    /// From now on adds one to `counter` for each call of these kinds, when it is complete at its target.
    ///
    /// It replaces any counter bound to the same kind. Only a counter from
    /// [`World::counter`](crate::World::counter) can be bound. A failed operation adds to the counter's errors; once
    /// the counter has been dropped, it ends the job, as it does with none bound.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, done) = (world.alloc::<u8>(2).unwrap(), world.counter());
    /// world.bind(&[tally::Event::Put], &done);
    /// world.put(&data, &[1, 2], 0);
    /// done.wait(1).unwrap();
    /// ```
    #[track_caller]
    pub fn bind(&self, events: &[Event], counter: &Counter) {
        let counter = counter.writable("bind");
        events.iter().for_each(|event| self.core.bind(event.mask(), Some(counter)));
    }

    /// Stops counting later calls of these kinds.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// # let (data, done) = (world.alloc::<u8>(2).unwrap(), world.counter());
    /// world.bind(&[tally::Event::Get], &done);
    /// world.unbind(&[tally::Event::Get]);
    /// world.get_value(&data[0], 0);
    /// assert_eq!(done.read(), 0);
    /// ```
    pub fn unbind(&self, events: &[Event]) {
        events.iter().for_each(|event| self.core.bind(event.mask(), None));
    }
}

impl<M> Debug for Context<'_, M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PE {} of {}", self.pe, self.n_pes)
    }
}

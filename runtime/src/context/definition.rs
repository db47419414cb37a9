//! What a context is, how it is opened and closed, and how it tells the fast path what it may do.

use std::cell::UnsafeCell;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::counters::{Binding, ContextCounters, Events, Kind};
use super::members::Members;
use super::observer::{Observer, Use};
use crate::base::error::Routine;
use crate::base::sweep::push_sweeping;
use crate::instrument::{self, ObjectId, ProgramEvent};
use crate::job::{self, Job};
use crate::memory::{Class, LOCAL_SEGMENTS, MappedSegments, Segment};
use crate::peer::counter::{Counter, Counts};

/// Promises that the context's user makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Only the creating thread uses it.
    pub private: bool,
    /// One thread uses it at a time.
    pub serialized: bool,
}

/// A stream of operations with its own ordering and completion.
///
/// The fast path reads every field but `state`. Whatever needs more, from checking to a call before init, is sent down
/// the slow path by clearing `limits` and `counters`.
#[repr(C, align(64))]
pub struct Context {
    /// One for each member.
    pub(super) mapped: AtomicPtr<MappedSegments>,
    /// The first two of `limits`, where programs that were compiled against `tally_mapping_v1` read them.
    limits_v1: [AtomicU32; 2],
    /// Fence and quiet have more to do than order this thread's stores.
    pub(super) is_tracked: AtomicBool,
    pub(super) n_pes: AtomicU32,
    /// By class, the number of PEs if an operation on mapped memory needs nothing more, and else 0.
    pub(super) limits: [AtomicU32; Class::COUNT],
    /// By class, the bound counter if such an operation needs only that raised, and else null.
    pub(super) counters: [AtomicPtr<Counts>; Class::COUNT],
    /// Changes only in init and finalize, for the two static contexts.
    state: UnsafeCell<Option<State>>,
}

// C programs hold this layout, as `struct tally_context`.
const _: () = assert!(
    offset_of!(Context, mapped) == 0
        && offset_of!(Context, limits_v1) == 8
        && offset_of!(Context, is_tracked) == 16
        && offset_of!(Context, n_pes) == 20
        && offset_of!(Context, limits) == 24
        && offset_of!(Context, counters) == 48
);

pub(super) struct State {
    pub members: Members,
    pub counters: Arc<ContextCounters>,
    /// Present when checking, profiling or a sanitizer must see every call.
    pub observer: Option<Observer>,
    /// Backs `mapped` when the members are not consecutive PEs, so that the job's own table will not do.
    own_mapped: Option<Box<[MappedSegments]>>,
}

// SAFETY: `state` is written only while no other call is in progress, and the rest is atomic.
unsafe impl Sync for Context {}

pub static DEFAULT: Context = Context::closed();
static INTERNAL: Context = Context::closed();
/// The contexts that the program has made.
static CREATED: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());
static GENERATION: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
pub fn default_context() -> &'static Context {
    &DEFAULT
}

/// The world context of the runtime's own algorithms.
#[inline(always)]
pub fn internal() -> &'static Context {
    &INTERNAL
}

/// A number that differs for each job of this process, and for each time between jobs.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Opens or, with no job, closes the two static contexts.
///
/// # Safety
/// No other thread is in the library.
pub unsafe fn reset_static(job: Option<&'static Job>) {
    GENERATION.fetch_add(1, Relaxed);
    CREATED.lock().clear();
    // SAFETY: passed on from our caller.
    unsafe { ContextCounters::close_all() };
    for (context, is_internal) in [(&DEFAULT, false), (&INTERNAL, true)] {
        let state = job
            .map(|job| State::new(job, Members::strided(0, 1, job.n_pes), Options::default(), is_internal));
        // SAFETY: nothing else refers to the state.
        unsafe { *context.state.get() = state };
        context.open(job);
    }
}

impl State {
    fn new(job: &'static Job, members: Members, options: Options, is_internal: bool) -> Self {
        let gather =
            || (0..members.len()).map(|index| job.mapping.segments()[members.world_pe(index)]).collect();
        let is_observed = !is_internal && instrument::is_wanted(&job.settings);
        Self {
            own_mapped: members.consecutive_from().is_none().then(gather),
            members,
            counters: ContextCounters::open(job, options.private || options.serialized, is_internal),
            observer: is_observed.then(|| Observer::new(options.private, options.serialized)),
        }
    }

    /// Holds the caller to the context's options, if it is observed.
    #[inline(always)]
    pub fn begin_use(&self, routine: Routine) -> Option<Use<'_>> {
        self.observer.as_ref().map(|observer| observer.begin_use(routine))
    }
}

impl Context {
    const fn closed() -> Self {
        Self {
            mapped: AtomicPtr::new(std::ptr::null_mut()),
            limits_v1: [const { AtomicU32::new(0) }; _],
            is_tracked: AtomicBool::new(true),
            n_pes: AtomicU32::new(0),
            limits: [const { AtomicU32::new(0) }; _],
            counters: [const { AtomicPtr::new(std::ptr::null_mut()) }; _],
            state: UnsafeCell::new(None),
        }
    }

    /// A context on which PEs are numbered as in `members`. It must not be used after finalize.
    pub fn new(routine: Routine, members: Members, options: Options) -> Arc<Self> {
        // The lock is taken first, so that the context either sees an open device or is refreshed for it.
        let mut created = CREATED.lock();
        let context = Arc::new(Self::opened(routine, members, options, false));
        push_sweeping(&mut created, Arc::downgrade(&context), |other| other.strong_count() > 0);
        context
    }

    /// Like [`internal`], for a part of the runtime whose operations should not delay the collectives' quiets.
    /// Its buffers must be in host memory.
    pub(crate) fn for_runtime(routine: Routine, members: Members) -> Self {
        Self::opened(routine, members, Options::default(), true)
    }

    fn opened(routine: Routine, members: Members, options: Options, is_internal: bool) -> Self {
        let job = job::current(routine);
        let mut context = Self::closed();
        *context.state.get_mut() = Some(State::new(job, members, options, is_internal));
        context.open(Some(job));
        context
    }

    fn open(&self, job: Option<&Job>) {
        let state = self.try_state();
        let mapped = job.zip(state).map(|(job, state)| match &state.own_mapped {
            Some(mapped) => mapped.as_ptr(),
            None => job.mapping.segments()[state.members.consecutive_from().unwrap_or(0)..].as_ptr(),
        });
        self.mapped.store(mapped.unwrap_or_default().cast_mut(), Relaxed);
        self.n_pes.store(state.map_or(0, |state| state.members.len() as u32), Relaxed);
        self.is_tracked.store(state.is_none_or(|state| state.observer.is_some()), Relaxed);
        self.set_fast_path(job, |_| Binding::None);
    }

    /// Opens the fast path as far as the job, the observer and the bound counters allow.
    fn set_fast_path<'a>(&self, job: Option<&Job>, binding_of: impl Fn(Kind) -> Binding<'a>) {
        let job = job.filter(|_| self.try_state().is_some_and(|state| state.observer.is_none()));
        let is_unbound = |kind: Kind| matches!(binding_of(kind), Binding::None);
        for class in Class::ALL {
            let binding = match class {
                _ if job.is_none() => Binding::SlowPath,
                Class::WideAtomic if job.is_some_and(|job| !job.mapping.allows_wide_atomics()) => {
                    Binding::SlowPath
                }
                // The local side of a transfer may be device memory, which only the slow path looks for.
                Class::Any | Class::Put | Class::Get
                    if job.is_some_and(|job| job.memory.device_heap().is_some()) =>
                {
                    Binding::SlowPath
                }
                Class::Any if Kind::ALL.into_iter().all(is_unbound) => Binding::None,
                Class::Any => Binding::SlowPath,
                Class::Put => binding_of(Kind::Put),
                Class::Get => binding_of(Kind::Get),
                Class::NarrowAtomic | Class::WideAtomic => binding_of(Kind::Atomic),
            };
            let limit = if matches!(binding, Binding::None) { self.n_pes.load(Relaxed) } else { 0 };
            let counts =
                if let Binding::FastPath(counter) = binding { counter.as_raw() } else { std::ptr::null() };
            self.counters[class as usize].store(counts.cast_mut(), Release);
            self.limits[class as usize].store(limit, Release);
            self.limits_v1.get(class as usize).inspect(|old| old.store(limit, Release));
            if let Some(job) = job.filter(|_| std::ptr::eq(self, &DEFAULT)) {
                set_distances(job, class, limit > 0);
            }
        }
    }

    #[inline(always)]
    pub(super) fn try_state(&self) -> Option<&State> {
        // SAFETY: see the field.
        unsafe { (*self.state.get()).as_ref() }
    }

    #[inline(always)]
    pub(super) fn state(&self, routine: Routine) -> &State {
        self.try_state().unwrap_or_else(|| job::not_running(routine))
    }

    pub fn members(&self) -> &Members {
        &self.state("a context").members
    }

    /// Tells consumers of events that the context's team descends from the shared team.
    pub(crate) fn join_shared_domain(&self) {
        self.state("a context").observer.iter().for_each(Observer::join_shared_domain);
    }

    /// From now on fence and quiet must look at the context's counters.
    #[inline(always)]
    pub(super) fn track(&self) {
        if !self.is_tracked.load(Relaxed) {
            self.is_tracked.store(true, Relaxed);
        }
    }

    /// From now on each call of these kinds adds one to `counter`, in place of the one that was bound before.
    /// On a private or serialized context this counts as a use of it.
    pub fn bind(&self, events: Events, counter: Option<&Counter>) {
        let State { counters, observer, .. } = self.state("binding a counter");
        observer.as_ref().inspect(|observer| observer.bind(events, counter));
        counters.bind(events, counter, |bindings| {
            self.set_fast_path(Some(counters.job), |kind| bindings[kind as usize])
        });
    }
}

/// Closes the fast paths that the job no longer allows, in all of its contexts.
pub(crate) fn refresh_fast_paths() {
    let created: Vec<_> = CREATED.lock().iter().filter_map(Weak::upgrade).collect();
    for context in created.iter().map(|context| &**context).chain([&DEFAULT, &INTERNAL]) {
        let counters = &context.state("a context").counters;
        counters
            .republish(|bindings| context.set_fast_path(Some(counters.job), |kind| bindings[kind as usize]));
    }
}

/// Copies the default context's mapped segments into the flat table, or empties that.
fn set_distances(job: &Job, class: Class, is_open: bool) {
    for pe in job.layout().neighbours(job.pe).iter().map(|&pe| pe as usize) {
        let mapped = if is_open { job.mapping.segments()[pe] } else { MappedSegments::NONE };
        LOCAL_SEGMENTS.set_distance(class, Segment::Heap, pe, mapped.heap);
        LOCAL_SEGMENTS.set_distance(class, Segment::Globals, pe, mapped.globals);
    }
}

/// Quiets and drops a context. In checking mode its shell stays, so that a later use is caught.
pub fn destroy(routine: Routine, context: Arc<Context>) {
    let state = context.state(routine);
    state.counters.drain(routine);
    if let Some(observer) = state.observer.as_ref().filter(|_| instrument::is_checking()) {
        observer.mark_destroyed();
        std::mem::forget(context);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if job::try_current().is_some() {
            let (routine, counters) = ("destroying a context", &self.state("a context").counters);
            counters.drain(routine);
            if instrument::detects_races() && !counters.is_internal {
                instrument::announce(routine, || ProgramEvent::Destroyed(ObjectId::of(&**counters)));
            }
        }
    }
}

//! The owner of operations: a context routes each to a peer, owns the counters that the peers
//! report to, and gives fence and quiet.

mod account;
mod detour;
mod dispatch;
mod members;
mod observed;
mod operations;
mod order;
mod pointer;
mod request;
mod route;
mod sanitized;
mod trigger_counts;
mod triggered;

use std::cell::UnsafeCell;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use crate::base::error::Routine;
use crate::instrument;
use crate::job::{self, Job};
pub use crate::memory::{Atomic, Strided, Word};
use crate::memory::{LOCAL_SEGMENTS, Segment};
use crate::peer::Route;
use crate::peer::counter::{Counter, PeerCounter};
use crate::peer::net::{Feed, NetPeer};
use crate::progress::status::{self, Snapshot};
pub use account::Events;
pub(crate) use account::{ContextCounters, Kind};
pub use dispatch::dispatch;
pub use members::Members;
use observed::Observer;
pub use operations::{Signal, SignalOp};
pub use order::quiet_all;
use order::settle;
pub use pointer::{is_accessible, pointer_to};
pub use request::Request;
pub use triggered::{Action, Trigger, cancel_from};

/// Promises that the context's user makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Only the creating thread uses it.
    pub private: bool,
    /// One thread uses it at a time.
    pub serialized: bool,
}

impl Options {
    #[inline(always)]
    fn is_exclusive(self) -> bool {
        self.private || self.serialized
    }
}

/// A stream of operations with its own ordering and completion.
///
/// An operation on a mapped PE reads only the first three fields. Whatever needs more, from a bound
/// counter to a call before init, is sent the long way by setting the two limits to zero.
#[repr(C, align(64))]
pub struct Context {
    /// One for each member.
    routes: AtomicPtr<Route>,
    /// PEs below this number may be reached by mapping alone.
    mapped_pes: AtomicU32,
    /// The same for 64-bit atomics, which may have to pass through an adapter.
    atomic_pes: AtomicU32,
    /// Fence and quiet have more to do than order this thread's stores.
    is_tracked: AtomicBool,
    /// Changes only in init and finalize, for the two static contexts.
    state: UnsafeCell<Option<State>>,
}

// C programs hold this layout, as `tally_mapping_v1`.
const _: () = assert!(
    offset_of!(Context, routes) == 0
        && offset_of!(Context, mapped_pes) == 8
        && offset_of!(Context, atomic_pes) == 12
        && offset_of!(Context, is_tracked) == 16
);

struct State {
    members: Members,
    options: Options,
    account: Arc<ContextCounters>,
    /// May reach the control segment.
    is_internal: bool,
    /// Present when checking, profiling or a sanitizer must see every call.
    observer: Option<Observer>,
    /// Backs `routes` when the job's own table will not do.
    own_routes: Option<Box<[Route]>>,
    feed: Feed,
}

// SAFETY: `state` is written only while no other call is in progress, and its feed only if the options promise one
// thread at a time; the rest is atomic or locked.
unsafe impl Sync for Context {}

pub static DEFAULT: Context = Context::closed();
static INTERNAL: Context = Context::closed();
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

/// Opens or, with no job, closes the two static contexts.
///
/// # Safety
/// No other thread is in the library.
pub(crate) unsafe fn reset_static(job: Option<&Job>) {
    GENERATION.fetch_add(1, Relaxed);
    for (context, is_internal) in [(&DEFAULT, false), (&INTERNAL, true)] {
        let state = job
            .map(|job| State::new(job, Members::strided(0, 1, job.n_pes), Options::default(), is_internal));
        // SAFETY: nothing else refers to the state.
        unsafe { *context.state.get() = state };
        context.open(job);
    }
}

/// Copies the default context's routes into the flat table, or empties that.
fn set_shortcuts(job: &Job, is_wide_atomic: bool, are_open: bool) {
    for pe in job.layout().neighbours(job.pe).iter().map(|&pe| pe as usize) {
        let route: Route = if are_open { job.shm.routes()[pe] } else { Route::UNMAPPED };
        LOCAL_SEGMENTS.set_shortcut(is_wide_atomic, Segment::Heap, pe, route.heap);
        LOCAL_SEGMENTS.set_shortcut(is_wide_atomic, Segment::Globals, pe, route.globals);
    }
}

/// What world PE `pe` is waiting for. Its progress thread answers, whatever its program is doing.
pub fn status_of(pe: usize) -> Snapshot {
    // SAFETY: any bytes make a snapshot.
    unsafe { INTERNAL.get_value("status", status::block(), pe as i32) }
}

impl State {
    fn new(job: &Job, members: Members, options: Options, is_internal: bool) -> Self {
        let gather = || (0..members.len()).map(|index| job.shm.routes()[members.world_pe(index)]).collect();
        let own_routes: Option<Box<[Route]>> = members.consecutive_from().is_none().then(gather);
        let is_observed: bool = !is_internal
            && (job.settings.check || job.settings.profile.is_some() || crate::base::sanitizer::is_present());
        Self {
            members,
            options,
            account: ContextCounters::open(is_internal),
            is_internal,
            observer: is_observed.then(Observer::new),
            own_routes,
            feed: Feed::default(),
        }
    }

    /// The feed serves the peer that reaches other nodes, and only where no two threads can meet in it.
    #[inline(always)]
    fn feed_into(&self, job: &Job, net: &NetPeer) -> Option<&Feed> {
        let is_remote = || job.adapter().is_some_and(|remote| std::ptr::eq(remote, net));
        (self.options.is_exclusive() && is_remote()).then_some(&self.feed)
    }
}

impl Context {
    const fn closed() -> Self {
        Self {
            routes: AtomicPtr::new(std::ptr::null_mut()),
            mapped_pes: AtomicU32::new(0),
            atomic_pes: AtomicU32::new(0),
            is_tracked: AtomicBool::new(true),
            state: UnsafeCell::new(None),
        }
    }

    /// A context on which PEs are numbered as in `members`. It must not be used after finalize.
    pub fn new(routine: Routine, members: Members, options: Options) -> Self {
        let job: &Job = job::current(routine);
        let mut context = Self::closed();
        *context.state.get_mut() = Some(State::new(job, members, options, false));
        context.open(Some(job));
        context
    }

    fn open(&self, job: Option<&Job>) {
        let routes = job.zip(self.try_state()).map(|(job, state)| match &state.own_routes {
            Some(routes) => routes.as_ptr(),
            None => job.shm.routes()[state.members.consecutive_from().unwrap_or(0)..].as_ptr(),
        });
        self.routes.store(routes.unwrap_or(std::ptr::null()).cast_mut(), Relaxed);
        self.is_tracked.store(self.try_state().is_none_or(|state| state.observer.is_some()), Relaxed);
        self.set_limits(job, false);
    }

    fn set_limits(&self, job: Option<&Job>, is_bound: bool) {
        let open = job.zip(self.try_state()).filter(|(_, state)| !is_bound && state.observer.is_none());
        let pes: u32 = open.map_or(0, |(_, state)| state.members.len() as u32);
        let atomic_pes: u32 = if open.is_some_and(|(job, _)| job.loops_atomics_back) { 0 } else { pes };
        self.mapped_pes.store(pes, Release);
        self.atomic_pes.store(atomic_pes, Release);
        if let Some(job) = job.filter(|_| std::ptr::eq(self, &DEFAULT)) {
            set_shortcuts(job, false, pes > 0);
            set_shortcuts(job, true, atomic_pes > 0);
        }
    }

    #[inline(always)]
    fn try_state(&self) -> Option<&State> {
        // SAFETY: see the field.
        unsafe { (*self.state.get()).as_ref() }
    }

    #[inline(always)]
    fn state(&self, routine: Routine) -> &State {
        self.try_state().unwrap_or_else(|| job::not_running(routine))
    }

    pub fn members(&self) -> &Members {
        &self.state("a context").members
    }

    /// The handle through which peers report this context's puts, for tests that post to a peer themselves.
    pub fn put_counter(&self) -> Arc<PeerCounter> {
        // SAFETY: the handle is cloned while the guard is held.
        unsafe { self.state("a context").account.counter(Kind::Put, false).0.clone() }
    }

    /// From now on each call of these kinds adds one to `counter`, in place of the one bound before.
    /// On a private or serialized context this counts as a use of it.
    pub fn bind(&self, events: Events, counter: Option<&Counter>) {
        self.state("binding a counter")
            .account
            .bind(events, counter, |is_bound| self.set_limits(job::try_current(), is_bound));
    }
}

/// A number that differs for each job of this process, and for each time between jobs.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Quiets and drops a context. In checking mode its shell stays, so that a later use is caught.
pub fn destroy(routine: Routine, context: Arc<Context>) {
    settle(routine, &context.state(routine).account);
    if let Some(observer) = context.state(routine).observer.as_ref().filter(|_| instrument::is_checking()) {
        observer.mark_destroyed();
        std::mem::forget(context);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if job::try_current().is_some() {
            settle("destroying a context", &self.state("a context").account);
        }
    }
}

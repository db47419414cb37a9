//! A context's side of the peer API: its worker and its ledger on each peer, and the user's counters that are bound to it.

use std::cell::UnsafeCell;
use std::collections::HashMap;
use std::ops::BitOr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::chaos::ChaosWorker;
use super::trigger_counts::TriggerCounts;
use crate::base::error::Routine;
use crate::base::sweep::push_sweeping;
use crate::instrument;
use crate::job::Job;
use crate::peer::Worker;
use crate::peer::counter::{Counter, Ledger, PeerCounter};
use crate::progress::wait;

/// Kinds of call that a counter can be bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events(u8);

impl Events {
    /// Puts of every form, with or without a signal.
    pub const PUT: Self = Self(1 << Kind::Put as u8);
    pub const GET: Self = Self(1 << Kind::Get as u8);
    /// Atomics, fetching or not, and signal updates without data.
    pub const AMO: Self = Self(1 << Kind::Atomic as u8);
}

impl BitOr for Events {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One of the [`Events`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Put,
    Get,
    Atomic,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Put, Self::Get, Self::Atomic];
}

/// What a kind of operation on mapped memory must do about counters.
#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    None,
    /// Raise this counter, which stays alive for as long as any thread may still do so.
    FastPath(&'a Counter),
    SlowPath,
}

/// How many counters a shared context keeps alive for the fast path. Later ones are counted on the slow path.
const MOST_RETAINED: usize = 4096;

/// The context's state on one peer.
pub(super) struct Connection {
    /// Asked for on first use, and let go when the job ends at the latest.
    worker: UnsafeCell<OnceLock<Arc<dyn Worker>>>,
    ledger: Arc<Ledger>,
    /// The handle for kinds that have no counter bound.
    pub unbound: Arc<PeerCounter>,
    pub is_synchronous: bool,
}

// SAFETY: only `close_all` writes to the cell, while no other thread is in the library.
unsafe impl Sync for Connection {}

impl Connection {
    #[inline(always)]
    fn worker(&self) -> &OnceLock<Arc<dyn Worker>> {
        // SAFETY: as for `Sync`.
        unsafe { &*self.worker.get() }
    }
}

#[derive(Default)]
pub(super) struct Bound {
    counters: [Option<Counter>; 3],
    /// By kind and by peer, the handles of those counters.
    handles: [Vec<Arc<PeerCounter>>; 3],
    /// On a shared context, every counter that the fast path has been given. Another thread may have read its address
    /// just before it was unbound, so it is kept until the context ends.
    retained: HashMap<usize, Counter>,
}

/// Aligned, so that threads on their own contexts share no cache line.
#[repr(align(128))]
pub(super) struct ContextCounters {
    pub job: &'static Job,
    /// In the order of the path table's peers, and then the staging peer and the cross-memory peer.
    connections: Box<[Connection]>,
    /// One thread at a time uses the context.
    pub is_exclusive: bool,
    /// The context is the runtime's own, and may reach the control segment.
    pub is_internal: bool,
    /// By kind. Those that are unbound need no lock.
    is_bound: [AtomicBool; 3],
    bound: RwLock<Bound>,
    /// Threads whose quiet is being starved by other threads' posts.
    starved: AtomicUsize,
    pub triggers: TriggerCounts,
}

static OPEN: Mutex<Vec<Weak<ContextCounters>>> = Mutex::new(Vec::new());

impl ContextCounters {
    pub fn open(job: &'static Job, is_exclusive: bool, is_internal: bool) -> Arc<Self> {
        let connections = job.paths.peers().iter().map(|peer| peer.is_synchronous()).chain([false; 2]).map(
            |is_synchronous| {
                let ledger = Arc::new(Ledger::new(is_internal));
                let unbound = PeerCounter::new(ledger.clone(), None);
                Connection { worker: UnsafeCell::default(), ledger, unbound, is_synchronous }
            },
        );
        let (is_bound, bound, starved, triggers) = Default::default();
        let connections = connections.collect();
        let counters = Arc::new(Self {
            job,
            connections,
            is_exclusive,
            is_internal,
            is_bound,
            bound,
            starved,
            triggers,
        });
        push_sweeping(&mut OPEN.lock(), Arc::downgrade(&counters), |other| other.strong_count() > 0);
        counters
    }

    /// Those of all of this PE's contexts.
    pub fn all() -> Vec<Arc<Self>> {
        OPEN.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Lets go of every context's workers, so that one which is leaked keeps no endpoint open after its job.
    ///
    /// # Safety
    /// No other thread is in the library.
    pub unsafe fn close_all() {
        for counters in std::mem::take(&mut *OPEN.lock()).iter().filter_map(Weak::upgrade) {
            // SAFETY: passed on from our caller.
            counters
                .connections
                .iter()
                .for_each(|connection| drop(unsafe { (*connection.worker.get()).take() }));
        }
    }

    #[inline(always)]
    pub fn connection(&self, peer: usize) -> &Connection {
        &self.connections[peer]
    }

    /// The context's worker on a peer.
    #[inline(always)]
    pub fn worker(&self, peer: usize) -> &dyn Worker {
        &**self.shared_worker(peer)
    }

    #[inline(always)]
    fn shared_worker(&self, peer: usize) -> &Arc<dyn Worker> {
        self.connections[peer].worker().get_or_init(|| self.open_worker(peer))
    }

    #[cold]
    fn open_worker(&self, peer: usize) -> Arc<dyn Worker> {
        let paths = &self.job.paths;
        let worker = match paths.peers().get(peer) {
            Some(peer) => peer.worker(self.is_exclusive),
            None if peer == paths.cross_memory_index() => paths.cross_memory_worker(),
            None => return paths.staging_worker(|network| self.shared_worker(network).clone()),
        };
        match self.job.settings.chaos.filter(|_| !self.is_internal) {
            Some(seed) => ChaosWorker::around(worker, seed, self.job.pe),
            None => worker,
        }
    }

    /// Whether a fence has to wait, because no worker can order all that is in flight before all that may follow.
    #[inline]
    pub fn must_wait_to_fence(&self) -> bool {
        self.job.paths.has_split_paths()
            || self.connections[self.job.paths.staging_index()..].iter().any(|late| !late.ledger.is_drained())
    }

    /// The workers that have operations of this context in flight.
    #[inline]
    pub fn busy_workers(&self) -> impl Iterator<Item = &dyn Worker> {
        let busy = self.connections.iter().filter(|connection| !connection.ledger.is_drained());
        busy.filter_map(|connection| Some(&**connection.worker().get()?))
    }

    /// `publish` learns each kind's binding before another binding can start, and before the old counter is let go.
    pub fn bind(&self, events: Events, counter: Option<&Counter>, publish: impl FnOnce([Binding<'_>; 3])) {
        let (mut bound, mut replaced) = (self.bound.write(), Vec::new());
        if let Some(counter) = counter.filter(|_| !self.is_exclusive && bound.retained.len() < MOST_RETAINED)
        {
            bound.retained.insert(counter.identity(), counter.clone());
        }
        for kind in
            Kind::ALL.into_iter().filter(|&kind| events.0 & 1 << kind as u8 != 0).map(|kind| kind as usize)
        {
            let handle =
                |connection: &Connection| PeerCounter::new(connection.ledger.clone(), counter.cloned());
            bound.handles[kind] = self.connections.iter().map(handle).collect();
            replaced.push(std::mem::replace(&mut bound.counters[kind], counter.cloned()));
            self.is_bound[kind].store(counter.is_some(), Release);
        }
        publish(self.bindings(&bound));
    }

    /// Tells `publish` the bindings again.
    pub fn republish(&self, publish: impl FnOnce([Binding<'_>; 3])) {
        publish(self.bindings(&self.bound.read()));
    }

    fn bindings<'a>(&self, bound: &'a Bound) -> [Binding<'a>; 3] {
        bound.counters.each_ref().map(|counter| match counter {
            None => Binding::None,
            Some(counter) if self.is_exclusive || bound.retained.contains_key(&counter.identity()) => {
                Binding::FastPath(counter)
            }
            Some(_) => Binding::SlowPath,
        })
    }

    #[inline(always)]
    pub fn is_bound(&self, kind: Kind) -> bool {
        self.is_bound[kind as usize].load(Acquire)
    }

    /// Whether an operation of `kind` has no counter bound, and no quiet to give way to.
    #[inline(always)]
    pub fn is_plain(&self, kind: Kind) -> bool {
        !self.is_bound(kind) && !self.is_starving_a_quiet()
    }

    /// The handle that a peer reports operations of `kind` to, and what keeps it from being replaced.
    ///
    /// # Safety
    /// The handle is not used after the guard is dropped, and nothing waits until then.
    #[inline(always)]
    pub unsafe fn handle(
        &self,
        kind: Kind,
        peer: usize,
    ) -> (&Arc<PeerCounter>, Option<RwLockReadGuard<'_, Bound>>) {
        if !self.is_bound(kind) {
            return (&self.connections[peer].unbound, None);
        }
        let guard = (!self.is_exclusive).then(|| self.bound.read());
        // SAFETY: there is no writer: either this thread has the lock, or no other may use the context now.
        (unsafe { &(&(*self.bound.data_ptr()).handles[kind as usize])[peer] }, guard)
    }

    /// Whether there was a moment during the call at which no operation was in flight and none was due.
    #[inline]
    pub fn is_drained(&self) -> bool {
        // A completion makes a trigger due before it is counted, and a trigger is issued before it stops being due.
        // So the three are read in this order.
        let ledgers = self.connections.iter().map(|connection| &connection.ledger);
        let finished: u64 = ledgers.clone().map(|ledger| ledger.finished()).sum();
        self.triggers.due.load(Acquire) == 0 && finished == ledgers.map(|ledger| ledger.issued()).sum::<u64>()
    }

    /// Of the operations that outlived their calls, how many were issued, have completed and have failed.
    pub fn totals(&self) -> [u64; 3] {
        let add = |sums: [u64; 3], parts: [u64; 3]| std::array::from_fn(|index| sums[index] + parts[index]);
        self.connections.iter().map(|connection| connection.ledger.totals()).fold([0; 3], add)
    }

    /// A quiet: waits until every operation that has been issued, or is due, has completed or failed.
    #[inline]
    pub fn drain(self: &Arc<Self>, routine: Routine) {
        self.triggers.begin_fence();
        let _observed = instrument::quiet(routine, &**self, &self.is_internal);
        if !self.is_drained() {
            self.await_completion(routine);
        }
    }

    pub fn await_completion(self: &Arc<Self>, routine: Routine) {
        /// Far more than other threads could post during a round trip, unless they never stop.
        const OVERTAKEN: u64 = 4096;
        let (issued, mut starved) = (self.totals()[0], None);
        self.wait_until(routine, || {
            if starved.is_none() && self.totals()[0] - issued > OVERTAKEN {
                starved = Some(Starved::on(self));
            }
            self.is_drained()
        });
    }

    /// Waits until at most `most` due operations have yet to be handed to their peers.
    pub fn await_triggers(&self, routine: Routine, most: usize) {
        wait::until_answered(routine, || self.describe(), || self.triggers.due.load(Acquire) <= most);
    }

    pub fn is_starving_a_quiet(&self) -> bool {
        self.starved.load(Relaxed) > 0
    }

    /// Holds a poster back while that lets another thread's quiet finish.
    #[inline(always)]
    pub fn give_way(&self, routine: Routine) {
        if self.starved.load(Relaxed) > 0 {
            self.wait_until(routine, || self.starved.load(Relaxed) == 0 || self.is_drained());
        }
    }

    /// Waits for completions, and drives the context's workers meanwhile, whichever thread has posted to them.
    fn wait_until(&self, routine: Routine, mut is_done: impl FnMut() -> bool) {
        let attend_unless_done = || {
            is_done() || {
                self.busy_workers().for_each(Worker::attend);
                false
            }
        };
        wait::until_complete(routine, || self.describe(), attend_unless_done);
    }

    fn describe(&self) -> String {
        let [issued, completed, _] = self.totals();
        let awaited = self.job.paths.asynchronous().iter().flat_map(|peer| peer.awaited_pes());
        let pes: Vec<String> = awaited.take(8).map(|pe| pe.to_string()).collect();
        let due = match self.triggers.due.load(Relaxed) {
            0 => String::new(),
            due => format!(" {due} triggered and yet to leave,"),
        };
        format!(
            "on a context with {issued} issued, {completed} completed,{due} waiting on PE {}",
            pes.join(", ")
        )
    }
}

/// While it lives, new operations of the context wait for those in flight.
pub(super) struct Starved(Arc<ContextCounters>);

impl Starved {
    pub fn on(counters: &Arc<ContextCounters>) -> Self {
        counters.starved.fetch_add(1, Relaxed);
        Self(counters.clone())
    }
}

impl Drop for Starved {
    fn drop(&mut self) {
        self.0.starved.fetch_sub(1, Relaxed);
    }
}

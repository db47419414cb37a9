//! A context's counters: its own two ledgers, and the user's counters that are bound to it.

use std::ops::BitOr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::trigger_counts::TriggerCounts;
use crate::base::error::Routine;
use crate::base::sweep::push_sweeping;
use crate::instrument::rules::Loans;
use crate::job;
use crate::peer::counter::{Counter, Ledger, PeerCounter};
use crate::progress::wait;

/// Kinds of call that a counter can be bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events(u8);

impl Events {
    /// Puts of every form, with or without a signal.
    pub const PUT: Self = Self(1);
    pub const GET: Self = Self(2);
    /// Atomics, fetching or not, and signal updates without data.
    pub const AMO: Self = Self(4);
}

impl BitOr for Events {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Put,
    Get,
    Atomic,
    FetchingAtomic,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Put, Self::Get, Self::Atomic, Self::FetchingAtomic];

    fn is_among(self, events: Events) -> bool {
        events.0 & [Events::PUT, Events::GET, Events::AMO, Events::AMO][self as usize].0 != 0
    }

    /// Its index in [`ContextCounters::ledgers`].
    fn ledger(self) -> usize {
        usize::from(matches!(self, Self::Get | Self::FetchingAtomic))
    }
}

type ByKind = [Arc<PeerCounter>; 4];

/// Aligned, so that threads on their own contexts share no cache line.
#[repr(align(128))]
pub(crate) struct ContextCounters {
    /// Of writes, and of reads.
    ledgers: [Arc<Ledger>; 2],
    /// By kind, for when no counter is bound; these need no lock.
    unbound: ByKind,
    bound: RwLock<ByKind>,
    is_bound: AtomicBool,
    /// Threads whose quiet is being starved by other threads' posts.
    starved: AtomicUsize,
    pub triggers: TriggerCounts,
    /// Filled only in checking mode.
    pub loans: Mutex<Loans>,
}

static OPEN: Mutex<Vec<Weak<ContextCounters>>> = Mutex::new(Vec::new());

impl ContextCounters {
    pub fn open(is_internal: bool) -> Arc<Self> {
        let ledgers: [Arc<Ledger>; 2] = [(); 2].map(|()| Arc::new(Ledger::new(is_internal)));
        let unbound = Kind::ALL.map(|kind| PeerCounter::new(ledgers[kind.ledger()].clone(), None));
        let (is_bound, starved, triggers, loans) = Default::default();
        let account = Arc::new(Self {
            ledgers,
            bound: RwLock::new(unbound.clone()),
            unbound,
            is_bound,
            starved,
            triggers,
            loans,
        });
        push_sweeping(&mut OPEN.lock(), Arc::downgrade(&account), |account| account.strong_count() > 0);
        account
    }

    /// The accounts of all of this PE's contexts.
    pub fn all() -> Vec<Arc<Self>> {
        OPEN.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// `changed` learns whether any counter is bound now, before another binding can start.
    pub fn bind(&self, events: Events, counter: Option<&Counter>, changed: impl FnOnce(bool)) {
        let mut bound = self.bound.write();
        for kind in Kind::ALL.into_iter().filter(|kind| kind.is_among(events)) {
            bound[kind as usize] = PeerCounter::new(self.ledgers[kind.ledger()].clone(), counter.cloned());
        }
        let is_bound: bool = bound.iter().any(|counter| counter.is_bound());
        self.is_bound.store(is_bound, Release);
        changed(is_bound);
    }

    pub fn is_bound(&self) -> bool {
        self.is_bound.load(Acquire)
    }

    /// The handle that a peer reports operations of `kind` to, and what keeps it from being replaced.
    ///
    /// # Safety
    /// The handle is not used after the guard is dropped, and nothing waits until then. With
    /// `is_exclusive`, no other thread is binding a counter.
    #[inline(always)]
    pub unsafe fn counter(
        &self,
        kind: Kind,
        is_exclusive: bool,
    ) -> (&Arc<PeerCounter>, Option<RwLockReadGuard<'_, ByKind>>) {
        if !self.is_bound.load(Acquire) {
            return (&self.unbound[kind as usize], None);
        }
        let guard = (!is_exclusive).then(|| self.bound.read());
        // SAFETY: there is no writer.
        (unsafe { &(*self.bound.data_ptr())[kind as usize] }, guard)
    }

    /// Whether there was a moment during the call at which no operation was in flight and none was due.
    #[inline]
    pub fn is_settled(&self) -> bool {
        // A completion makes a trigger due before it is counted, and a trigger is issued before it stops being due.
        // So the three are read in this order.
        let [writes, reads] = &self.ledgers;
        let finished = writes.finished() + reads.finished();
        self.triggers.due.load(Acquire) == 0 && finished == writes.issued() + reads.issued()
    }

    pub fn has_operations_in_flight(&self) -> bool {
        !self.ledgers.iter().all(|ledger| ledger.is_settled())
    }

    /// Waits until at most `most` due operations have yet to be handed to their peers.
    pub fn await_triggers(&self, routine: Routine, most: usize) {
        wait::until_answered(routine, || self.describe(), || self.triggers.due.load(Acquire) <= most);
    }

    /// Issued, completed and failed.
    pub fn totals(&self) -> [u64; 3] {
        let [writes, reads] = [0, 1].map(|ledger| self.ledgers[ledger].totals());
        [0, 1, 2].map(|count| writes[count] + reads[count])
    }

    /// Waits until completed and failed add up to issued, and no triggered operation is due.
    pub fn settle(self: &Arc<Self>, routine: Routine) {
        // Far more than other threads could add during a round trip, unless they never stop.
        const OVERTAKEN: u64 = 4096;
        let issued: u64 = self.totals()[0];
        let mut starved = None;
        wait::until_complete(
            routine,
            || self.describe(),
            || {
                if starved.is_none() && self.totals()[0] - issued > OVERTAKEN {
                    starved = Some(Starved::on(self));
                }
                self.is_settled()
            },
        );
    }

    /// Holds a poster back while that lets another thread's quiet finish.
    #[inline(always)]
    pub fn give_way(&self, routine: Routine) {
        if self.starved.load(Relaxed) > 0 {
            wait::until_complete(
                routine,
                || self.describe(),
                || self.starved.load(Relaxed) == 0 || self.is_settled(),
            );
        }
    }

    pub fn describe(&self) -> String {
        let [issued, completed, _] = self.totals();
        let awaited =
            job::try_current().into_iter().flat_map(|job| job.nets()).flat_map(|net| net.awaited_pes());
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

/// While it lives, new operations on the account wait for those in flight.
pub(super) struct Starved(Arc<ContextCounters>);

impl Starved {
    pub fn on(account: &Arc<ContextCounters>) -> Self {
        account.starved.fetch_add(1, Relaxed);
        Self(account.clone())
    }
}

impl Drop for Starved {
    fn drop(&mut self) {
        self.0.starved.fetch_sub(1, Relaxed);
    }
}

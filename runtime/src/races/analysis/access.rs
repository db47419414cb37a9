//! An access to memory, and the rules for when it is over.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use smallvec::SmallVec;

use super::clock::{Epoch, Slot, Stamp};
use crate::base::sweep::push_sweeping;
use crate::races::record::{AtomicType, Kind, SiteId, Update};

/// The components that say how far one strand's operations on one context have come. Each holds a time of that strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Route {
    /// The index of the context, among those of all PEs.
    pub context: u32,
    pub target: u32,
    /// The operations up to this time are complete.
    pub quieted: Slot,
    /// The operations up to this time have had a fence.
    pub fenced: Slot,
    /// The puts and atomics to the target up to this time have arrived.
    pub delivered: Slot,
    /// The operations on the target up to this time are complete.
    pub completed: Slot,
}

/// The times at which strands saw an operation's effect, and so know that it is complete.
#[derive(Debug, Default)]
pub(super) struct Witnesses {
    epochs: RefCell<SmallVec<[Epoch; 1]>>,
    /// What the first of them on the target knew by then.
    pub first_stamp: OnceCell<Stamp>,
    /// Those of earlier signals to the same word, for which this one now stands.
    inherited: RefCell<Vec<Weak<Witnesses>>>,
}

impl Witnesses {
    pub fn add(&self, epoch: Epoch) {
        let inherited = self.inherited.borrow();
        inherited
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|earlier| earlier.epochs.borrow_mut().push(epoch));
        self.epochs.borrow_mut().push(epoch);
    }

    pub fn copy(&self) -> Self {
        Self { epochs: self.epochs.clone(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.epochs.borrow().is_empty()
    }

    pub fn inherit(&self, earlier: &Rc<Self>) {
        let (mut own, mut theirs) = (self.inherited.borrow_mut(), earlier.inherited.take());
        // Appending the shorter list keeps a long stream of signals from costing quadratic time.
        if own.len() < theirs.len() {
            std::mem::swap(&mut *own, &mut theirs);
        }
        for entry in theirs.into_iter().chain([Rc::downgrade(earlier)]) {
            push_sweeping(&mut own, entry, |entry| entry.strong_count() > 0);
        }
    }
}

/// What makes an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Agent {
    /// A load or a store of the program's, or an atomic of its language.
    Program,
    /// A put, get or atomic, at its target.
    Remote,
    /// The same, in its buffer on the calling PE.
    Local,
    Collective,
}

/// A read or write that may cover many bytes. It lasts from its call until any of `end`, `route` and `witnesses` says
/// that it is over.
#[derive(Clone, Debug)]
pub(super) struct Access {
    /// The PE that makes it, and the line there.
    pub pe: u32,
    pub site: SiteId,
    pub kind: Kind,
    pub agent: Agent,
    pub issued: Epoch,
    /// `issued` if it ends with its call, and else its position on a counter, if it has one.
    pub end: Option<Epoch>,
    pub route: Option<Route>,
    pub witnesses: Option<Rc<Witnesses>>,
    /// What a wait that this access ends gets to know.
    pub release: Option<Stamp>,
    pub update: Option<Update>,
    pub is_signal: bool,
}

impl Access {
    /// An access that is over when its call returns.
    pub fn immediate(pe: u32, site: SiteId, kind: Kind, agent: Agent, issued: Epoch) -> Self {
        let (route, witnesses, release, update, is_signal) = Default::default();
        Self {
            pe,
            site,
            kind,
            agent,
            issued,
            end: Some(issued),
            route,
            witnesses,
            release,
            update,
            is_signal,
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self.kind, Kind::Write | Kind::AtomicUpdate(_))
    }

    pub fn atomic_type(&self) -> Option<AtomicType> {
        match self.kind {
            Kind::AtomicRead(its_type) | Kind::AtomicUpdate(its_type) => Some(its_type),
            Kind::Read | Kind::Write => None,
        }
    }

    pub fn is_atomic(&self) -> bool {
        self.atomic_type().is_some()
    }

    /// Whether it is part of the delivery of a put or an atomic. A fence orders those, but no get and no fetched value.
    pub fn is_delivery(&self) -> bool {
        match self.agent {
            Agent::Remote => self.kind != Kind::Read,
            Agent::Local => self.kind == Kind::Read,
            Agent::Program | Agent::Collective => false,
        }
    }

    pub fn is_seen(&self) -> bool {
        self.witnesses.as_ref().is_some_and(|witnesses| !witnesses.is_empty())
    }

    /// Whether a strand with this stamp knows that the access is over.
    pub fn is_over_for(&self, stamp: &Stamp) -> bool {
        let has_passed = |slot: Slot| stamp.get(slot) >= self.issued.time;
        let has_seen =
            |witnesses: &Rc<Witnesses>| witnesses.epochs.borrow().iter().any(|&epoch| stamp.knows(epoch));
        self.end.is_some_and(|end| stamp.knows(end))
            || self.route.is_some_and(|route| {
                has_passed(route.quieted)
                    || has_passed(route.completed)
                    || (has_passed(route.delivered) && self.is_delivery())
            })
            || self.witnesses.as_ref().is_some_and(has_seen)
    }

    pub fn is_fenced_for(&self, stamp: &Stamp) -> bool {
        self.route.is_some_and(|route| stamp.get(route.fenced) >= self.issued.time)
    }

    /// Whether a fence between the two would order them.
    pub fn can_be_fenced_from(&self, later: &Self) -> bool {
        let path = |access: &Self| access.route.map(|route| (route.context, route.target));
        self.is_delivery() && later.is_delivery() && later.agent == Agent::Remote && path(self) == path(later)
    }

    /// Whether it is over before `later` begins, which was issued with this stamp.
    pub fn precedes(&self, later: &Self, stamp: &Stamp) -> bool {
        self.is_over_for(stamp) || (self.is_fenced_for(stamp) && self.can_be_fenced_from(later))
    }

    /// Races between the loads and stores of one PE's threads are left to ThreadSanitizer.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let are_alike = match [self.agent, other.agent].map(|agent| agent == Agent::Program) {
            [true, true] => self.pe == other.pe || (self.is_atomic() && other.is_atomic()),
            [false, false] => self.is_atomic() && self.atomic_type() == other.atomic_type(),
            _ => false,
        };
        (self.writes() || other.writes()) && !are_alike
    }

    /// Whether `later` is the same kind of access by the same strand on the same way, and so is over no earlier.
    #[inline(always)]
    pub fn is_repeated_by(&self, later: &Self) -> bool {
        self.issued.slot == later.issued.slot
            && self.kind == later.kind
            && self.route == later.route
            && self.end.map(|end| end.slot) == later.end.map(|end| end.slot)
            && (self.witnesses.is_some() == later.witnesses.is_some() || self.is_seen())
    }

    /// Whether one of the two can stand for both in the shadow.
    pub fn is_same(&self, other: &Self) -> bool {
        let facts = |access: &Self| (access.site, access.agent, access.issued, access.end, access.update);
        facts(self) == facts(other) && self.witnesses.is_none() && self.is_repeated_by(other)
    }
}

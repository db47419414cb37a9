//! Vector clocks. Besides one component for each thread, they have some that say which operations are complete.

use std::rc::Rc;

/// The index of a component.
pub(super) type Slot = u32;

/// A time of one component. Times start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Epoch {
    pub slot: Slot,
    pub time: u64,
}

/// Hands out components.
#[derive(Default)]
pub(super) struct Slots(Slot);

impl Slots {
    pub fn add(&mut self) -> Slot {
        self.0 += 1;
        self.0 - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Clock(Vec<u64>);

impl Clock {
    pub fn get(&self, slot: Slot) -> u64 {
        self.0.get(slot as usize).copied().unwrap_or(0)
    }

    pub fn raise(&mut self, Epoch { slot, time }: Epoch) {
        let slot = slot as usize;
        self.0.resize(self.0.len().max(slot + 1), 0);
        self.0[slot] = self.0[slot].max(time);
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }

    pub fn join_stamp(&mut self, stamp: &Stamp) {
        if self.get(stamp.own.slot) < stamp.since {
            self.join(&stamp.others);
        }
        self.raise(stamp.own);
    }
}

/// What a thread knew at one moment. It is cheap to copy, because the other components change only when it synchronises.
#[derive(Clone, Debug)]
pub(super) struct Stamp {
    pub own: Epoch,
    others: Rc<Clock>,
    /// The thread's time at which `others` last changed. Whoever knows that time knows all of them.
    since: u64,
}

impl Stamp {
    pub fn get(&self, slot: Slot) -> u64 {
        if slot == self.own.slot { self.own.time } else { self.others.get(slot) }
    }

    pub fn knows(&self, epoch: Epoch) -> bool {
        self.get(epoch.slot) >= epoch.time
    }
}

/// A strand, by its index, and its PE.
#[derive(Clone, Copy)]
pub(super) struct Actor {
    pub pe: u32,
    pub strand: usize,
}

/// A sequence of events: a thread, or a chain of triggered operations.
pub(super) struct Strand {
    stamp: Stamp,
    /// An operation carries the present stamp, so an access that ends from now on needs a later time.
    is_published: bool,
}

impl Strand {
    pub fn new(slot: Slot) -> Self {
        let stamp = Stamp { own: Epoch { slot, time: 1 }, others: Rc::default(), since: 1 };
        Self { stamp, is_published: false }
    }

    pub fn stamp(&self) -> &Stamp {
        &self.stamp
    }

    pub fn tick(&mut self) {
        self.stamp.own.time += 1;
        self.is_published = false;
    }

    /// A time that no other strand knows yet.
    pub fn now(&mut self) -> Epoch {
        if self.is_published {
            self.tick();
        }
        self.stamp.own
    }

    /// The stamp for an operation that another strand may see. Operations in a row share one.
    pub fn publish(&mut self) -> Stamp {
        self.is_published = true;
        self.stamp.clone()
    }

    pub fn release(&mut self, clock: &mut Clock) {
        clock.join_stamp(&self.stamp);
        self.tick();
    }

    /// Begins a new time, and returns the other components for changing.
    fn advance(&mut self) -> &mut Clock {
        self.tick();
        self.stamp.since = self.stamp.own.time;
        Rc::make_mut(&mut self.stamp.others)
    }

    pub fn learn(&mut self, epoch: Epoch) {
        if !self.stamp.knows(epoch) {
            self.advance().raise(epoch);
        }
    }

    pub fn acquire(&mut self, clock: &Clock) {
        if (0..).zip(&clock.0).any(|(slot, &time)| !self.stamp.knows(Epoch { slot, time })) {
            self.advance().join(clock);
        }
    }

    pub fn acquire_stamp(&mut self, stamp: &Stamp) {
        if !self.stamp.knows(stamp.own) {
            self.advance().join_stamp(stamp);
        }
    }
}

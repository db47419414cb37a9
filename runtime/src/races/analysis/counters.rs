//! Counters. A count says how many operations are complete but not which, so the earliest are taken to be.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::clock::{Actor, Clock, Epoch, Slot, Slots, Stamp, Strand};
use super::history::History;
use crate::instrument::CounterId;

pub(super) struct Counter {
    serial: u64,
    slot: Slot,
    /// The operations of earlier counters that have used the same component.
    before: u64,
    issued: u64,
    /// What those knew who have raised the counter, or have issued an operation that raises it.
    pub released: Clock,
    /// The program's own additions, and the operations and collectives that it counts.
    pub additions: History,
    pub completions: History,
}

impl Counter {
    /// Counts one more operation, and returns its position.
    pub fn issue(&mut self) -> u64 {
        self.issued += 1;
        self.issued
    }

    /// How many operations a count shows to be complete, to a strand that had this stamp before it saw that.
    pub fn operations_in(&self, count: u64, stamp: &Stamp) -> u64 {
        count.saturating_sub(self.additions.known_from(0, stamp))
    }

    /// The time at which the first `count` operations are complete.
    pub fn epoch(&self, count: u64) -> Epoch {
        Epoch { slot: self.slot, time: self.before + count.min(self.issued) }
    }
}

#[derive(Default)]
pub(super) struct Counters {
    /// By PE and address.
    live: FxHashMap<(u32, usize), Counter>,
    /// By strand, the components of the counters that it has abandoned, each with a last time that it knows.
    spare: FxHashMap<usize, Vec<Epoch>>,
}

impl Counters {
    pub fn get(&mut self, Actor { pe, strand }: Actor, id: CounterId, slots: &mut Slots) -> &mut Counter {
        let new = |Epoch { slot, time: before }| Counter {
            serial: id.serial,
            slot,
            before,
            issued: 0,
            released: Clock::default(),
            additions: History::default(),
            completions: History::default(),
        };
        let unused = || {
            new(self
                .spare
                .get_mut(&strand)
                .and_then(Vec::pop)
                .unwrap_or_else(|| Epoch { slot: slots.add(), time: 0 }))
        };
        let counter = self.live.entry((pe, id.address)).or_insert_with(unused);
        if counter.serial != id.serial {
            *counter = new(counter.epoch(u64::MAX));
        }
        counter
    }

    /// Whether a strand with this stamp may know that a counter has reached `count`. It may if the log does not say how
    /// the counter came to.
    pub fn may_know(&self, pe: u32, id: CounterId, count: u64, stamp: &Stamp) -> bool {
        self.live.get(&(pe, id.address)).filter(|counter| counter.serial == id.serial).is_none_or(|counter| {
            let Counter { additions, completions, .. } = counter;
            let total = additions.total().saturating_add(completions.total());
            total < count || additions.known(stamp).saturating_add(completions.known(stamp)) >= count
        })
    }

    /// A strand has abandoned a counter. A count of the next one must not seem to complete its operations.
    pub fn abandon(&mut self, Actor { pe, strand: index }: Actor, id: CounterId, strand: &mut Strand) {
        let Entry::Occupied(mut counter) = self.live.entry((pe, id.address)) else { return };
        let last = counter.get().epoch(u64::MAX);
        let completions = &counter.get().completions;
        if completions.known(strand.stamp()) == completions.total() {
            strand.learn(last);
            counter.remove();
            self.spare.entry(index).or_default().push(last);
        } else {
            counter.get_mut().released = Clock::default();
        }
    }
}

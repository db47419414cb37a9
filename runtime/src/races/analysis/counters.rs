//! Counters. A count says how many operations are complete but not which, so the earliest are taken to be.

use rustc_hash::FxHashMap;

use super::clock::{Clock, Epoch, Slot, Slots};
use crate::instrument::CounterId;

pub(super) struct Counter {
    serial: u64,
    slot: Slot,
    /// The operations of earlier counters that have used the same component.
    before: u64,
    issued: u64,
    /// What those knew who have raised the counter, or have issued an operation that raises it.
    pub released: Clock,
}

impl Counter {
    /// Counts one more operation, and returns its position.
    pub fn issue(&mut self) -> u64 {
        self.issued += 1;
        self.issued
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
    /// The components that no counter uses now, each with its last time.
    spare: Vec<Epoch>,
}

impl Counters {
    pub fn get(&mut self, pe: u32, id: CounterId, slots: &mut Slots) -> &mut Counter {
        let new = |Epoch { slot, time: before }| Counter {
            serial: id.serial,
            slot,
            before,
            issued: 0,
            released: Clock::default(),
        };
        let unused = || new(self.spare.pop().unwrap_or_else(|| Epoch { slot: slots.add(), time: 0 }));
        let counter = self.live.entry((pe, id.address)).or_insert_with(unused);
        if counter.serial != id.serial {
            *counter = new(counter.epoch(u64::MAX));
        }
        counter
    }

    pub fn remove(&mut self, pe: u32, id: CounterId) {
        self.spare.extend(self.live.remove(&(pe, id.address)).map(|counter| counter.epoch(u64::MAX)));
    }
}

//! What a `shmemx_cntr_t` points to.

use parking_lot::Mutex;
use tally::raw::counter::{Counter, Hold};
use tally::raw::triggered::{self, Trigger};

pub struct UserCounter {
    pub counter: Counter,
    _hold: Hold,
    /// Operations that may still be waiting for this counter, with their thresholds.
    triggers: Mutex<Vec<(u64, Trigger)>>,
}

impl UserCounter {
    pub fn new(counter: Counter) -> Self {
        Self { _hold: Hold::on(&counter), counter, triggers: Mutex::default() }
    }

    pub fn remember(&self, threshold: u64, trigger: Trigger) {
        triggered::remember(&mut self.triggers.lock(), (threshold, trigger), |(_, trigger)| {
            !trigger.has_fired()
        });
    }

    /// Cancels the operations with at least this threshold, and counts those that had not left.
    pub fn cancel_from(&self, lowest: u64) -> usize {
        let mut triggers = self.triggers.lock();
        let chosen = triggers.extract_if(.., |(threshold, _)| *threshold >= lowest);
        chosen.map(|(_, trigger)| usize::from(trigger.cancel())).sum()
    }
}

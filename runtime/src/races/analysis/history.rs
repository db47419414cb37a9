//! The latest updates of a counter or a signal word, from which follows how high a strand knows it to be.

use std::collections::VecDeque;

use super::access::{Access, Agent};
use super::clock::{Epoch, Stamp};
use crate::races::record::{Kind, Update};

/// How many updates are told apart. Every strand is taken to know the earlier ones.
const MOST_ENTRIES: usize = 16;

#[derive(Default)]
pub(super) struct History {
    /// The value before the entries.
    start: u64,
    entries: VecDeque<Access>,
}

/// The most that an update can make of a value. One whose effect is not known can make anything of it.
fn raised(value: u64, access: &Access) -> u64 {
    match access.update {
        Some(Update::Add(amount)) => value.saturating_add(amount),
        Some(Update::Set(new)) => value.max(new),
        None => u64::MAX,
    }
}

/// An entry that is over at `time`. It is never reported, so it names no PE and no line.
pub(super) fn entry(update: Update, time: Epoch) -> Access {
    Access { update: Some(update), ..Access::immediate(0, 0, Kind::Write, Agent::Program, time) }
}

impl History {
    pub fn push(&mut self, access: Access) {
        if self.entries.len() == MOST_ENTRIES {
            self.start = self.entries.pop_front().iter().fold(self.start, raised);
        }
        self.entries.push_back(Access { release: None, ..access });
    }

    /// The value once all updates are over.
    pub fn total(&self) -> u64 {
        self.entries.iter().fold(self.start, raised)
    }

    /// The highest value that a strand with this stamp may know of.
    pub fn known(&self, stamp: &Stamp) -> u64 {
        self.known_from(self.start, stamp)
    }

    /// What that strand is sure to know of the entries alone, added to `start`.
    pub fn known_from(&self, start: u64, stamp: &Stamp) -> u64 {
        self.entries.iter().filter(|access| access.is_over_for(stamp)).fold(start, raised)
    }
}

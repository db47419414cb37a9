//! Keeps every relay in the job until no PE needs one.
//!
//! A PE that has left the job's last barrier may still be the relay of one that has not. So a further barrier runs up
//! and down a tree of links, which needs no relay itself.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::switch::Switch;
use super::wire::Kind;

/// How the thread that ends the job talks to the router, which acts when it is polled.
#[derive(Default)]
pub struct RelayDuty {
    has_finished: AtomicBool,
    is_over: AtomicBool,
}

impl RelayDuty {
    /// Says that this PE expects no further packet, not even an acknowledgement.
    pub fn finish(&self) {
        self.has_finished.store(true, Relaxed);
    }

    /// Whether every PE has finished, so that this one may close its endpoint.
    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }
}

pub struct Closing {
    pub duty: Arc<RelayDuty>,
    /// Link numbers.
    parent: Option<usize>,
    children: Vec<usize>,
    has_reported: bool,
}

impl Closing {
    pub fn new(switch: &Switch) -> Self {
        let is_child = |&index: &usize| switch.grid.parent(switch.links[index].pe) == Some(switch.pe);
        Self {
            duty: Arc::default(),
            parent: switch.grid.parent(switch.pe).and_then(|parent| switch.link_to(parent)),
            children: (0..switch.links.len()).filter(is_child).collect(),
            has_reported: false,
        }
    }

    /// Takes the barrier as far as it can go. A PE whose link has failed is not waited for.
    #[inline]
    pub fn advance(&mut self, switch: &mut Switch) {
        if !self.duty.has_finished.load(Relaxed) {
            return;
        }
        let has_spoken = |switch: &Switch, index: usize| {
            switch.links[index].has_heard_farewell || switch.links[index].failure.is_some()
        };
        let tell = |switch: &mut Switch, index: usize, kind: Kind| {
            switch.links[index].farewell = Some(kind);
            switch.mark_pending(index);
        };
        if !self.has_reported && self.children.iter().all(|&child| has_spoken(switch, child)) {
            self.has_reported = true;
            self.parent.into_iter().for_each(|parent| tell(switch, parent, Kind::Finished));
        }
        if self.has_reported
            && !switch.is_released
            && self.parent.is_none_or(|parent| has_spoken(switch, parent))
        {
            switch.is_released = true;
            self.children.iter().for_each(|&child| tell(switch, child, Kind::Released));
        }
        let is_told =
            |&child: &usize| switch.links[child].farewell.is_none() || switch.links[child].failure.is_some();
        self.duty.is_over.store(switch.is_released && self.children.iter().all(is_told), Relaxed);
    }
}

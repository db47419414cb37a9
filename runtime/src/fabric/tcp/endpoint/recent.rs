//! What polling remembers of recent arrivals, in order to read the busiest connection first.

use std::time::Instant;

use rustix::event::epoll;

use crate::fabric::tcp::connections::LISTENER;

const READY_AT_ONCE: usize = 64;

pub(super) struct RecentArrivals {
    /// The connection of the last arrival, and how many in a row came on it.
    pub latest: usize,
    pub streak: u32,
    /// When epoll was last asked about the other connections.
    pub asked_at: Instant,
    /// The last poll returned early with an arrival, so the next must check whether other connections are due.
    pub has_hurried: bool,
    pub ready: Vec<epoll::Event>,
}

impl RecentArrivals {
    pub(super) fn new() -> Self {
        let ready = Vec::with_capacity(READY_AT_ONCE);
        Self { latest: LISTENER, streak: 0, asked_at: Instant::now(), has_hurried: false, ready }
    }

    /// Makes the next poll look at every socket.
    pub(super) fn widen(&mut self) {
        self.streak = 0;
    }

    pub(super) fn note_arrival(&mut self, index: usize) {
        self.streak = if self.latest == index { self.streak.saturating_add(1) } else { 1 };
        self.latest = index;
    }
}

//! What the progress thread remembers of a worker between its turns.

use std::os::fd::RawFd;
use std::time::Instant;

use crate::peer::net::busy_poll::BusyPoll;

/// What the progress thread is waiting for on this worker's behalf.
#[derive(Clone, Copy)]
pub(super) enum Watch {
    /// Nothing: it polls the worker whenever it wakes.
    Polling,
    /// The end of a tick in which the program has not driven the worker.
    Tick,
    /// A ring from the thread that has the lock, or a patient tick in case that thread has missed the request.
    Unlocking,
    /// An arrival, which makes this descriptor readable, or else the time at which acknowledgements are due.
    Arrival(RawFd, Option<Instant>),
}

pub(super) struct Watcher {
    pub watch: Watch,
    pub last_active: Instant,
    pub busy_poll: BusyPoll,
}

impl Default for Watcher {
    fn default() -> Self {
        Self { watch: Watch::Polling, last_active: Instant::now(), busy_poll: BusyPoll::default() }
    }
}

//! How peers tell a thread that is about to sleep what should wake it.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

/// The descriptors and the time limit of the next sleep, and what ended the last one.
#[derive(Default)]
pub struct Wakeups {
    pub(super) descriptors: Vec<RawFd>,
    pub(super) limit: Duration,
    pub(super) ready: Vec<RawFd>,
    /// For the progress thread: some thread of the program is in a wait.
    pub(crate) has_waiters: bool,
}

impl Wakeups {
    /// Begins to collect for a sleep of at most `limit`.
    pub(crate) fn begin(&mut self, limit: Duration) {
        self.descriptors.clear();
        self.limit = limit;
    }

    /// Ends the sleep when `descriptor` is readable. It must stay open as long as the peer.
    pub fn on(&mut self, descriptor: RawFd) {
        self.descriptors.push(descriptor);
    }

    /// Ends the sleep after `limit` at the latest.
    pub fn within(&mut self, limit: Duration) {
        self.limit = self.limit.min(limit);
    }

    /// Whether the thread must go on at once.
    pub(crate) fn is_due(&self) -> bool {
        self.limit.is_zero()
    }

    /// Whether `descriptor` was readable when the last sleep ended.
    pub fn was_ready(&self, descriptor: RawFd) -> bool {
        self.ready.contains(&descriptor)
    }

    pub(crate) fn sleep(&mut self) {
        self.ready.clear();
        if !self.is_due() || !self.descriptors.is_empty() {
            poll(self.descriptors.iter().copied(), self.limit, &mut self.ready);
        }
    }
}

/// Sleeps until some of the descriptors are readable, and appends those to `ready` in order.
pub(super) fn poll(descriptors: impl Iterator<Item = RawFd>, limit: Duration, ready: &mut Vec<RawFd>) {
    // SAFETY: the descriptors are open as long as their peers, which outlive every sleep.
    let borrow = |descriptor: RawFd| unsafe { BorrowedFd::borrow_raw(descriptor) };
    let mut watched: Vec<_> =
        descriptors.map(|each| PollFd::from_borrowed_fd(borrow(each), PollFlags::IN)).collect();
    // A signal only ends the sleep early.
    let _ = rustix::event::poll(&mut watched, Timespec::try_from(limit).ok().as_ref());
    ready.extend(
        watched.iter().filter(|each| !each.revents().is_empty()).map(|each| each.as_fd().as_raw_fd()),
    );
}

//! How peers tell a thread that is about to sleep what should wake it.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::OnceLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::base::error::Result;
use crate::base::os::sleep::Bell;

/// The descriptors and the time limit of the next sleep, and what ended the last one.
#[derive(Default)]
pub struct Wakeups {
    descriptors: Vec<RawFd>,
    limit: Duration,
    ready: Vec<RawFd>,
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

    /// Sleeps, and also wakes when `doorbell` is rung.
    pub(crate) fn sleep(&mut self, doorbell: Option<&Doorbell>) {
        self.ready.clear();
        if self.is_due() && self.descriptors.is_empty() {
            return;
        }
        let bell = doorbell.and_then(|doorbell| doorbell.0.get());
        self.descriptors.extend(bell.map(|bell| bell.as_fd().as_raw_fd()));
        // SAFETY: the descriptors are open as long as their peers, which outlive every sleep.
        let borrow = |&descriptor: &RawFd| unsafe { BorrowedFd::borrow_raw(descriptor) };
        let mut watched: Vec<_> = self
            .descriptors
            .iter()
            .map(borrow)
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
            .collect();
        // A signal only ends the sleep early.
        let _ = poll(&mut watched, Timespec::try_from(self.limit).ok().as_ref());
        let ready = watched.iter().filter(|each| !each.revents().is_empty());
        self.ready.extend(ready.map(|each| each.as_fd().as_raw_fd()));
        bell.filter(|bell| self.was_ready(bell.as_fd().as_raw_fd())).inspect(|bell| bell.wait());
    }
}

/// Wakes the progress thread. Ringing does nothing until that thread exists.
#[derive(Default)]
pub struct Doorbell(OnceLock<Bell>);

impl Doorbell {
    /// Call before the thread starts.
    pub(crate) fn install(&self) -> Result<()> {
        Bell::new().map(|bell| _ = self.0.set(bell))
    }

    pub fn ring(&self) {
        self.0.get().inspect(|bell| bell.ring());
    }
}

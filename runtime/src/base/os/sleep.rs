//! Sleeping on descriptors, and waking a thread that does.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{EventfdFlags, PollFd, Timespec, eventfd};
use rustix::io::retry_on_intr;

use crate::base::error::Result;
use crate::base::os::descriptors;

/// Sleeps until one of the descriptors is ready or the time is up, whatever signals arrive.
pub(crate) fn poll(descriptors: &mut [PollFd<'_>], limit: Option<Duration>) -> bool {
    let started = Instant::now();
    let attempt = || {
        let left = limit.and_then(|limit| Timespec::try_from(limit.saturating_sub(started.elapsed())).ok());
        rustix::event::poll(descriptors, left.as_ref())
    };
    retry_on_intr(attempt).is_ok_and(|ready| ready > 0)
}

/// An eventfd that wakes a thread in `poll`. It is readable from [`Bell::ring`] until [`Bell::wait`].
pub(crate) struct Bell(OwnedFd);

impl Bell {
    pub(crate) fn new() -> Result<Self> {
        descriptors::open!(eventfd(0, EventfdFlags::CLOEXEC))
            .map(Self)
            .map_err(|cause| descriptors::creation_error("an eventfd", cause))
    }

    pub(crate) fn ring(&self) {
        Self::ring_descriptor(self.as_fd());
    }

    /// Rings the bell that has this descriptor. It is safe in a signal handler.
    pub(crate) fn ring_descriptor(bell: BorrowedFd<'_>) {
        // This fails only if the count overflows.
        let _ = rustix::io::write(bell, &1u64.to_ne_bytes());
    }

    pub(crate) fn wait(&self) {
        // Only a signal makes this fail.
        let _ = retry_on_intr(|| rustix::io::read(&self.0, &mut [0u8; 8]));
    }
}

impl AsFd for Bell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

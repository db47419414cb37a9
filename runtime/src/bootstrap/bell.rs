//! Wakes a thread that sleeps in `poll`.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::event::{EventfdFlags, eventfd};

use super::launch_error;
use crate::error::Result;

/// Readable from when it is rung until somebody has waited for it.
pub(crate) struct Bell(OwnedFd);

impl Bell {
    pub(crate) fn new() -> Result<Self> {
        eventfd(0, EventfdFlags::CLOEXEC)
            .map(Self)
            .map_err(|cause| launch_error(format_args!("cannot create an eventfd: {cause}; raise ulimit -n")))
    }

    pub(crate) fn ring(&self) {
        // This fails only if the count overflows.
        let _ = rustix::io::write(&self.0, &1u64.to_ne_bytes());
    }

    pub(crate) fn wait(&self) {
        // Only a signal makes this fail.
        let _ = rustix::io::retry_on_intr(|| rustix::io::read(&self.0, &mut [0u8; 8]));
    }
}

impl AsFd for Bell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

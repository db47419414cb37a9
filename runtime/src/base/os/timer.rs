//! A timer that fires once, and that a thread can sleep on.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create, timerfd_settime,
};

use super::descriptors;
use crate::base::error::Result;

pub(crate) struct Timer(OwnedFd);

impl Timer {
    pub(crate) fn new() -> Result<Self> {
        descriptors::open!(timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC))
            .map(Self)
            .map_err(|cause| descriptors::creation_error("a timer", cause))
    }

    /// Readable from when the timer fires until it is set again, or waited for.
    pub(crate) fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Makes it fire after `delay`, or never if that is zero.
    pub(crate) fn set(&self, delay: Duration) {
        let it_value = Timespec::try_from(delay).expect("the delay is short");
        let once = Itimerspec { it_interval: Timespec::default(), it_value };
        timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &once)
            .expect("the timer and the time are valid");
    }

    pub(crate) fn wait(&self) {
        // Only a signal makes this fail.
        let _ = retry_on_intr(|| rustix::io::read(&self.0, &mut [0u8; 8]));
    }
}

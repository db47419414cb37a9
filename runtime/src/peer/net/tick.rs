//! The timer that wakes the progress thread to check whether the program is still polling the network.
//!
//! Each wake-up takes the core from the program, which adds 6% to a round trip. A thread that is waiting in the library
//! therefore keeps postponing the timer, which costs much less.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create, timerfd_settime,
};

use crate::base::error::Result;
use crate::base::os::descriptors;

pub(super) const TICK: Duration = Duration::from_millis(1);
const PUT_OFF_AFTER_NS: u64 = TICK.as_nanos() as u64 * 3 / 4;
const NOT_AWAITED: u64 = u64::MAX;

pub(super) struct Tick {
    timer: OwnedFd,
    origin: Instant,
    /// When the timer is next worth putting off, in nanoseconds from `origin`.
    due: AtomicU64,
}

impl Tick {
    pub fn new() -> Result<Self> {
        let timer = descriptors::open!(timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC))
            .map_err(|cause| descriptors::creation_error("a timer", cause))?;
        Ok(Self { timer, origin: Instant::now(), due: AtomicU64::new(NOT_AWAITED) })
    }

    fn now(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    fn restart(&self) {
        let it_value = Timespec { tv_sec: 0, tv_nsec: TICK.subsec_nanos().into() };
        let once = Itimerspec { it_interval: Timespec::default(), it_value };
        timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &once)
            .expect("the timer and the time are valid");
    }

    /// Becomes readable when a tick has passed since [`Self::start`] without being put off.
    pub fn descriptor(&self) -> RawFd {
        self.timer.as_raw_fd()
    }

    pub fn start(&self) {
        self.restart();
        self.due.store(self.now() + PUT_OFF_AFTER_NS, Relaxed);
    }

    /// The progress thread no longer waits for the timer, so nobody need put it off.
    pub fn stop(&self) {
        self.due.store(NOT_AWAITED, Relaxed);
    }

    /// Postpones the timer. Call it from a thread that has just polled the network itself.
    #[inline]
    pub fn put_off(&self) {
        let due = self.due.load(Relaxed);
        if let Some(now) = (due != NOT_AWAITED).then(|| self.now()).filter(|&now| now >= due)
            && self.due.compare_exchange(due, now + PUT_OFF_AFTER_NS, Relaxed, Relaxed).is_ok()
        {
            self.restart();
        }
    }
}

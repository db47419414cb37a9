//! The timer behind the progress thread's nudges, which `progress/nudge.rs` explains.
//!
//! Setting it takes a virtual machine several microseconds. If the progress thread does that, a program on its core sees
//! an arrival so much later. So a thread that has just sent a packet, and is likely to await the answer, does it first.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;

/// A nudge comes this long after the timer was set.
const DELAY: Duration = Duration::from_micros(400);
/// The timer's age from which the progress thread sets it again, and from which a sender does.
const STALE: Duration = Duration::from_micros(200);
const NEARLY_STALE: Duration = Duration::from_micros(150);

pub(crate) struct NudgeTimer {
    pub timer: Timer,
    origin: Instant,
    /// When it was last set, in nanoseconds from `origin`.
    set_at: AtomicU64,
    /// A sender may set it only once after each turn of the progress thread, or a stream of packets would keep the nudge
    /// from a thread that needs it.
    sender_may_set: AtomicBool,
}

impl NudgeTimer {
    pub fn new() -> Result<Self> {
        Ok(Self {
            timer: Timer::new()?,
            origin: Instant::now(),
            set_at: 0.into(),
            sender_may_set: false.into(),
        })
    }

    /// For the progress thread before it sleeps: makes sure of a nudge soon, but not at once.
    pub fn put_off(&self, now: Instant) {
        self.set_if_older(STALE, now);
        self.sender_may_set.store(true, Relaxed);
    }

    #[inline]
    pub fn awaits_sender(&self) -> bool {
        self.sender_may_set.load(Relaxed)
    }

    /// For a sender: sets it a little before the progress thread would have to. Returns whether it did.
    pub fn put_off_early(&self, now: Instant) -> bool {
        let has_set = self.awaits_sender() && self.set_if_older(NEARLY_STALE, now);
        if has_set {
            self.sender_may_set.store(false, Relaxed);
        }
        has_set
    }

    fn set_if_older(&self, age: Duration, now: Instant) -> bool {
        let now = (now - self.origin).as_nanos() as u64;
        let is_older = now >= self.set_at.load(Relaxed) + age.as_nanos() as u64;
        if is_older {
            self.set_at.store(now, Relaxed);
            self.timer.set(DELAY);
        }
        is_older
    }
}

#[test]
fn a_sender_puts_it_off_before_the_progress_thread_would_and_once_for_each_turn() {
    let timer = NudgeTimer::new().unwrap();
    let at = |micros: u64| timer.origin + Duration::from_micros(micros);
    assert!(!timer.put_off_early(at(1000)));
    timer.put_off(at(1000));
    assert_eq!([1100, 1160, 2000].map(|time| timer.put_off_early(at(time))), [false, true, false]);
    timer.put_off(at(1300));
    assert!(timer.put_off_early(at(1310)));
}

//! The timer behind the progress thread's nudges, which `progress/nudge.rs` explains.
//!
//! Setting it takes a virtual machine several microseconds. If the progress thread does that, a program on its core sees
//! an arrival so much later. So a thread that has just sent a packet, and is likely to await the answer, does it first.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;

/// Times are nanoseconds from `origin`.
pub(crate) struct NudgeTimer {
    pub timer: Timer,
    origin: Instant,
    /// When it was last set.
    set_at: AtomicU64,
    /// The delay with which a sender may set it, or 0. A sender may do so once after each turn of the progress thread, or
    /// a stream of packets would keep the nudge from a thread that needs it.
    offer: AtomicU64,
}

impl NudgeTimer {
    pub fn new() -> Result<Self> {
        Ok(Self { timer: Timer::new()?, origin: Instant::now(), set_at: 0.into(), offer: 0.into() })
    }

    /// For the progress thread: makes sure that it fires between half of `delay` and all of it after `now`.
    pub fn put_off(&self, now: Instant, delay: Duration) {
        let delay = delay.as_nanos() as u64;
        self.set_after(delay / 2, now, delay);
        self.offer.store(delay, Relaxed);
    }

    /// For a sender: sets it a little before the progress thread would have to.
    #[inline]
    pub fn put_off_early(&self) {
        let delay = self.offer.load(Relaxed);
        if delay != 0 {
            self.offer.store(0, Relaxed);
            self.set_after(delay / 2 * 3 / 4, Instant::now(), delay);
        }
    }

    fn set_after(&self, least_age: u64, now: Instant, delay: u64) {
        let now = (now - self.origin).as_nanos() as u64;
        if now >= self.set_at.load(Relaxed) + least_age {
            self.set_at.store(now, Relaxed);
            self.timer.set(Duration::from_nanos(delay));
        }
    }
}

#[test]
fn a_sender_puts_it_off_once_for_each_turn_of_the_progress_thread() {
    // It is so short that setting the timer is always due.
    let (timer, delay) = (NudgeTimer::new().unwrap(), Duration::from_nanos(1));
    let is_set_by_sender = || {
        timer.set_at.store(0, Relaxed);
        timer.put_off_early();
        timer.set_at.load(Relaxed) > 0
    };
    assert!(!is_set_by_sender());
    for _ in 0..2 {
        timer.put_off(Instant::now(), delay);
        assert_eq!([(); 3].map(|()| is_set_by_sender()), [true, false, false]);
    }
}

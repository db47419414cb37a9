//! The timer behind the progress thread's nudges, which `progress/nudge.rs` explains.
//!
//! Setting it takes a virtual machine several microseconds. If the progress thread sets it, a program on its core sees
//! an arrival later by that time. So a thread that has just sent a packet sets it, while it would await the answer anyway.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;

/// Times are nanoseconds from `origin`.
pub(crate) struct NudgeTimer {
    pub timer: Timer,
    origin: Instant,
    fires_at: AtomicU64,
    /// The delay with which a sender may set it, or 0. A sender may do so once after each turn of the progress thread, or
    /// a stream of packets would keep the nudge from a thread that needs it.
    offer: AtomicU64,
}

impl NudgeTimer {
    pub fn new() -> Result<Self> {
        Ok(Self { timer: Timer::new()?, origin: Instant::now(), fires_at: 0.into(), offer: 0.into() })
    }

    /// When it next fires, or last did.
    pub fn fires_at(&self) -> Instant {
        self.origin + Duration::from_nanos(self.fires_at.load(Relaxed))
    }

    /// For the progress thread: makes sure that it fires between half of `delay` and all of it after `now`.
    pub fn put_off(&self, now: Instant, delay: Duration) {
        let delay = delay.as_nanos() as u64;
        self.set_if_within(delay / 2, now, delay);
        self.offer.store(delay, Relaxed);
    }

    #[inline]
    pub fn awaits_sender(&self) -> bool {
        self.offer.load(Relaxed) != 0
    }

    /// For a sender: sets it when 5/8 of the delay are left, which is just before the progress thread would, at half.
    pub fn put_off_early(&self, now: Instant) {
        let delay = self.offer.load(Relaxed);
        if delay != 0 && self.set_if_within(delay * 5 / 8, now, delay) {
            self.offer.store(0, Relaxed);
        }
    }

    /// Sets it if no more than `margin` is left, and says so.
    fn set_if_within(&self, margin: u64, now: Instant, delay: u64) -> bool {
        let now = (now - self.origin).as_nanos() as u64;
        let is_near = self.fires_at.load(Relaxed) <= now + margin;
        if is_near {
            self.fires_at.store(now + delay, Relaxed);
            self.timer.set(Duration::from_nanos(delay));
        }
        is_near
    }
}

#[test]
fn a_sender_puts_it_off_before_the_progress_thread_would_and_once_for_each_turn() {
    let (timer, delay) = (NudgeTimer::new().unwrap(), Duration::from_micros(400));
    let at = |micros| timer.origin + Duration::from_micros(micros);
    let after_sending_at = |micros| {
        timer.put_off_early(at(micros));
        (timer.fires_at() - timer.origin).as_micros()
    };
    assert_eq!(after_sending_at(500), 0);
    timer.put_off(at(1000), delay);
    assert_eq!([1100, 1160, 1330].map(after_sending_at), [1400, 1560, 1560]);
    timer.put_off(at(1340), delay);
    assert_eq!(timer.fires_at(), at(1560));
    assert_eq!(after_sending_at(1350), 1750);
}

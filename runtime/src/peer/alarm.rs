//! Ends the progress thread's longer sleeps.
//!
//! A time limit on each sleep starts and cancels a kernel timer for each packet, which adds 5% to a round trip. This timer
//! instead runs on across sleeps, and is moved only when it would fire too late, or soon and for nothing.

use std::os::fd::RawFd;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;

/// The shortest sleep that is worth an alarm. An alarm that is due sooner than this is moved.
pub(super) const NEAR: Duration = Duration::from_micros(500);
/// Any longer sleep ends after this time.
const FURTHEST: Duration = Duration::from_secs(3600);

pub(super) struct Alarm {
    timer: Timer,
    fires_at: Option<Instant>,
}

impl Alarm {
    pub fn new() -> Result<Self> {
        Ok(Self { timer: Timer::new()?, fires_at: None })
    }

    /// Readable from when it fires until the next call of either method below.
    pub fn descriptor(&self) -> RawFd {
        self.timer.descriptor()
    }

    /// Makes it fire no later than `limit` after `now`. The limit must be at least [`NEAR`].
    pub fn fire_within(&mut self, now: Instant, limit: Duration) {
        let limit = limit.min(FURTHEST);
        if !self.fires_at.is_some_and(|time| (now + NEAR..=now + limit).contains(&time)) {
            self.fires_at = Some(now + limit);
            self.timer.set(limit);
        }
    }

    pub fn stop(&mut self) {
        self.fires_at = None;
        self.timer.set(Duration::ZERO);
    }
}

#[test]
fn it_is_moved_only_when_it_would_be_late_or_is_near() {
    let (mut alarm, start) = (Alarm::new().unwrap(), Instant::now());
    // Each sleep is its start and its limit, in microseconds.
    let times = [(0, 1000), (100, 1000), (200, 100_000), (600, 1000), (1200, 100_000), (1300, 1000)].map(
        |(now, limit)| {
            alarm.fire_within(start + Duration::from_micros(now), Duration::from_micros(limit));
            (alarm.fires_at.unwrap() - start).as_micros()
        },
    );
    assert_eq!(times, [1000, 1000, 1000, 1600, 101_200, 2300]);
}

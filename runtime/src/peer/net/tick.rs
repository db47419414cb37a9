//! The timer that wakes the progress thread when the program has stopped polling the network.
//!
//! Each wake-up takes the core from the program, which adds 6% to a round trip. A thread that polls in the library
//! therefore keeps postponing the timer, which costs much less. The longer it has been doing so, the further it does.

use std::os::fd::RawFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;

pub(super) const SHORTEST_TICK: Duration = Duration::from_micros(50);
/// Setting a core's earliest timer, or stopping it, reprograms the hardware, which takes a virtual machine over 10 µs. While
/// packets keep coming, a timer of this length is seldom the earliest, because the next nudge is nearer.
pub(super) const PATIENT_TICK: Duration = Duration::from_micros(400);
pub(super) const LONGEST_TICK: Duration = Duration::from_millis(1);
/// Between its bounds, a tick is one part in this many of the time for which the program has been polling.
const SHARE: u64 = 8;
const STOPPED: u64 = u64::MAX;

/// Times are nanoseconds from `origin`.
pub(super) struct Tick {
    timer: Timer,
    origin: Instant,
    /// When it was started after a stop.
    since: AtomicU64,
    /// The least length of a tick.
    shortest: AtomicU64,
    /// When it is next worth putting off.
    due: AtomicU64,
    /// No tick ends before this.
    earliest_end: AtomicU64,
}

impl Tick {
    pub fn new() -> Result<Self> {
        Ok(Self {
            timer: Timer::new()?,
            origin: Instant::now(),
            since: AtomicU64::new(0),
            shortest: AtomicU64::new(0),
            due: AtomicU64::new(STOPPED),
            earliest_end: AtomicU64::new(0),
        })
    }

    fn now(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    fn length(&self, now: u64) -> u64 {
        let (shortest, longest) = (self.shortest.load(Relaxed), LONGEST_TICK.as_nanos() as u64);
        let share = now.saturating_sub(self.since.load(Relaxed)) / SHARE;
        share.max(self.earliest_end.load(Relaxed).saturating_sub(now)).clamp(shortest, longest)
    }

    /// Becomes readable when a tick has passed since [`Self::start`] without being put off.
    pub fn descriptor(&self) -> RawFd {
        self.timer.descriptor()
    }

    pub fn start(&self, shortest: Duration) {
        self.shortest.store(shortest.as_nanos() as u64, Relaxed);
        let now = self.now();
        if self.due.load(Relaxed) == STOPPED {
            self.since.store(now, Relaxed);
        }
        let length = self.length(now);
        self.due.store(now + length / 2, Relaxed);
        self.timer.set(Duration::from_nanos(length));
    }

    /// Keeps the timer from firing for about `time`, within the longest tick.
    pub fn allow(&self, time: Duration) {
        let (now, time) = (self.now(), time.min(LONGEST_TICK).as_nanos() as u64);
        // A running timer has at least half of its length left once it has been put off.
        if time > self.length(now) / 2 {
            _ = self.due.fetch_update(Relaxed, Relaxed, |due| (due != STOPPED).then_some(now));
        }
        self.earliest_end.store(now + time, Relaxed);
        self.put_off();
    }

    /// `has_fired` covers a thread that has put the timer off just after an earlier stop.
    pub fn stop(&self, has_fired: bool) {
        if self.due.swap(STOPPED, Relaxed) != STOPPED || has_fired {
            self.timer.set(Duration::ZERO);
        }
    }

    /// Postpones the timer if that is due, and says so. Call it from a thread that polls the network itself.
    #[inline]
    pub fn put_off(&self) -> bool {
        let due = self.due.load(Relaxed);
        let Some(now) = (due != STOPPED).then(|| self.now()).filter(|&now| now >= due) else { return false };
        let length = self.length(now);
        self.due
            .compare_exchange(due, now + length / 2, Relaxed, Relaxed)
            .inspect(|_| self.timer.set(Duration::from_nanos(length)))
            .is_ok()
    }
}

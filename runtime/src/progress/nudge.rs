//! Keeps the progress thread from waiting for the scheduler's next tick.
//!
//! When Linux wakes a thread that has just had more than its share of a core, it leaves the running thread in place. It
//! chooses again only at its next tick, up to 10 ms later, although the debt is paid within microseconds. So a packet that
//! closely follows another can keep a polling program waiting that long. Any other wake-up on that core makes the
//! scheduler choose again, and this thread does nothing but provide those.
//!
//! A nudge takes the core for some microseconds, and can itself make the scheduler pass over the next wake-up. So the
//! progress thread keeps putting it off, and it comes only once that thread has been away for a while.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;
use crate::base::os::{program_threads, scheduling};
use crate::threads;

/// A nudge comes this long after the timer was set. It is set again when half of that has passed, which costs less than
/// setting it for each packet.
const DELAY: Duration = Duration::from_micros(400);
/// An absence of the progress thread that ends about when a nudge comes was probably a stall. For this long afterwards
/// the delay is halved.
const WARY_FOR: Duration = Duration::from_millis(10);

struct Shared {
    timer: Timer,
    is_stopping: AtomicBool,
}

pub(super) struct Nudger {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
    /// From when the timer is worth setting again.
    due: Instant,
    last_covered: Instant,
    wary_until: Instant,
}

impl Nudger {
    pub fn start() -> Result<Self> {
        let shared = Arc::new(Shared { timer: Timer::new()?, is_stopping: false.into() });
        let own = shared.clone();
        let thread = threads::spawn("tally-nudge", move || {
            program_threads::exclude_current();
            scheduling::prefer_short_slices();
            while !own.is_stopping.load(Acquire) {
                own.timer.wait();
            }
        })?;
        let now = Instant::now();
        Ok(Self { shared, thread: Some(thread), due: now, last_covered: now, wary_until: now })
    }

    /// Makes sure of a nudge soon, but not at once. Call it before the progress thread sleeps.
    pub fn cover(&mut self, now: Instant) {
        let absence = now.duration_since(std::mem::replace(&mut self.last_covered, now));
        if (DELAY / 2..DELAY * 5 / 4).contains(&absence) {
            self.wary_until = now + WARY_FOR;
        }
        if now >= self.due {
            let delay = if now < self.wary_until { DELAY / 2 } else { DELAY };
            self.due = now + delay / 2;
            self.shared.timer.set(delay);
        }
    }
}

impl Drop for Nudger {
    fn drop(&mut self) {
        self.shared.is_stopping.store(true, Release);
        self.shared.timer.set(Duration::from_nanos(1));
        // A panic in the thread has ended the job already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

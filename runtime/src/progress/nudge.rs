//! Keeps the progress thread from waiting for the scheduler's next tick.
//!
//! When Linux wakes a thread that has just had more than its share of a core, it leaves the running thread in place. It
//! chooses again only at its next tick, up to 10 ms later, although the debt is paid within microseconds. So a packet that
//! closely follows another can keep a polling program waiting that long. Any other wake-up on that core makes the
//! scheduler choose again, and this thread does nothing but provide those.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::base::error::Result;
use crate::base::os::timer::Timer;
use crate::base::os::{program_threads, scheduling};
use crate::threads;

/// Nudging at this interval costs less than setting a timer for each packet.
const INTERVAL: Duration = Duration::from_micros(250);

struct Shared {
    timer: Timer,
    /// How many more nudges are due. The timer runs while that is not zero.
    nudges: AtomicU8,
    is_stopping: AtomicBool,
}

pub(super) struct Nudger {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Nudger {
    pub fn start() -> Result<Self> {
        let shared = Arc::new(Shared { timer: Timer::new()?, nudges: 0.into(), is_stopping: false.into() });
        let own = shared.clone();
        let thread = threads::spawn("tally-nudge", move || {
            program_threads::exclude_current();
            scheduling::prefer_short_slices();
            // A stop is seen before each wait, and otherwise fires the timer after this thread has set it.
            while !own.is_stopping.load(Acquire) {
                own.timer.wait();
                if own.nudges.fetch_sub(1, AcqRel) > 1 {
                    own.timer.set(INTERVAL);
                }
            }
        })?;
        Ok(Self { shared, thread: Some(thread) })
    }

    /// Makes sure of a nudge at least one interval from now. Call it before the progress thread sleeps.
    pub fn cover(&self) {
        let raise = |nudges: u8| Some(if nudges == 0 { 1 } else { 2 });
        if self.shared.nudges.fetch_update(AcqRel, Acquire, raise) == Ok(0) {
            self.shared.timer.set(INTERVAL);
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

//! Keeps the progress thread from waiting for the scheduler's next tick.
//!
//! When Linux wakes a thread that has just had more than its share of a core, it leaves the running thread in place. It
//! chooses again only at its next tick, up to 10 ms later, although the debt is paid within microseconds. So a packet that
//! closely follows another can keep a polling program waiting that long. Any other wake-up on that core makes the
//! scheduler choose again, and this thread does nothing but provide those.
//!
//! A nudge takes the core for some microseconds, and can itself make the scheduler pass over the next wake-up. So the
//! progress thread keeps putting it off, and it comes only once that thread has been away for a while.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::scheduling;
use crate::peer::Doorbell;
use crate::peer::nudge_timer::NudgeTimer;
use crate::threads;

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

pub(super) struct Nudger {
    timer: &'static NudgeTimer,
    thread: Option<JoinHandle<()>>,
}

impl Nudger {
    pub fn start(doorbell: &'static Doorbell) -> Result<Self> {
        let timer = NudgeTimer::new().map(|timer| doorbell.nudge_timer.get_or_init(|| timer))?;
        IS_STOPPING.store(false, Release);
        let thread = threads::spawn("tally-nudge", move || {
            scheduling::prefer_short_slices();
            while !IS_STOPPING.load(Acquire) {
                timer.timer.wait();
            }
        })?;
        Ok(Self { timer, thread: Some(thread) })
    }

    /// Call it before the progress thread sleeps.
    pub fn cover(&self, now: Instant) {
        self.timer.put_off(now);
    }
}

impl Drop for Nudger {
    fn drop(&mut self) {
        IS_STOPPING.store(true, Release);
        self.timer.timer.set(Duration::from_nanos(1));
        // A panic in the thread has ended the job already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

//! Keeps the progress thread from waiting for the scheduler's next tick.
//!
//! When Linux wakes a thread that has just had more than its share of a core, it leaves the running thread in place. It
//! chooses again only at its next tick, up to 10 ms later, although the debt is paid within microseconds. So a packet that
//! closely follows another can keep a polling program waiting that long. Any other wake-up on that core makes the
//! scheduler choose again, and this thread does nothing but provide one.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::os::timer::Timer;
use crate::base::os::{program_threads, scheduling};
use crate::threads;

/// How long after the debt is paid the nudge comes. A steady exchange of packets keeps putting it off.
const MARGIN: Duration = Duration::from_micros(150);
/// The scheduler makes a thread that has run for longer take turns, which pays off the rest.
const LONGEST_DEBT: Duration = Duration::from_micros(500);

pub(super) struct Nudger {
    shared: Arc<(Timer, AtomicBool)>,
    thread: Option<JoinHandle<()>>,
    fires_at: Instant,
}

impl Nudger {
    pub fn start() -> Result<Self> {
        let shared = Arc::new((Timer::new()?, AtomicBool::new(false)));
        let own = shared.clone();
        let thread = threads::spawn("tally-nudge", move || {
            let (timer, is_stopping) = &*own;
            program_threads::exclude_current();
            scheduling::prefer_short_slices();
            while !is_stopping.load(Acquire) {
                timer.wait();
            }
        })?;
        Ok(Self { shared, thread: Some(thread), fires_at: Instant::now() })
    }

    /// The calling thread has run since `woken`, and is about to sleep. It stays in debt for as long again.
    pub fn cover(&mut self, woken: Instant) {
        let now = Instant::now();
        let debt = (now - woken).min(LONGEST_DEBT);
        if self.fires_at < now + debt + MARGIN / 4 {
            self.shared.0.set(debt + MARGIN);
            self.fires_at = now + debt + MARGIN;
        }
    }
}

impl Drop for Nudger {
    fn drop(&mut self) {
        let (timer, is_stopping) = &*self.shared;
        is_stopping.store(true, Release);
        timer.set(Duration::from_nanos(1));
        // A panic in the thread has ended the job already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

//! The progress thread, which serves the peers and the background work while the program is not in the library.
//!
//! It starts with the job if a peer needs it, and otherwise with the first background work.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::nudge::Nudger;
use super::{background, wait};
use crate::base::error::{Result, Routine};
use crate::base::os::scheduling;
use crate::fatal::fatal;
use crate::job::{self, Job};
use crate::peer::Wakeups;
use crate::peer::sleeper::Sleeper;
use crate::threads;

static THREAD: Mutex<Option<JoinHandle<()>>> = Mutex::new(None);
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// The bounds of a sleep while background work is pending that only polling can advance.
const SHORTEST_SLEEP: Duration = Duration::from_micros(20);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);
/// How long after serving a peer the thread expects more, and so has its wake-ups nudged.
const BUSY_FOR: Duration = Duration::from_millis(5);
/// How often the thread serves before it starts its nudger, so that a job's start and end alone do not pay for that.
const UNNUDGED_PASSES: u32 = 8;

/// Starts the thread, unless it is running.
pub(crate) fn start(job: &'static Job) -> Result<()> {
    let mut thread = THREAD.lock();
    if thread.is_none() {
        let sleeper = Sleeper::new(&job.doorbell)?;
        *thread = Some(threads::spawn("tally-progress", move || serve(job, sleeper))?);
        IS_RUNNING.store(true, Release);
    }
    Ok(())
}

/// Call before adding background work.
pub(crate) fn require(routine: Routine) {
    if !IS_RUNNING.load(Acquire) {
        start(job::current(routine)).unwrap_or_else(|cause| fatal(routine, cause));
    }
}

pub(crate) fn stop(job: &Job) {
    let thread = THREAD.lock().take();
    if let Some(thread) = thread {
        IS_STOPPING.store(true, Release);
        job.doorbell.ring();
        // A panic in the thread has ended the job already.
        let _ = thread.join();
        IS_STOPPING.store(false, Release);
        IS_RUNNING.store(false, Release);
    }
}

fn serve(job: &'static Job, mut sleeper: Sleeper<'_>) {
    // The thread often shares its core with a program that is polling for what it brings.
    scheduling::prefer_short_slices();
    let (mut wakeups, mut last_active) = (Wakeups::default(), Instant::now());
    let mut busy_until = last_active;
    // Without it, the thread is only slower to wake now and then.
    let (mut nudger, mut passes) = (None, 0);
    while !IS_STOPPING.load(Acquire) {
        let woke_at = Instant::now();
        wakeups.begin(Duration::MAX);
        wakeups.has_waiters = wait::has_waiters();
        let mut is_active = false;
        for peer in job.paths.asynchronous() {
            is_active |= peer.serve(&mut wakeups);
        }
        let now = Instant::now();
        if is_active {
            (busy_until, passes) = (now + BUSY_FOR, UNNUDGED_PASSES.min(passes + 1));
        }
        if background::take_attendance() {
            // Sleeping for a fixed time, unlike parking, costs threads that add work no system call.
            wakeups.within(if is_active { Duration::ZERO } else { LONGEST_SLEEP / 2 });
            last_active = now;
        } else if !background::park() {
            is_active |= background::serve();
            let pause = (last_active.elapsed() / 16).clamp(SHORTEST_SLEEP, LONGEST_SLEEP);
            wakeups.within(if is_active { Duration::ZERO } else { pause });
        }
        if is_active {
            last_active = now;
        }
        if passes == UNNUDGED_PASSES && !wakeups.is_due() && now < busy_until {
            let nudger = nudger.get_or_insert_with(|| Nudger::start(&job.doorbell).ok());
            nudger.iter_mut().for_each(|nudger| nudger.cover(woke_at, now));
        }
        sleeper.sleep(&mut wakeups);
        background::unpark();
    }
}

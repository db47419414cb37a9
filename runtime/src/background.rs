//! Work that advances while the program computes: polled from every wait, and otherwise by a
//! thread that exists only once the first task does.

use std::cell::RefCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, ReentrantMutex};

use crate::fatal::fatal;
use crate::job;
use crate::threads;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Done,
    Advanced,
    Idle,
}

pub trait Task: Send {
    /// Does what can be done now, without waiting for another PE's program or another task.
    fn poll(&mut self) -> Step;
}

static LIVE: AtomicUsize = AtomicUsize::new(0);
static INCOMING: Mutex<Vec<Box<dyn Task>>> = Mutex::new(Vec::new());
/// Reentrant, because a task that posts may wait for credit, and every wait polls.
static RUNNING: ReentrantMutex<RefCell<Vec<Box<dyn Task>>>> = ReentrantMutex::new(RefCell::new(Vec::new()));
static THREAD: Mutex<Option<JoinHandle<()>>> = Mutex::new(None);
static IS_ATTENDED: AtomicBool = AtomicBool::new(false);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

const SHORTEST_SLEEP: Duration = Duration::from_micros(20);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

/// Tasks are polled in the order of these calls, until they are done or the job ends.
pub fn spawn(task: Box<dyn Task>) {
    let was_idle: bool = LIVE.fetch_add(1, Release) == 0;
    INCOMING.lock().push(task);
    if was_idle {
        let start =
            || threads::spawn("tally-tasks", serve).unwrap_or_else(|cause| fatal("background work", cause));
        THREAD.lock().get_or_insert_with(start).thread().unpark();
    }
}

#[inline(always)]
pub(crate) fn is_idle() -> bool {
    LIVE.load(Relaxed) == 0
}

/// Polls every task, unless another thread is doing so. Returns whether any advanced.
#[inline]
pub(crate) fn poll() -> bool {
    !is_idle() && {
        IS_ATTENDED.store(true, Relaxed);
        RUNNING.try_lock().is_some_and(|running| run(&running))
    }
}

/// Returns once every task has been polled since the call.
pub(crate) fn catch_up() {
    if LIVE.load(Acquire) > 0 {
        run(&RUNNING.lock());
    }
}

fn run(running: &RefCell<Vec<Box<dyn Task>>>) -> bool {
    let Ok(mut tasks) = running.try_borrow_mut() else { return false };
    tasks.append(&mut INCOMING.lock());
    let mut has_advanced: bool = false;
    tasks.retain_mut(|task| {
        let step: Step = task.poll();
        has_advanced |= step != Step::Idle;
        if step == Step::Done {
            LIVE.fetch_sub(1, Release);
        }
        step != Step::Done
    });
    has_advanced
}

fn serve() {
    let mut last_active: Instant = Instant::now();
    while let Some(job) = job::try_current().filter(|_| !IS_STOPPING.load(Acquire)) {
        if LIVE.load(Acquire) == 0 {
            std::thread::park();
        } else if IS_ATTENDED.swap(false, Relaxed) {
            std::thread::sleep(LONGEST_SLEEP / 2);
        } else if !run(&RUNNING.lock())
            && !job.doze((last_active.elapsed() / 16).clamp(SHORTEST_SLEEP, LONGEST_SLEEP))
        {
            continue;
        }
        last_active = Instant::now();
    }
}

/// Ends the thread and drops the tasks that are left.
pub(crate) fn stop() {
    IS_STOPPING.store(true, Release);
    let thread: Option<JoinHandle<()>> = THREAD.lock().take();
    if let Some(thread) = thread {
        thread.thread().unpark();
        let _ = thread.join();
    }
    drop((RUNNING.lock().take(), std::mem::take(&mut *INCOMING.lock())));
    LIVE.store(0, Release);
    IS_STOPPING.store(false, Release);
}

//! Work that advances while the program computes: triggered operations, futures and non-blocking collectives.
//!
//! Every wait polls it. When no thread waits, a thread of the runtime does, which starts with the first such work.

mod due;
mod signal_words;
mod tasks;
mod waitlist;
mod work;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::base::os::program_threads;
use crate::fatal::fatal;
use crate::peer::counter::Counter;
use crate::{job, threads};
pub(crate) use due::Deferred;
pub(crate) use signal_words::{forget_words, read_all_words, read_words_in};
pub(crate) use tasks::{Task, TaskStatus};
pub(crate) use waitlist::{Entry, Key, Waitlist};
use work::Work;
pub(crate) use work::{advances, is_idle};

static THREAD: Mutex<Option<JoinHandle<()>>> = Mutex::new(None);
/// A thread of the program has polled since the background thread last looked.
static IS_ATTENDED: AtomicBool = AtomicBool::new(false);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

const SHORTEST_SLEEP: Duration = Duration::from_micros(20);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);
/// How many signal words one poll reads in turn: few in a wait, whose own latency matters, and many in the thread.
const WORDS_IN_A_WAIT: usize = 8;
const WORDS_IN_THE_THREAD: usize = 1024;

/// Polls `task` until it is done or the job ends.
pub(crate) fn spawn(task: Box<dyn Task>) {
    start_thread();
    tasks::add(task);
}

/// Holds `entry` back until `counter` reaches `threshold`, and returns its key in the counter's [`Waitlist`].
pub(crate) fn defer(counter: &Counter, threshold: u64, entry: Entry) -> Key {
    start_thread();
    signal_words::watch_while(counter, || Waitlist::of(counter).insert(counter, threshold, entry))
}

fn start_thread() {
    THREAD.lock().get_or_insert_with(|| {
        let handle = threads::spawn("tally-tasks", serve);
        let handle = handle.unwrap_or_else(|cause| fatal("background work", cause));
        work::set_server(Some(handle.thread().clone()));
        handle
    });
}

/// Takes one step, on a thread of the program. Returns whether anything advanced.
#[inline]
pub(crate) fn poll() -> bool {
    !is_idle() && {
        IS_ATTENDED.store(true, Relaxed);
        step(WORDS_IN_A_WAIT)
    }
}

/// Issues triggered operations that are due, for a caller that may just have raised their counter.
#[inline]
pub fn issue_due() {
    if Work::Operations.is_pending() {
        poll();
    }
}

#[inline(never)]
fn step(words: usize) -> bool {
    signal_words::read_some(words);
    let has_advanced = tasks::poll() | due::issue() | due::wake();
    if has_advanced {
        work::note_advance();
    }
    has_advanced
}

fn serve() {
    program_threads::exclude_current();
    let mut last_active = Instant::now();
    while let Some(job) = job::try_current().filter(|_| !IS_STOPPING.load(Acquire)) {
        if IS_ATTENDED.swap(false, Relaxed) {
            // Unlike a parked thread, a sleeping one costs those that add work no system call.
            std::thread::sleep(LONGEST_SLEEP / 2);
        } else if is_idle() {
            std::thread::park();
        } else if !step(WORDS_IN_THE_THREAD)
            && !job.doze((last_active.elapsed() / 16).clamp(SHORTEST_SLEEP, LONGEST_SLEEP))
        {
            continue;
        }
        last_active = Instant::now();
    }
}

/// Ends the thread and drops the work that is left.
pub(crate) fn stop() {
    IS_STOPPING.store(true, Release);
    let thread = THREAD.lock().take();
    if let Some(thread) = thread {
        thread.thread().unpark();
        let _ = thread.join();
    }
    work::set_server(None);
    waitlist::clear_all();
    signal_words::clear();
    due::clear();
    tasks::clear();
    IS_STOPPING.store(false, Release);
}

//! One step of all background work.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::work::{self, Work};
use super::{due, signal_words, tasks, waitlist};
use crate::peer::counter::Counter;

/// A thread of the program has polled since the progress thread last asked.
static IS_ATTENDED: AtomicBool = AtomicBool::new(false);

/// How many signal words a step reads: few in a wait, whose own latency matters, and many on the progress thread.
const WORDS_IN_A_WAIT: usize = 8;
const WORDS_ON_THE_THREAD: usize = 1024;

/// Takes a step on a thread of the program. Returns whether anything advanced.
#[inline]
pub(crate) fn poll() -> bool {
    !work::is_idle() && {
        IS_ATTENDED.store(true, Relaxed);
        step(WORDS_IN_A_WAIT)
    }
}

/// Takes a step on the progress thread. Returns whether anything advanced.
pub(crate) fn serve() -> bool {
    step(WORDS_ON_THE_THREAD)
}

/// Whether the program has polled since the last call.
pub(crate) fn take_attendance() -> bool {
    IS_ATTENDED.swap(false, Relaxed)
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
    let (has_read, has_run_tasks) = (signal_words::read_some(words), tasks::poll());
    let has_advanced = has_read | due::issue() | due::wake();
    if has_advanced {
        work::note_advance();
    }
    has_advanced | has_run_tasks
}

/// Describes a collective or a triggered operation that has yet to raise this counter, for a hang report.
pub(crate) fn describe_source(counter: &Counter) -> Option<String> {
    tasks::describe_source(counter).or_else(|| waitlist::describe_source(counter))
}

/// Drops the work that is left when the job ends. Each part waits for a step that is under way.
pub(crate) fn clear() {
    tasks::clear();
    waitlist::clear_all();
    signal_words::clear();
    due::clear();
}

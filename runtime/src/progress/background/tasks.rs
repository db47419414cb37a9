//! Work that only polling can advance, such as a team's non-blocking collectives.

use parking_lot::Mutex;

use super::work::{self, Work};
use crate::peer::counter::Counter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaskStatus {
    Done,
    Advanced,
    Idle,
}

pub(crate) trait Task: Send {
    /// Does what can be done now, without waiting for another PE's program or another task.
    fn poll(&mut self) -> TaskStatus;

    /// Whether its steps may bring any wait nearer to its end, so that none counts as stalled meanwhile.
    fn counts_as_progress(&self) -> bool {
        true
    }

    /// Describes the task if it has yet to raise this counter.
    fn describe_for(&self, _counter: &Counter) -> Option<String> {
        None
    }
}

/// New tasks wait here, so that adding one never waits for a poll.
static INCOMING: Mutex<Vec<Box<dyn Task>>> = Mutex::new(Vec::new());
static RUNNING: Mutex<Vec<Box<dyn Task>>> = Mutex::new(Vec::new());

/// Polls `task` until it is done or the job ends.
pub(crate) fn spawn(task: Box<dyn Task>) {
    let mut incoming = INCOMING.lock();
    incoming.push(task);
    Work::Tasks.mark();
}

/// Polls every task, unless a poll is under way on any thread. Returns whether a task advanced.
pub(super) fn poll() -> bool {
    let Some(mut tasks) = Work::Tasks.is_pending().then(|| RUNNING.try_lock()).flatten() else {
        return false;
    };
    let mut has_advanced = false;
    tasks.append(&mut INCOMING.lock());
    tasks.retain_mut(|task| {
        let step = task.poll();
        has_advanced |= step != TaskStatus::Idle;
        if step != TaskStatus::Idle && task.counts_as_progress() {
            work::note_advance();
        }
        step != TaskStatus::Done
    });
    if tasks.is_empty() {
        let incoming = INCOMING.lock();
        if incoming.is_empty() {
            Work::Tasks.unmark();
        }
    }
    has_advanced
}

pub(super) fn describe_source(counter: &Counter) -> Option<String> {
    RUNNING.lock().iter().find_map(|task| task.describe_for(counter))
}

pub(super) fn clear() {
    RUNNING.lock().clear();
    let mut incoming = INCOMING.lock();
    incoming.clear();
    Work::Tasks.unmark();
}

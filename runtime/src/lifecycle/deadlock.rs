//! Decides whether a set of PEs is deadlocked, from repeated readings of their status blocks.
//!
//! They are deadlocked if each stays in one wait that only another PE can end, and none of their other threads can run.
//! The check runs when a PE has exited without finalizing, and after a panic.

use std::time::{Duration, Instant};

use crate::base::error::Routine;
use crate::context;
use crate::job::Job;
use crate::progress::status::{self, Snapshot};

/// The time between two readings.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// How long nothing must have been able to run before the PEs count as deadlocked.
const DEADLOCKED_AFTER: Duration = Duration::from_secs(2);
/// How long the PEs must wait, while some thread can still run, before the user is warned.
const SUSPECT_AFTER: Duration = Duration::from_secs(10);

/// A PE's number and its status.
pub(super) type PeStatus = (usize, Snapshot);

/// The status of every other PE that has not exited.
pub(super) fn remaining_pes(job: &Job) -> Vec<PeStatus> {
    let others = (0..job.n_pes).filter(|&pe| pe != job.pe).map(|pe| (pe, context::status_of(pe)));
    others.filter(|(_, state)| state.departed == 0).collect()
}

pub(super) fn needs_another_pe(state: &Snapshot) -> bool {
    state.wait_id != 0 && state.ends_by_itself == 0
}

pub(super) struct DeadlockCheck {
    /// Each PE with the ID of its wait, at the last reading.
    waits: Vec<(usize, u64)>,
    /// Since when all the PEs have been in those waits.
    waiting_since: Instant,
    /// Since when, in addition, no thread has been able to run.
    blocked_since: Instant,
}

impl DeadlockCheck {
    pub fn new() -> Self {
        Self { waits: Vec::new(), waiting_since: Instant::now(), blocked_since: Instant::now() }
    }

    /// Records a reading. Returns whether every PE waits for another, in the same wait as at the last reading.
    pub fn all_still_wait(&mut self, pes: &[PeStatus]) -> bool {
        let waits = pes.iter().map(|(pe, state)| (*pe, state.wait_id)).collect();
        let is_unchanged = std::mem::replace(&mut self.waits, waits) == self.waits;
        let all_wait = is_unchanged && pes.iter().all(|(_, state)| needs_another_pe(state));
        if !all_wait {
            (self.waiting_since, self.blocked_since) = (Instant::now(), Instant::now());
        }
        all_wait
    }

    /// Records whether these waiting PEs have other threads that can run. A PE examines its threads only on request,
    /// so this also asks each PE that has not yet reported them all blocked.
    pub fn examine_threads<'a>(&mut self, routine: Routine, pes: impl IntoIterator<Item = &'a PeStatus>) {
        for (pe, _) in pes.into_iter().filter(|(_, state)| state.others_are_blocked == 0) {
            // SAFETY: the word is symmetric, and the put borrows no buffer.
            unsafe { context::internal().put_value(routine, status::inquiry(), 1, *pe as i32) };
            self.note_running_thread();
        }
        context::internal().quiet(routine);
    }

    /// Records that some thread can run, and so may yet end the waits.
    pub fn note_running_thread(&mut self) {
        self.blocked_since = Instant::now();
    }

    pub fn is_deadlocked(&self) -> bool {
        self.blocked_since.elapsed() >= DEADLOCKED_AFTER
    }

    /// Whether the waits have lasted long enough to deserve a warning.
    pub fn is_suspect(&self) -> bool {
        self.waiting_since.elapsed() >= SUSPECT_AFTER
    }
}

//! A thread that, after a panic on this PE, ends the job once the other PEs provably wait in vain.
//!
//! Nothing tells a panic that the program has handled from one that killed a thread which it needs. So the proof is a
//! deadlock: every PE stays in one wait, and no other thread of any PE can run.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::base::error::Routine;
use crate::base::log::warn;
use crate::base::os::program_threads;
use crate::fatal::fatal;
use crate::job::Job;
use crate::progress::status::{self, LongWait, Snapshot};
use crate::{context, threads};

const ROUTINE: Routine = "the check after a panic";
const INTERVAL: Duration = Duration::from_millis(250);
/// How long a deadlock must last to count as one.
const STUCK_AFTER: Duration = Duration::from_secs(2);
/// How long the other PEs must wait for a PE that is still running before the user is told.
const SUSPECT_AFTER: Duration = Duration::from_secs(10);

/// Dropping it ends the thread.
pub(super) struct Detector {
    orders: Sender<Order>,
    thread: Option<JoinHandle<()>>,
}

enum Order {
    Abandon,
    Stop,
}

impl Detector {
    pub fn start(job: &'static Job) -> Self {
        let (orders, received) = mpsc::channel();
        let thread = threads::spawn("tally-panics", move || Observations::new(job).run(received))
            .unwrap_or_else(|cause| fatal(ROUTINE, cause));
        Self { orders, thread: Some(thread) }
    }

    /// From now on this PE counts as stuck, whatever its threads do.
    pub fn abandon(&self) {
        let _ = self.orders.send(Order::Abandon);
    }
}

impl Drop for Detector {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Observations {
    job: &'static Job,
    is_abandoned: bool,
    /// Shown to other PEs while every thread of the program is blocked outside the runtime.
    blocked: Option<LongWait>,
    /// The ID of this PE's wait, and those of the other PEs' waits, when the last look ended.
    own_wait: u64,
    other_waits: Vec<u64>,
    /// Since when the other PEs have been in those waits.
    waiting_since: Instant,
    /// Since when, besides, no thread of the job has been able to run.
    stuck_since: Instant,
    /// This PE's count of world syncs at the first panic. A later sync shows that it has recovered, and needs no warning.
    unwarned_syncs: Option<u64>,
}

fn needs_another_pe(state: &Snapshot) -> bool {
    state.wait_id != 0 && state.ends_by_itself == 0
}

impl Observations {
    fn new(job: &'static Job) -> Self {
        Self {
            job,
            is_abandoned: false,
            blocked: None,
            own_wait: 0,
            other_waits: Vec::new(),
            waiting_since: Instant::now(),
            stuck_since: Instant::now(),
            unwarned_syncs: Some(status::world_syncs()),
        }
    }

    fn run(mut self, orders: Receiver<Order>) {
        program_threads::exclude_current();
        loop {
            match orders.recv_timeout(INTERVAL) {
                Ok(Order::Abandon) => self.is_abandoned = true,
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    self.show_if_blocked();
                    self.look();
                    // Reading another PE's state can itself be a wait, which is no progress of the program.
                    self.own_wait = context::status_of(self.job.pe).wait_id;
                }
            }
        }
    }

    /// A thread that waits for the one that panicked, on a channel for example, is not in a wait that the runtime knows.
    fn show_if_blocked(&mut self) {
        match program_threads::sleeps_if_all_blocked(&BTreeSet::new()) {
            Some(sleeps) => self.blocked.get_or_insert_with(LongWait::new).publish(
                "its own code, after a panic",
                sleeps,
                false,
            ),
            None => self.blocked = None,
        }
    }

    fn look(&mut self) {
        let own = context::status_of(self.job.pe);
        let others =
            (0..self.job.n_pes).filter(|&pe| pe != self.job.pe).map(|pe| (pe, context::status_of(pe)));
        let remaining = others.filter(|(_, state)| state.departed == 0);
        // Empty unless all of them wait.
        let waiters: Vec<_> =
            Option::from_iter(remaining.map(|other| needs_another_pe(&other.1).then_some(other)))
                .unwrap_or_default();
        let waits = Vec::from_iter(waiters.iter().map(|(_, state)| state.wait_id));
        if std::mem::replace(&mut self.other_waits, waits) != self.other_waits {
            (self.waiting_since, self.stuck_since) = (Instant::now(), Instant::now());
        }
        let Some((pe, state)) = waiters.first() else { return };

        let is_waiting = needs_another_pe(&own) && own.wait_id == self.own_wait;
        if !(self.is_abandoned || is_waiting && are_all_blocked(waiters.iter().chain([&(self.job.pe, own)])))
        {
            self.stuck_since = Instant::now();
        }
        if self.stuck_since.elapsed() >= STUCK_AFTER {
            super::end_job(format_args!(", because PE {pe} waits in {}", state.text()));
        }
        if self.waiting_since.elapsed() >= SUSPECT_AFTER
            && self.unwarned_syncs.take() == Some(own.world_syncs)
        {
            warn(format_args!(
                "PE {pe} waits in {} since {}; the job goes on, because some thread is still running \
                 (TALLY_HANG_TIMEOUT sets a limit)",
                state.text(),
                super::latest().unwrap_or_default()
            ));
        }
    }
}

/// Whether none of these waiting PEs has another thread that can run. Each PE looks only once it has been asked to.
fn are_all_blocked<'a>(waiters: impl Iterator<Item = &'a (usize, Snapshot)>) -> bool {
    let unproven = Vec::from_iter(waiters.filter(|(_, state)| state.others_are_blocked == 0));
    for (pe, _) in &unproven {
        // SAFETY: the word is symmetric, and the put borrows no buffer.
        unsafe { context::internal().put_value(ROUTINE, status::inquiry(), 1, *pe as i32) };
    }
    context::internal().quiet(ROUTINE);
    unproven.is_empty()
}

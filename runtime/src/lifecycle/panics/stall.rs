//! A thread that runs after a panic on this PE, and ends the job if the other PEs can never stop waiting.
//!
//! A panic that the program has handled looks the same as one that killed a thread which it needs. So the job is
//! ended only on proof of a deadlock.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;

use super::latest;
use crate::base::error::Routine;
use crate::base::log::warn;
use crate::base::os::program_threads;
use crate::fatal::fatal;
use crate::job::Job;
use crate::lifecycle::deadlock::{self, CHECK_INTERVAL, DeadlockCheck};
use crate::progress::status::{self, LongWait};
use crate::{context, threads};

const ROUTINE: Routine = "the check after a panic";

/// Dropping it ends the thread.
pub(super) struct StallDetector {
    orders: Sender<Order>,
    thread: Option<JoinHandle<()>>,
}

enum Order {
    Abandon,
    Stop,
}

impl StallDetector {
    pub fn start(job: &'static Job) -> Self {
        let (orders, received) = mpsc::channel();
        let thread = threads::spawn("tally-panics", move || Observations::new(job).run(received))
            .unwrap_or_else(|cause| fatal(ROUTINE, cause));
        Self { orders, thread: Some(thread) }
    }

    /// From now on this PE counts as blocked, whatever its threads do.
    pub fn abandon(&self) {
        let _ = self.orders.send(Order::Abandon);
    }
}

impl Drop for StallDetector {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Observations {
    job: &'static Job,
    is_abandoned: bool,
    /// A stand-in wait, published while every thread of the program is blocked outside the runtime.
    blocked: Option<LongWait>,
    /// The ID of this PE's own wait, when the last reading ended.
    own_wait: u64,
    check: DeadlockCheck,
    /// This PE's count of world syncs at the first panic; `None` once it has been checked. A later sync shows that
    /// the PE has recovered, so no warning is needed.
    unwarned_syncs: Option<u64>,
}

impl Observations {
    fn new(job: &'static Job) -> Self {
        Self {
            job,
            is_abandoned: false,
            blocked: None,
            own_wait: 0,
            check: DeadlockCheck::new(),
            unwarned_syncs: Some(status::world_syncs()),
        }
    }

    fn run(mut self, orders: Receiver<Order>) {
        loop {
            match orders.recv_timeout(CHECK_INTERVAL) {
                Ok(Order::Abandon) => self.is_abandoned = true,
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    self.show_if_blocked();
                    self.check_for_deadlock();
                    // Reading another PE's status can itself be a wait and change the ID, which must not count as the
                    // program's progress.
                    self.own_wait = context::status_of(self.job.pe).wait_id;
                }
            }
        }
    }

    /// Publishes a wait if all threads are blocked in the program's own code. The runtime does not otherwise see a
    /// thread that waits for the panicked one on a channel, for example.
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

    fn check_for_deadlock(&mut self) {
        let own = context::status_of(self.job.pe);
        let others = deadlock::remaining_pes(self.job);
        let (true, Some((pe, state))) = (self.check.all_still_wait(&others), others.first()) else { return };
        // An abandoned PE will never answer, so nothing that its threads do can end the others' waits.
        if !self.is_abandoned {
            if deadlock::needs_another_pe(&own) && own.wait_id == self.own_wait {
                self.check.examine_threads(ROUTINE, others.iter().chain([&(self.job.pe, own)]));
            } else {
                self.check.note_running_thread();
            }
        }
        if self.check.is_deadlocked() {
            latest::end_job(self.job, format_args!(", because PE {pe} waits in {}", state.text()));
        }
        if self.check.is_suspect() && self.unwarned_syncs.take() == Some(own.world_syncs) {
            warn(format_args!(
                "PE {pe} waits in {} since {}; the job goes on, because some thread is still running \
                 (TALLY_HANG_TIMEOUT sets a limit)",
                state.text(),
                latest::latest().unwrap_or_default()
            ));
        }
    }
}

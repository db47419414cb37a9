//! What a PE does when it exits without finalizing, which is called departing.
//!
//! Other PEs may still access its memory, so it keeps serving them until all have departed. If they turn out to be
//! waiting for it, it ends the job. Departures are gathered up a binary tree of PEs, and the root then releases
//! everyone.

use std::time::{Duration, Instant};

use super::crash;
use super::flags::{self, FlagWord};
use crate::base::language::Language;
use crate::base::log::warn;
use crate::job::{self, Job};
use crate::lifecycle::deadlock::{self, CHECK_INTERVAL, DeadlockCheck, PeStatus};
use crate::progress::status::{self, Snapshot};
use crate::progress::wait;
use crate::{bootstrap, context, threads};

/// How long a PE that exits with an error waits for the others to exit too, as they do after a usage message.
const FAILURE_TIMEOUT: Duration = Duration::from_secs(1);
/// The shortest and the longest sleep between two polls.
const PAUSES: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(20));
/// Set by the parent in [`FlagWord::Departures`]. Bits 0 and 1 are set by the two children, once their subtrees have
/// departed.
const ALL_DEPARTED: u64 = 1 << 2;

/// Returns once every PE has departed, or else ends the job.
pub fn depart(job: &Job, status: i32) {
    context::quiet_all("exit");
    status::publish_departure();
    let children = flags::children(job.pe, job.n_pes);
    let whole_subtree = (1 << children.len()) - 1;
    let started = Instant::now();
    let mut inquiry = Some(Inquiry { last: started, check: DeadlockCheck::new(), has_warned: false });
    let mut has_reported = false;
    loop {
        inquiry = inquiry.and_then(|inquiry| inquiry.step(job, status));
        let flags = FlagWord::Departures.read(job);
        match flags::parent(job.pe) {
            None if flags == whole_subtree => break,
            Some(_) if flags & ALL_DEPARTED != 0 => break,
            // Report to the parent only after the inquiry has ended, because no PE may exit while an inquiry can
            // still read its status.
            Some((parent, which)) if flags == whole_subtree && inquiry.is_none() && !has_reported => {
                FlagWord::Departures.post(job, 1 << which, parent);
                has_reported = true;
            }
            _ => {}
        }
        if status != 0 && started.elapsed() > FAILURE_TIMEOUT {
            announce_exit(job.pe, &describe_failure(status));
            job.termination.end_job(status);
        }
        wait::poll();
        std::thread::sleep((started.elapsed() / 8).clamp(PAUSES.0, PAUSES.1));
    }
    children.for_each(|child| FlagWord::Departures.post(job, ALL_DEPARTED, child));
}

/// Ends the job with `status` if this PE's exit handlers get stuck waiting for PEs that are not exiting.
pub fn limit_waits(pe: usize, status: i32) {
    // If the thread cannot start, the exit still works unless the handlers do get stuck.
    let _ = threads::spawn("tally-exit", move || {
        while status::longest_stall() < FAILURE_TIMEOUT {
            std::thread::sleep(CHECK_INTERVAL);
        }
        announce_exit(pe, &describe_failure(status));
        // An exit handler may have finalized, and so freed the job, since this thread started.
        match job::try_current() {
            Some(job) => job.termination.end_job(status),
            None => bootstrap::abort(status),
        }
    });
}

fn without_finalize() -> String {
    format!("without calling {}", Language::current().finalize())
}

fn describe_failure(status: i32) -> String {
    format!("with status {status} {}", without_finalize())
}

fn announce_exit(pe: usize, how: &str) {
    bootstrap::defer_to_ending();
    crash::announce(&format!("tally: PE {pe} exited {how}\n"));
}

/// Finds out whether the remaining PEs are waiting for a PE that has exited. Only the lowest such PE keeps asking.
struct Inquiry {
    /// When the other PEs' status was last read.
    last: Instant,
    check: DeadlockCheck,
    has_warned: bool,
}

impl Inquiry {
    /// Takes one step. Returns `None` once a lower PE has departed, since that one takes over the inquiry.
    fn step(mut self, job: &Job, status: i32) -> Option<Self> {
        let is_due = self.last.elapsed() >= CHECK_INTERVAL;
        // Between full readings, check only the next lower PE. That is enough in the usual case, where all PEs exit
        // together.
        let mut lower = (0..job.pe).rev().take(if is_due { job.pe } else { 1 });
        if lower.any(|pe| context::status_of(pe).departed != 0) {
            return None;
        }
        // A PE that has failed ends the job soon anyway, and with its own status.
        if is_due && status == 0 {
            self.examine(job);
            self.last = Instant::now();
        }
        Some(self)
    }

    fn examine(&mut self, job: &Job) {
        let remaining = deadlock::remaining_pes(job);
        if self.check.all_still_wait(&remaining) {
            self.check.examine_threads("exit", &remaining);
        }
        // A PE that waits in a world barrier which this PE never entered can never leave it.
        let is_in_later_barrier =
            |state: &Snapshot| state.wait_id != 0 && state.world_syncs > status::world_syncs();
        let stranded = remaining.iter().find(|(_, state)| is_in_later_barrier(state));
        let how = |(pe, state): &PeStatus| {
            format!("{}, while PE {pe} waits in {}", without_finalize(), state.text())
        };
        if let Some(waiter) = stranded.or(remaining.first().filter(|_| self.check.is_deadlocked())) {
            announce_exit(job.pe, &how(waiter));
            job.termination.end_job(1);
        }
        if let Some(waiter) = remaining.iter().find(|(_, state)| state.others_are_blocked == 0)
            && self.check.is_suspect()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            warn(format_args!(
                "this PE exited {}; the job goes on, because another thread there may end that wait \
                 (TALLY_HANG_TIMEOUT sets a limit)",
                how(waiter)
            ));
        }
    }
}

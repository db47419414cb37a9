//! A PE that exits without finalizing. It stays to serve the others until they have left too,
//! unless they turn out to be waiting for it.

use std::time::{Duration, Instant};

use super::crash;
use super::mailbox::{self, Mailbox};
use crate::job::Job;
use crate::status::{self, Snapshot};
use crate::{bootstrap, context, threads, wait};

/// How long a failing PE waits for the rest to leave as well, as they do after a usage message.
const FAILURE_PATIENCE: Duration = Duration::from_secs(1);
/// How long all remaining PEs must stay in their waits to count as stuck.
const STUCK_AFTER: Duration = Duration::from_secs(2);
const INQUIRY_INTERVAL: Duration = Duration::from_millis(250);
const PAUSES: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(20));
/// In the mailbox, above one bit for each child whose subtree has departed.
const ALL_DEPARTED: u64 = 1 << 2;

/// Returns once every PE has departed, having called `stop`; otherwise ends the job.
pub fn depart(job: &Job, status: i32) {
    context::quiet_all("exit");
    status::publish_departure();
    let children = mailbox::children(job.pe, job.n_pes);
    let whole_subtree: u64 = (1 << children.len()) - 1;
    let started = Instant::now();
    let mut inquiry: Option<Inquiry> = Some(Inquiry { last: started, stuck: None });
    let mut has_reported: bool = false;
    loop {
        inquiry = inquiry.and_then(|inquiry| inquiry.go_on(job, status));
        let news: u64 = Mailbox::Departures.read(job);
        match mailbox::parent(job.pe) {
            None if news == whole_subtree => break,
            Some(_) if news & ALL_DEPARTED != 0 => break,
            // No PE may leave while an inquiry can still read it, so this waits for the inquiry's end.
            Some((parent, which)) if news == whole_subtree && inquiry.is_none() && !has_reported => {
                Mailbox::Departures.post(job, 1 << which, parent);
                has_reported = true;
            }
            _ => {}
        }
        if status != 0 && started.elapsed() > FAILURE_PATIENCE {
            fail(job.pe, status);
        }
        wait::poll();
        std::thread::sleep((started.elapsed() / 8).clamp(PAUSES.0, PAUSES.1));
    }
    children.for_each(|child| Mailbox::Departures.post(job, ALL_DEPARTED, child));
    super::stop();
}

/// Ends the job with `status` if this PE's exit handlers get stuck waiting for PEs that are not exiting.
pub fn limit_waits(pe: usize, status: i32) {
    // Without a thread only that case is left unguarded.
    let _ = threads::spawn("tally-exit", move || {
        while status::longest_stall() < FAILURE_PATIENCE {
            std::thread::sleep(INQUIRY_INTERVAL);
        }
        fail(pe, status)
    });
}

fn fail(pe: usize, status: i32) -> ! {
    give_up(pe, status, &format!("with status {status} without calling shmem_finalize"))
}

fn give_up(pe: usize, status: i32, how: &str) -> ! {
    bootstrap::defer_to_ending();
    crash::announce(&format!("tally: PE {pe} exited {how}\n"));
    super::end_job(status)
}

/// Finds out whether the remaining PEs wait in vain. Only the lowest departed PE keeps at it.
struct Inquiry {
    last: Instant,
    /// The wait of each remaining PE, and since when all have been in those.
    stuck: Option<(Vec<(usize, u64)>, Instant)>,
}

impl Inquiry {
    /// `None` once a lower PE has departed.
    fn go_on(mut self, job: &Job, status: i32) -> Option<Self> {
        let is_due: bool = self.last.elapsed() >= INQUIRY_INTERVAL;
        // In between, one look at the next PE down settles the usual case of all leaving together.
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
        let everyone = (0..job.n_pes).map(|pe| (pe, context::status_of(pe)));
        let remaining: Vec<(usize, Snapshot)> = everyone.filter(|(_, state)| state.departed == 0).collect();
        let is_beyond_us = |state: &Snapshot| state.wait_id != 0 && state.world_syncs > status::world_syncs();
        let waiting_in_vain = remaining.iter().find(|(_, state)| is_beyond_us(state));
        let all_are_stuck: bool = self.all_are_stuck(&remaining);
        if let Some((pe, state)) = waiting_in_vain.or(remaining.first().filter(|_| all_are_stuck)) {
            give_up(
                job.pe,
                1,
                &format!("without calling shmem_finalize, while PE {pe} waits in {}", state.text()),
            );
        }
    }

    fn all_are_stuck(&mut self, remaining: &[(usize, Snapshot)]) -> bool {
        let needs_another = |state: &Snapshot| state.wait_id != 0 && state.ends_by_itself == 0;
        let all_wait: bool = remaining.iter().all(|(_, state)| needs_another(state));
        let waits: Vec<(usize, u64)> = remaining.iter().map(|(pe, state)| (*pe, state.wait_id)).collect();
        match &self.stuck {
            Some((known, since)) if *known == waits => return since.elapsed() >= STUCK_AFTER,
            _ => self.stuck = all_wait.then(|| (waits, Instant::now())),
        }
        false
    }
}

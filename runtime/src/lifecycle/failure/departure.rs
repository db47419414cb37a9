//! A PE that exits without finalizing. It stays to serve the others until they have left too,
//! unless they turn out to be waiting for it.

use std::time::{Duration, Instant};

use super::crash;
use super::flags::{self, Flags};
use crate::base::log::warn;
use crate::job::Job;
use crate::progress::status::{self, Snapshot};
use crate::progress::wait;
use crate::{bootstrap, context, threads};

/// How long a failing PE waits for the rest to leave as well, as they do after a usage message.
const FAILURE_PATIENCE: Duration = Duration::from_secs(1);
/// How long all remaining PEs must stay in their waits, with no other thread that can act, to count as stuck.
const STUCK_AFTER: Duration = Duration::from_secs(2);
/// How long they must stay in their waits, with threads that may yet end them, before the user is told.
const SUSPECT_AFTER: Duration = Duration::from_secs(10);
const INQUIRY_INTERVAL: Duration = Duration::from_millis(250);
const PAUSES: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(20));
/// In the mailbox, above one bit for each child whose subtree has departed.
const ALL_DEPARTED: u64 = 1 << 2;

/// Returns once every PE has departed, having called `stop`; otherwise ends the job.
pub fn depart(job: &Job, status: i32) {
    context::quiet_all("exit");
    status::publish_departure();
    let children = flags::children(job.pe, job.n_pes);
    let whole_subtree: u64 = (1 << children.len()) - 1;
    let started = Instant::now();
    let mut inquiry: Option<Inquiry> = Some(Inquiry::new(started));
    let mut has_reported: bool = false;
    loop {
        inquiry = inquiry.and_then(|inquiry| inquiry.go_on(job, status));
        let news: u64 = Flags::Departures.read(job);
        match flags::parent(job.pe) {
            None if news == whole_subtree => break,
            Some(_) if news & ALL_DEPARTED != 0 => break,
            // No PE may leave while an inquiry can still read it, so this waits for the inquiry's end.
            Some((parent, which)) if news == whole_subtree && inquiry.is_none() && !has_reported => {
                Flags::Departures.post(job, 1 << which, parent);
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
    children.for_each(|child| Flags::Departures.post(job, ALL_DEPARTED, child));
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
    /// The wait of each remaining PE at the last look.
    waits: Vec<(usize, u64)>,
    /// Since when every remaining PE has needed another to end that wait.
    waiting_since: Instant,
    /// Since when, besides, none of their other threads has been able to act.
    blocked_since: Instant,
    has_warned: bool,
}

impl Inquiry {
    fn new(now: Instant) -> Self {
        Self { last: now, waits: Vec::new(), waiting_since: now, blocked_since: now, has_warned: false }
    }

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
        self.time_waits(&remaining);
        let all_are_stuck = self.blocked_since.elapsed() >= STUCK_AFTER;
        let how = |(pe, state): &(usize, Snapshot)| {
            format!("without calling shmem_finalize, while PE {pe} waits in {}", state.text())
        };
        if let Some(waiter) = waiting_in_vain.or(remaining.first().filter(|_| all_are_stuck)) {
            give_up(job.pe, 1, &how(waiter));
        }
        if let Some(waiter) = remaining.iter().find(|(_, state)| state.others_are_blocked == 0)
            && self.waiting_since.elapsed() >= SUSPECT_AFTER
            && !std::mem::replace(&mut self.has_warned, true)
        {
            warn(format_args!(
                "this PE exited {}; the job goes on, because another thread there may end that wait \
                 (TALLY_HANG_TIMEOUT sets a limit)",
                how(waiter)
            ));
        }
    }

    fn time_waits(&mut self, remaining: &[(usize, Snapshot)]) {
        let waits: Vec<(usize, u64)> = remaining.iter().map(|(pe, state)| (*pe, state.wait_id)).collect();
        let all_wait = remaining.iter().all(|(_, state)| state.wait_id != 0 && state.ends_by_itself == 0);
        let now = Instant::now();
        if !all_wait || std::mem::replace(&mut self.waits, waits) != self.waits {
            (self.waiting_since, self.blocked_since) = (now, now);
            return;
        }
        for (pe, _) in remaining.iter().filter(|(_, state)| state.others_are_blocked == 0) {
            // SAFETY: it borrows no buffer.
            unsafe { context::internal().put_value("exit", status::inquiry(), 1, *pe as i32) };
            self.blocked_since = now;
        }
        context::internal().quiet("exit");
    }
}

//! The failure detector: a thread that notices a lost neighbour or launcher, and tells the other PEs when the job is
//! ending.
//!
//! It runs beside the program, so a PE that only computes still answers.

use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::crash;
use super::neighbour::{ALL_FLUSHED, ENDING, FINALIZED, FLUSHED, Neighbour, Relation};
use crate::base::error::Result;
use crate::base::log;
use crate::base::os::sleep::{self, Bell};
use crate::bootstrap;
use crate::diagnostics::reporter::{Deputy, Reporter};
use crate::job::Job;
use crate::threads;

/// The time between probes of what cannot wake the thread: remote neighbours, dead processes and the launcher.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// The time between reads of the flag words, which other nodes write without waking this thread.
const REMOTE_POLL_INTERVAL: Duration = Duration::from_millis(50);
const ENDING_INTERVAL: Duration = Duration::from_millis(2);
/// The time that the last flags get to leave this node.
const DELIVERY_TIME: Duration = Duration::from_millis(200);
/// How long to wait before blaming a lost PE. If the launcher is killing the whole job, it kills this PE within that
/// time.
const BLAME_DELAY: Duration = Duration::from_millis(150);
/// A launcher knows how a PE died and exits accordingly, so it gets the first chance to end the job.
const LAUNCHER_HEAD_START: Duration = Duration::from_secs(1);

/// Dropping it tells the neighbours that this PE may now exit, so drop it only once no PE needs another.
pub(crate) struct FailureDetector {
    job: &'static Job,
    bell: Arc<Bell>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl FailureDetector {
    /// Takes over the exchange's sockets, so the job can make no more collective calls on the exchange.
    pub fn start(job: &'static Job, reporter: &Reporter) -> Result<Self> {
        let (bell, is_stopping) = (Arc::new(Bell::new()?), Arc::<AtomicBool>::default());
        let monitor = Monitor {
            job,
            bell: bell.clone(),
            deputy: reporter.deputy(&bell),
            is_stopping: is_stopping.clone(),
            neighbours: Neighbour::all(job),
            checked: Instant::now(),
        };
        let thread = threads::spawn("tally-failures", move || monitor.run())?;
        job.termination.set_detector(Some(bell.clone()));
        if job.exchange.sockets().is_empty() {
            bootstrap::start_sentinel(&crash::loss_message(job.pe));
        }
        Ok(Self { job, bell, is_stopping, thread: Some(thread) })
    }
}

impl Drop for FailureDetector {
    fn drop(&mut self) {
        self.job.termination.set_detector(None);
        self.is_stopping.store(true, Ordering::Release);
        self.bell.ring();
        // A panic in the thread has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
        bootstrap::stop_sentinel();
    }
}

/// The state of the detector's thread.
struct Monitor {
    job: &'static Job,
    bell: Arc<Bell>,
    deputy: Option<Deputy>,
    is_stopping: Arc<AtomicBool>,
    neighbours: Vec<Neighbour>,
    /// When the neighbours and the launcher were last probed.
    checked: Instant,
}

impl Monitor {
    fn run(mut self) {
        let job = self.job;
        let interval = if self.has_remote_neighbours() { REMOTE_POLL_INTERVAL } else { CHECK_INTERVAL };
        loop {
            self.listen(interval);
            let decided = job.termination.requested_status();
            if let Some(status) =
                decided.or_else(|| self.neighbours.iter().find_map(Neighbour::ending_status))
            {
                self.end(status);
            }
            if self.is_stopping.load(Ordering::Acquire) {
                let local = self.neighbours.iter_mut().filter(|neighbour| !neighbour.is_remote());
                return local.for_each(|neighbour| neighbour.tell(job, FINALIZED));
            }
            if self.checked.elapsed() >= CHECK_INTERVAL {
                self.probe_neighbours_and_launcher();
            }
            if let Some(lost) = self.neighbours.iter().find(|each| each.is_gone && !each.has_said(FINALIZED))
            {
                self.report_loss(lost);
            }
        }
    }

    fn has_remote_neighbours(&self) -> bool {
        self.neighbours.iter().any(Neighbour::is_remote)
    }

    /// Sleeps until a neighbour sends flags, the bell rings or `limit` passes. Then it reads what has arrived.
    fn listen(&mut self, limit: Duration) {
        let sources = self.neighbours.iter().filter_map(Neighbour::socket).chain([self.bell.as_fd()]);
        let mut events: Vec<PollFd> =
            sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        sleep::poll(&mut events, Some(limit));
        let readable: Vec<bool> = events.iter().map(|event| !event.revents().is_empty()).collect();
        let mut readable = readable.into_iter();
        for neighbour in &mut self.neighbours {
            if neighbour.socket().is_none() || readable.next() == Some(true) {
                neighbour.listen(self.job);
            }
        }
        if readable.next() == Some(true) {
            self.bell.wait();
            self.deputy.iter().for_each(Deputy::serve);
        }
    }

    fn probe_neighbours_and_launcher(&mut self) {
        self.checked = Instant::now();
        for neighbour in &mut self.neighbours {
            if neighbour.is_remote() {
                self.job.check_reachable(neighbour.pe);
            } else {
                neighbour.listen(self.job);
            }
        }
        if bootstrap::launcher_loss().is_some() {
            // Check twice, because for a moment it looks the same when an MPI library finalizes the connection that
            // it shares with us.
            thread::sleep(LAUNCHER_HEAD_START);
            if let Some(cause) = bootstrap::launcher_loss() {
                bootstrap::defer_to_ending();
                log::report(format_args!("{cause}; ending this PE"));
                bootstrap::abort(1);
            }
        }
    }

    fn report_loss(&self, lost: &Neighbour) -> ! {
        if !bootstrap::launcher_kills_at_once() {
            thread::sleep(BLAME_DELAY);
        }
        // All PEs of a node see their hub die. Only the lowest reports it at once; the others do so only if the job
        // is still running later.
        let members = self.job.layout().neighbours(lost.pe);
        if lost.relation == Relation::Parent
            && members.iter().find(|&&pe| pe as usize != lost.pe) != Some(&(self.job.pe as u32))
        {
            thread::sleep(3 * LAUNCHER_HEAD_START);
        }
        bootstrap::defer_to_ending();
        crash::announce(&crash::loss_message(lost.pe));
        thread::sleep(LAUNCHER_HEAD_START);
        bootstrap::abort(1)
    }

    /// Ends the job in order. The status spreads through the tree, each PE flushes its output, `FLUSHED` travels up
    /// to the root, and `ALL_FLUSHED` comes back down.
    fn end(&mut self, status: i32) -> ! {
        let job = self.job;
        self.neighbours
            .iter_mut()
            .for_each(|neighbour| neighbour.tell(job, ENDING | u64::from(status as u32)));
        bootstrap::begin_ending(status);
        self.wait_for(Relation::Child, FLUSHED);
        self.tell(Relation::Parent, FLUSHED);
        self.wait_for(Relation::Parent, ALL_FLUSHED);
        self.tell(Relation::Child, ALL_FLUSHED);
        if self.has_remote_neighbours() || job.paths.has_relays() {
            thread::sleep(DELIVERY_TIME);
        }
        bootstrap::finish_ending(job.termination.requested_status().is_some())
    }

    fn tell(&mut self, relation: Relation, flags: u64) {
        for neighbour in self.neighbours.iter_mut().filter(|neighbour| neighbour.relation == relation) {
            neighbour.tell(self.job, flags);
        }
    }

    /// This needs no time limit, because `begin_ending` has started a timer that ends the process.
    fn wait_for(&mut self, relation: Relation, flags: u64) {
        let is_awaited =
            |each: &Neighbour| each.relation == relation && !each.is_gone && !each.has_said(flags);
        while self.neighbours.iter().any(is_awaited) {
            self.listen(ENDING_INTERVAL);
        }
    }
}

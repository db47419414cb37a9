//! Starts and stops the race detector with the job.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;

use super::recorder::{Recorder, ThreadLog, flush_accesses};
use super::{calls, collector, filter};
use crate::base::error::Result;
use crate::base::os::scheduling;
use crate::job::Job;
use crate::{instrument, threads};

/// The exit status of a job that has raced and would otherwise have succeeded. ThreadSanitizer uses the same.
pub(crate) const STATUS: i32 = 66;

/// The ID of this process once it has found a race. A forked child has another.
static FOUND_BY: AtomicU32 = AtomicU32::new(0);

pub(crate) struct RaceDetector {
    /// Only PE 0 has one.
    collector: Option<JoinHandle<()>>,
}

impl RaceDetector {
    pub fn start(job: &'static Job) -> Result<Self> {
        let collect = move || {
            if job.n_pes > 1 {
                // The analysis takes longer than any PE, so it should not have to share PE 0's core.
                scheduling::use_launchers_cores();
            }
            if collector::run(job) {
                FOUND_BY.store(std::process::id(), Relaxed);
            }
        };
        let collector = (job.pe == 0).then(|| threads::spawn("tally-races", collect)).transpose()?;
        Recorder::install(job);
        filter::configure(Some(job));
        instrument::set_race_detector(Some(calls::consume));
        Ok(Self { collector })
    }

    /// Call this once every PE has called [`end_log`], and while all still serve their memory.
    pub fn stop(self) {
        // A panic in the thread has ended the job already.
        let _ = self.collector.map(JoinHandle::join);
    }
}

fn commit_own_accesses() -> Option<Arc<Recorder>> {
    flush_accesses(true);
    ThreadLog::with(|thread| {
        thread.commit();
        thread.recorder.clone()
    })
}

/// Waits until all that has happened so far has been analysed, and says whether there was a race. It is for a PE that is
/// about to end the job.
pub(crate) fn settle() -> bool {
    commit_own_accesses().is_some_and(|recorder| recorder.log.settle(false))
}

/// Ends this PE's log, if it has one.
pub(crate) fn end_log() {
    commit_own_accesses();
    if let Some(recorder) = Recorder::uninstall() {
        instrument::set_race_detector(None);
        filter::configure(None);
        recorder.log.settle(true);
    }
}

/// On PE 0, whether any job of this process has had a race.
pub(crate) fn has_raced() -> bool {
    FOUND_BY.load(Relaxed) == std::process::id()
}

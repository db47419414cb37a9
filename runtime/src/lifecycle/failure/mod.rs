//! Ends the job when one of its PEs is lost, instead of leaving the others to wait for ever.

mod crash;
mod departure;
mod detector;
mod flags;
mod neighbour;

use parking_lot::Mutex;

use crate::base::error::Result;
use crate::bootstrap;
use crate::job::Job;
pub use departure::{depart, limit_waits};
use detector::FailureDetector;

static DETECTOR: Mutex<Option<FailureDetector>> = Mutex::new(None);

/// Starts watching the other PEs. From here on the exchange's sockets are the watcher's.
pub fn start(job: &'static Job) -> Result<()> {
    if job.n_pes > 1 {
        *DETECTOR.lock() = Some(FailureDetector::start(job)?);
        crash::announce_crashes(job.pe);
        if job.exchange.links().is_empty() {
            bootstrap::post_sentinel(&crash::obituary(job.pe));
        }
    }
    Ok(())
}

/// Tells the neighbours that this PE may now exit. Call once no PE needs another.
pub fn stop() {
    let watcher: Option<FailureDetector> = DETECTOR.lock().take();
    if let Some(watcher) = watcher {
        watcher.stop();
        crash::stop_announcing();
        bootstrap::dismiss_sentinel();
    }
}

/// Has every PE flush its output, then ends the job with `status`.
pub fn end_job(status: i32) -> ! {
    if bootstrap::begin_ending(status) {
        match &*DETECTOR.lock() {
            Some(watcher) => watcher.spread_ending(status),
            None => bootstrap::finish_ending(true),
        }
    }
    bootstrap::park()
}

//! What a panic in a Rust program means for the job.
//!
//! A panic unwinds as in any program, and may be caught. It ends the job only if the process exits because of it, if it
//! leaves other PEs waiting, or if it comes from the runtime itself.

mod latest;
mod stall;

use std::panic::{self, PanicHookInfo};
use std::sync::Once;

use parking_lot::Mutex;

use crate::bootstrap;
use crate::fatal::{PANIC_STATUS, end_after_panic};
use crate::job::Job;
pub(crate) use latest::latest;
use stall::StallDetector;

/// The job that has a `World`, if there is one. It is a static, because the panic hook needs it.
static WATCHED: Mutex<Option<WatchedJob>> = Mutex::new(None);

struct WatchedJob {
    job: &'static Job,
    /// Started by the first panic in a job of several PEs.
    detector: Option<StallDetector>,
}

/// Installs the panic hook, which acts on this job until [`stop`].
pub(crate) fn watch(job: &'static Job) {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            previous(panic);
            note(panic);
        }));
    });
    latest::clear();
    *WATCHED.lock() = Some(WatchedJob { job, detector: None });
}

/// Stops the stall detector. Call it while the other PEs can still be reached.
pub(crate) fn stop() {
    let watched = WATCHED.lock().take();
    drop(watched);
}

fn note(panic: &PanicHookInfo) {
    if bootstrap::is_forked_child() || WATCHED.lock().is_none() {
        return;
    }
    latest::record(panic);

    // A panic in the runtime must not unwind, because that could free buffers which the network is still using.
    let runtime_sources = file!().trim_end_matches("lifecycle/panics/mod.rs");
    if panic.location().is_some_and(|location| location.file().starts_with(runtime_sources)) {
        end_after_panic("Tally itself");
    }
    with_detector(|_| ());
}

fn with_detector(action: impl FnOnce(&StallDetector)) {
    if let Some(WatchedJob { job, detector }) =
        WATCHED.lock().as_mut().filter(|watched| watched.job.n_pes > 1)
    {
        action(detector.get_or_insert_with(|| StallDetector::start(job)));
    }
}

/// Call when a panic has dropped the `World`, after which this PE can answer no other.
pub(crate) fn abandon() {
    with_detector(StallDetector::abandon);
}

/// Ends the job if the process is exiting because of a panic.
pub(crate) fn on_exit(job: &Job, status: i32) {
    let has_panicked = WATCHED.lock().as_ref().is_some_and(|watched| watched.detector.is_some());
    if has_panicked && status == PANIC_STATUS {
        latest::end_job(job, "");
    }
}

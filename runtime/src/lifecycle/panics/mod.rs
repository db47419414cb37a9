//! What a panic in a Rust program means for the job.
//!
//! A panic unwinds as in any program, and may be caught. It ends the job only if the process exits because of it, if it
//! leaves other PEs waiting, or if it comes from the runtime itself.

mod stall;

use std::fmt::Display;
use std::panic::{self, PanicHookInfo};
use std::sync::Once;
use std::thread;

use parking_lot::Mutex;

use crate::base::log;
use crate::bootstrap;
use crate::fatal::{PANIC_STATUS, end_after_panic};
use crate::job::Job;
use crate::lifecycle::failure;
use stall::Detector;

/// The job that has a `World`, if there is one.
static WATCHED: Mutex<Option<Watched>> = Mutex::new(None);
/// The latest panic of that job, described as Rust does.
static LATEST: Mutex<Option<String>> = Mutex::new(None);

struct Watched {
    job: &'static Job,
    /// Started by the first panic in a job of several PEs.
    detector: Option<Detector>,
}

/// Takes note of panics until [`stop`].
pub(crate) fn watch(job: &'static Job) {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            previous(panic);
            note(panic);
        }));
    });
    *LATEST.lock() = None;
    *WATCHED.lock() = Some(Watched { job, detector: None });
}

/// Call while the other PEs can still be reached.
pub(crate) fn stop() {
    let watched = WATCHED.lock().take();
    drop(watched);
}

fn note(panic: &PanicHookInfo) {
    if bootstrap::is_forked_child() || WATCHED.lock().is_none() {
        return;
    }
    let place = panic.location().map_or_else(String::new, |location| format!(" at {location}"));
    let text = panic.payload_as_str().map_or_else(String::new, |text| format!(": {text}"));
    let thread = thread::current();
    *LATEST.lock() = Some(format!("thread '{}' panicked{place}{text}", thread.name().unwrap_or("<unnamed>")));

    // The runtime's own code may have lent buffers to the network, which unwinding would free.
    let runtime_sources = file!().trim_end_matches("lifecycle/panics/mod.rs");
    if panic.location().is_some_and(|location| location.file().starts_with(runtime_sources)) {
        end_after_panic("Tally itself");
    }
    with_detector(|_| ());
}

fn with_detector(action: impl FnOnce(&Detector)) {
    if let Some(Watched { job, detector }) = WATCHED.lock().as_mut().filter(|watched| watched.job.n_pes > 1) {
        action(detector.get_or_insert_with(|| Detector::start(job)));
    }
}

/// Call when a panic has dropped the `World`, after which this PE can answer no other.
pub(crate) fn abandon() {
    with_detector(Detector::abandon);
}

/// The latest panic, for a message about what may have followed from it. A test harness may have hidden the original.
pub(crate) fn latest() -> Option<String> {
    LATEST.lock().clone()
}

/// Ends the job if the process is exiting because of a panic.
pub(crate) fn on_exit(status: i32) {
    let has_panicked = WATCHED.lock().as_ref().is_some_and(|watched| watched.detector.is_some());
    if has_panicked && status == PANIC_STATUS {
        end_job("");
    }
}

fn end_job(reason: impl Display) -> ! {
    bootstrap::defer_to_ending();
    let panic = latest().map_or_else(String::new, |panic| format!(": {panic}"));
    log::report(format_args!("a panic ends the job{reason}{panic}"));
    failure::end_job(PANIC_STATUS)
}

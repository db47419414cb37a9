//! Init and finalize, which may nest, and what happens when a program exits without finalizing.

mod deadlock;
mod exit;
mod failure;
pub(crate) mod panics;
mod runtime;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::language::Language;
use crate::base::sanitizer;
use crate::diagnostics::profile;
pub use crate::instrument::thread_level::ThreadLevel;
use crate::instrument::{self, thread_level};
use crate::job::{self, Job, JobConfig};
use crate::{bootstrap, context, device, races, team};
use runtime::Runtime;

/// The number of inits that have no finalize yet. Init and finalize hold its lock throughout.
static DEPTH: Mutex<usize> = Mutex::new(0);
/// Whichever of finalize and the exit handler comes first takes the runtime out. It has a lock of its own, so that an
/// exit need not wait for a thread that is stuck in finalize.
static RUNTIME: Mutex<Option<Runtime>> = Mutex::new(None);
/// The ID of the process that initialized, by which a forked child knows that the job is not its own.
static OWNER: AtomicU32 = AtomicU32::new(NEVER_STARTED);
const NEVER_STARTED: u32 = 0;
const ENDED: u32 = u32::MAX;
static FINALIZES_AT_EXIT: AtomicBool = AtomicBool::new(false);

/// Starts a job with this configuration. Collective. If a job is running, the call joins it and is only counted.
///
/// It provides the highest thread level whatever is requested, because the lower ones would be no faster. Checking
/// mode provides only the requested level, and holds the program to it.
pub fn init(routine: Routine, requested: ThreadLevel, config: JobConfig) -> Result<ThreadLevel> {
    let mut depth = DEPTH.lock();
    if *depth == 0 {
        let runtime = Runtime::start(routine, &config).inspect_err(|_| bootstrap::end_job())?;
        *RUNTIME.lock() = Some(runtime);
        OWNER.store(std::process::id(), Relaxed);
        exit::register(exit::ExitHooks { begin: begin_exit, end: end_exit });
    } else if let Some(job) = job::try_current() {
        check_nested_init(job, &config)?;
    }
    if instrument::is_checking() {
        thread_level::promise_threads(Some(requested));
    }
    *depth += 1;
    drop(instrument::observe(routine, |call| call.acquire_at_end(instrument::SyncObject::Job)));
    Ok(thread_level())
}

/// Refuses a nested init that needs something which only the first init could have set up.
fn check_nested_init(job: &Job, config: &JobConfig) -> Result<()> {
    let lack = if config.is_embedded {
        "without this unique ID"
    } else if config.remaps_globals && !job.has_symmetric_globals {
        "without symmetric global variables"
    } else if !config.added_peers.is_empty() {
        "without the added peers"
    } else {
        return Ok(());
    };
    let first = Language::current().init();
    let cause =
        format!("{first} has already started the job {lack}; make this call first, or finalize before it");
    Err(Error::new(ErrorKind::InvalidArgument, cause))
}

/// Collective. Only the call that matches the first init ends the job; the others are barriers.
pub fn finalize(routine: Routine) {
    // Do nothing in a forked child, whose exit handlers may call this, or after the job has ended.
    if ![std::process::id(), NEVER_STARTED].contains(&OWNER.load(Relaxed)) {
        return;
    }
    let mut depth = DEPTH.lock();
    let job = job::current(routine);
    if *depth == 1 {
        device::drain(routine);
        context::quiet_all(routine);
        profile::submit(routine, job);
        races::end_log();
    }
    team::barrier_all(routine);
    *depth -= 1;
    if *depth == 0
        && let Some(runtime) = take_runtime()
    {
        OWNER.store(ENDED, Relaxed);
        runtime.finalize(routine);
        bootstrap::end_job();
    }
}

fn take_runtime() -> Option<Runtime> {
    RUNTIME.lock().take()
}

pub fn is_initialized() -> bool {
    ![NEVER_STARTED, ENDED].contains(&OWNER.load(Relaxed))
}

pub fn thread_level() -> ThreadLevel {
    thread_level::promised_level().unwrap_or(ThreadLevel::Multiple)
}

/// Ends every PE with `status`. Not collective.
pub fn global_exit(status: i32) -> ! {
    match job::try_current().filter(|_| OWNER.swap(ENDED, Relaxed) == std::process::id()) {
        Some(job) => {
            job.termination.end_job(if races::settle() && status == 0 { races::STATUS } else { status })
        }
        None => bootstrap::abort(status),
    }
}

/// Makes an exit with status 0 finalize, as `start_pes` requires. Any other status does not, because a failing PE
/// must not wait for the others.
pub fn finalize_at_exit() {
    FINALIZES_AT_EXIT.store(true, Relaxed);
}

fn own_job() -> Option<&'static Job> {
    job::try_current().filter(|_| OWNER.load(Relaxed) == std::process::id())
}

/// Runs as the exit begins. The program's remaining exit handlers and destructors may still use the library.
fn begin_exit(status: i32) {
    let Some(job) = own_job() else { return };
    panics::on_exit(job, status);
    // Turn checking off: the source buffers of unfinished puts may have gone with `main`'s frame, and any thread may
    // call `exit`.
    instrument::configure(None);
    thread_level::promise_threads(None);
    if status != 0 {
        failure::limit_waits(job.pe, status);
    }
}

/// Runs after the program's exit handlers and destructors. Its other threads may still be running.
fn end_exit(status: i32) {
    let _hidden = sanitizer::HiddenScope::enter();
    if status == 0 && FINALIZES_AT_EXIT.load(Relaxed) && own_job().is_some() {
        finalize("start_pes");
    }
    if let Some(runtime) = own_job().and_then(|_| take_runtime()) {
        OWNER.store(ENDED, Relaxed);
        runtime.leave_at_exit(status);
    }
    if status == 0 && races::has_raced() {
        // An exit from within an exit runs the remaining handlers, but skips the destructor that does this.
        bootstrap::disconnect();
        // SAFETY: glibc allows an exit handler to call this, and uses the new status.
        unsafe { libc::exit(races::STATUS) };
    }
}

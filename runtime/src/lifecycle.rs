//! Counted init and finalize, and what happens when a program ends without finalizing.

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;

use crate::error::{Result, Routine};
use crate::fatal::fatal;
use crate::job::{self, Job};
use crate::message::warn;
pub use crate::observe::rules::ThreadLevel;
use crate::observe::{self, rules};
use crate::report::{profile, watchdog};
use crate::settings::{self, Settings};
use crate::{background, bootstrap, collective, context, liveness, team, wait};

/// The inits that have no finalize yet.
static DEPTH: Mutex<usize> = Mutex::new(0);
/// The process that initialized, as opposed to a child that it forked.
static OWNER: AtomicU32 = AtomicU32::new(NEVER_STARTED);
const NEVER_STARTED: u32 = 0;
const ENDED: u32 = u32::MAX;

/// Collective. The highest thread level is provided whatever is asked, since the lower ones save
/// nothing; but checking mode provides just what is asked, and holds the program to it.
pub fn init(routine: Routine, requested: ThreadLevel) -> Result<ThreadLevel> {
    let mut depth = DEPTH.lock();
    if *depth == 0 {
        start(routine)?;
    }
    if observe::is_checking() {
        rules::promise_threads(Some(requested));
    }
    *depth += 1;
    Ok(thread_level())
}

fn start(routine: Routine) -> Result<()> {
    let job: &'static Job = job::install(Job::start(Settings::from_environment()?)?);
    // SAFETY: no other call may be made before init returns.
    unsafe { context::reset_static(Some(job)) };
    wait::configure(Some(job));
    if job.pe == 0 {
        greet(&job.settings);
    }
    // Only PE 0 can fail here, and the others would wait for it.
    profile::start(job).unwrap_or_else(|cause| fatal(routine, cause));
    team::start(routine)
        .and_then(|()| watchdog::start(job))
        .and_then(|()| liveness::start(job))
        .inspect_err(|_| release(routine))?;
    observe::configure(Some(&job.settings));
    OWNER.store(std::process::id(), Relaxed);
    // Registered after libfabric is loaded, so that it runs before that library's own clean-up.
    static HOOK: Once = Once::new();
    // SAFETY: the library is never unloaded.
    HOOK.call_once(|| _ = unsafe { on_exit(at_exit, std::ptr::null_mut()) });
    Ok(())
}

fn greet(settings: &Settings) {
    if settings.print_version || settings.print_info {
        println!("Tally {} (OpenSHMEM 1.6)", env!("CARGO_PKG_VERSION"));
    }
    if settings.print_info {
        print!("{}", settings::describe());
    }
    settings::unknown_names().into_iter().for_each(warn);
}

/// Collective. Only the one that matches the first init ends the job; the others are barriers.
pub fn finalize(routine: Routine) {
    // An exit handler may call this after ours has run, or in a forked child; so may a careless program, twice.
    if ![std::process::id(), NEVER_STARTED].contains(&OWNER.load(Relaxed)) {
        return;
    }
    let mut depth = DEPTH.lock();
    let job: &'static Job = job::current(routine);
    if *depth == 1 {
        context::quiet_all(routine);
        profile::submit(routine, job);
    }
    collective::barrier_all(routine);
    *depth -= 1;
    if *depth > 0 {
        return;
    }
    watchdog::stop();
    background::stop();
    if job.nets().next().is_some() {
        // Nobody closes a connection until everybody knows to expect that.
        context::quiet_all(routine);
        job.nets().for_each(|net| net.expect_closing(Duration::from_secs(30)));
        collective::sync_all(routine);
    }
    liveness::stop();
    job.nets().for_each(|net| net.linger());
    profile::write(job);
    OWNER.store(ENDED, Relaxed);
    release(routine);
}

/// Gives back everything that the job holds.
fn release(routine: Routine) {
    watchdog::stop();
    observe::configure(None);
    rules::promise_threads(None);
    // SAFETY: no other call may be in progress, and the runtime's own threads that use the job have ended.
    unsafe {
        let job: Option<Box<Job>> = job::uninstall();
        team::stop(routine);
        context::reset_static(None);
        wait::configure(None);
        drop(job);
    }
}

pub fn is_initialized() -> bool {
    ![NEVER_STARTED, ENDED].contains(&OWNER.load(Relaxed))
}

pub fn thread_level() -> ThreadLevel {
    rules::promised_level().unwrap_or(ThreadLevel::Multiple)
}

/// Ends every PE with `status`. Not collective.
pub fn global_exit(status: i32) -> ! {
    match job::try_current().filter(|_| OWNER.swap(ENDED, Relaxed) == std::process::id()) {
        Some(_) => liveness::end_job(status),
        None => bootstrap::abort(status),
    }
}

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// The program is ending without a finalize. Its other threads may still be running, so the memory stays.
extern "C" fn at_exit(status: c_int, _argument: *mut c_void) {
    let Some(job) = job::try_current().filter(|_| OWNER.load(Relaxed) == std::process::id()) else { return };
    OWNER.store(ENDED, Relaxed);
    job.nets().for_each(|net| net.expect_closing(Duration::from_secs(3)));
    // The buffers of unfinished puts went with `main`, and any thread may be the one that exits.
    observe::configure(None);
    if status == 0 {
        profile::submit("exit", job);
    }
    liveness::depart(job, status);
    watchdog::stop();
    background::stop();
    for net in job.nets() {
        net.linger();
        // SAFETY: the job is leaked below.
        unsafe { net.close_at_exit() };
    }
    profile::write(job);
    // SAFETY: the job is never dropped.
    std::mem::forget(unsafe { job::uninstall() });
}

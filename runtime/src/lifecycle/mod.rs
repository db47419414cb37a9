//! Counted init and finalize, and what happens when a program ends without finalizing.

pub(crate) mod exit;
pub(crate) mod failure;
pub(crate) mod panics;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use parking_lot::Mutex;

use crate::base::error::{Result, Routine};
use crate::base::log::warn;
use crate::base::os::{environment, program_threads};
use crate::base::settings::{self, Settings};
use crate::diagnostics::{hang_reporter, profile};
use crate::fatal::fatal;
pub use crate::instrument::rules::ThreadLevel;
use crate::instrument::{self, rules};
use crate::job::{self, Job};
use crate::peer::Peer;
use crate::progress::{background, oversubscription, thread, wait};
use crate::{bootstrap, context, team};

/// The inits that have no finalize yet.
static DEPTH: Mutex<usize> = Mutex::new(0);
/// The process that initialized, as opposed to a child that it forked.
static OWNER: AtomicU32 = AtomicU32::new(NEVER_STARTED);
const NEVER_STARTED: u32 = 0;
const ENDED: u32 = u32::MAX;
static FINALIZES_AT_EXIT: AtomicBool = AtomicBool::new(false);

/// Collective. The highest thread level is provided whatever is asked, since the lower ones save
/// nothing; but checking mode provides just what is asked, and holds the program to it.
pub fn init(routine: Routine, requested: ThreadLevel) -> Result<ThreadLevel> {
    init_with_peers(routine, requested, Vec::new())
}

/// [`init`], with peers of the caller's own, which carry what they claim of the memory that is not mapped.
pub fn init_with_peers(
    routine: Routine,
    requested: ThreadLevel,
    peers: Vec<Arc<dyn Peer>>,
) -> Result<ThreadLevel> {
    let mut depth = DEPTH.lock();
    if *depth == 0 {
        start(routine, peers)?;
    }
    if instrument::is_checking() {
        rules::promise_threads(Some(requested));
    }
    *depth += 1;
    Ok(thread_level())
}

fn start(routine: Routine, peers: Vec<Arc<dyn Peer>>) -> Result<()> {
    environment::forestall_pmix();
    let threads_before = program_threads::all();
    let job: &'static Job = job::install(Job::start(Settings::from_environment()?, peers)?);
    // SAFETY: no other call may be made before init returns.
    unsafe { context::reset_static(Some(job)) };
    wait::configure(Some(job));
    oversubscription::configure(Some(job));
    if job.pe == 0 {
        greet(&job.settings);
    }
    // Only PE 0 can fail here, and the others would wait for it.
    profile::start(job).unwrap_or_else(|cause| fatal(routine, cause));
    let needs_progress = !job.paths.asynchronous().is_empty();
    (if needs_progress { thread::start(job) } else { Ok(()) })
        .and_then(|()| team::start(routine))
        .and_then(|()| hang_reporter::start(job))
        .and_then(|()| failure::start(job))
        .inspect_err(|_| release(routine))?;
    program_threads::exclude_all_but(&threads_before);
    instrument::configure(Some(&job.settings));
    OWNER.store(std::process::id(), Relaxed);
    exit::watch(exit::Steps { begin: begin_exit, end: end_exit });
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
    // An exit handler may call this in a forked child; so may a careless program, twice.
    if ![std::process::id(), NEVER_STARTED].contains(&OWNER.load(Relaxed)) {
        return;
    }
    let mut depth = DEPTH.lock();
    let job: &'static Job = job::current(routine);
    if *depth == 1 {
        context::quiet_all(routine);
        profile::submit(routine, job);
    }
    team::barrier_all(routine);
    *depth -= 1;
    if *depth > 0 {
        return;
    }
    panics::stop();
    hang_reporter::stop();
    background::clear();
    let peers = job.paths.asynchronous();
    if !peers.is_empty() {
        // Nobody closes a connection until everybody knows to expect that.
        context::quiet_all(routine);
        peers.iter().for_each(|peer| peer.expect_closing(Duration::from_secs(30)));
        team::sync_all(routine);
    }
    failure::stop();
    thread::stop(job);
    peers.iter().for_each(|peer| peer.linger());
    profile::write(job);
    OWNER.store(ENDED, Relaxed);
    release(routine);
}

/// Gives back everything that the job holds.
fn release(routine: Routine) {
    hang_reporter::stop();
    job::try_current().inspect(|job| thread::stop(job));
    instrument::configure(None);
    rules::promise_threads(None);
    // SAFETY: no other call may be in progress, and the runtime's own threads that use the job have ended.
    unsafe {
        let job: Option<Box<Job>> = job::uninstall();
        team::stop(routine);
        context::reset_static(None);
        wait::configure(None);
        oversubscription::configure(None);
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
        Some(_) => failure::end_job(status),
        None => bootstrap::abort(status),
    }
}

/// Makes an exit with status 0 finalize. A PE that fails must not wait for the others.
pub fn finalize_at_exit() {
    FINALIZES_AT_EXIT.store(true, Relaxed);
}

fn own_job() -> Option<&'static Job> {
    job::try_current().filter(|_| OWNER.load(Relaxed) == std::process::id())
}

/// The program is exiting. Its remaining handlers and destructors may still use the library.
fn begin_exit(status: i32) {
    let Some(job) = own_job() else { return };
    panics::on_exit(status);
    // The buffers of unfinished puts went with `main`, and any thread may be the one that exits.
    instrument::configure(None);
    rules::promise_threads(None);
    if status != 0 {
        failure::limit_waits(job.pe, status);
    }
}

/// Nothing of the program is left to run but its other threads, for whose sake the memory stays.
fn end_exit(status: i32) {
    let _hidden = crate::base::sanitizer::Scope::enter("exit");
    if status == 0 && FINALIZES_AT_EXIT.load(Relaxed) && own_job().is_some() {
        finalize("start_pes");
    }
    let Some(job) = own_job() else { return };
    OWNER.store(ENDED, Relaxed);
    panics::stop();
    job.paths.asynchronous().iter().for_each(|peer| peer.expect_closing(Duration::from_secs(3)));
    profile::submit("exit", job);
    failure::depart(job, status);
    hang_reporter::stop();
    background::clear();
    thread::stop(job);
    for peer in job.paths.asynchronous() {
        peer.linger();
        // SAFETY: the job is leaked below.
        unsafe { peer.close_at_exit() };
    }
    profile::write(job);
    // SAFETY: the job is never dropped.
    std::mem::forget(unsafe { job::uninstall() });
}

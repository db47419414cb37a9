//! The value that owns a running job and its services: how they start, and the two ways in which they stop.

use std::time::Duration;

use super::failure::{self, CrashHandlers, FailureDetector};
use super::panics;
use crate::base::error::{Result, Routine};
use crate::base::log::warn;
use crate::base::os::{environment, program_threads};
use crate::base::primitive;
use crate::diagnostics::profile;
use crate::diagnostics::reporter::Reporter;
use crate::fatal::fatal;
use crate::instrument::{self, thread_level};
use crate::job::{self, Job, JobConfig};
use crate::progress::{background, oversubscription, thread, wait};
use crate::races::{self, RaceDetector};
use crate::{buffers, context, device, mailbox, team};

/// How long the peers may take to close their connections, after a finalize and after an exit without one.
const CLOSING_AT_FINALIZE: Duration = Duration::from_secs(30);
const CLOSING_AT_EXIT: Duration = Duration::from_secs(3);

/// The services borrow the job, so `installed` is the last field and is dropped last.
pub(super) struct Runtime {
    crash_handlers: Option<CrashHandlers>,
    reporter: Reporter,
    /// A job of one PE has no other to watch.
    failure_detector: Option<FailureDetector>,
    race_detector: Option<RaceDetector>,
    installed: InstalledJob,
}

impl Runtime {
    /// Collective. After a failure, whatever had started has stopped again.
    pub fn start(routine: Routine, config: &JobConfig) -> Result<Self> {
        config.language.make_current();
        config.settings.apply_to_messages();
        environment::preset_pmix_variable();
        let threads_before = program_threads::all();
        if threads_before.len() == 1 {
            // It is quick only now. Without it, a stream of operations keeps paying for its worker's lock.
            let _ = primitive::prepare_fencing();
        }
        let installed = InstalledJob::new(routine, Job::start(config)?);
        let job = installed.job;
        if job.pe == 0 {
            greet(config);
        }
        // Only PE 0 can fail here. If it returned the error, the other PEs would wait for it.
        profile::start(job).unwrap_or_else(|cause| fatal(routine, cause));
        if !job.paths.asynchronous().is_empty() {
            thread::start(job)?;
        }
        team::start(routine)?;
        if job.needs_cross_memory {
            buffers::open_paths(routine, job)?;
        }
        program_threads::exclude_all_but(&threads_before);
        let reporter = Reporter::start(job, config.handles_signals())?;
        let crash_handlers = config.handles_signals().then(|| CrashHandlers::install(job.pe));
        let failure_detector = (job.n_pes > 1).then(|| FailureDetector::start(job, &reporter)).transpose()?;
        let race_detector = job.settings.detects_races().then(|| RaceDetector::start(job)).transpose()?;
        instrument::configure(Some(&job.settings));
        Ok(Self { reporter, failure_detector, crash_handlers, race_detector, installed })
    }

    /// Frees everything. Collective; call it after the last barrier of finalize.
    pub fn finalize(self, routine: Routine) {
        let Self { reporter, failure_detector, crash_handlers, race_detector, mut installed } = self;
        let job = installed.job;
        race_detector.into_iter().for_each(RaceDetector::stop);
        mailbox::stop(routine);
        panics::stop();
        drop((crash_handlers, reporter));
        background::clear();
        let peers = job.paths.asynchronous();
        if !peers.is_empty() {
            // No PE may close a connection until all PEs expect that, or they would take it for a failure.
            context::quiet_all(routine);
            job.paths.cross_memory().inspect(|peer| peer.close_imports(|_| true));
            peers.iter().for_each(|peer| peer.expect_closing(CLOSING_AT_FINALIZE));
            team::sync_all(routine);
        }
        drop(failure_detector);
        thread::stop(job);
        job.paths.finish_relaying();
        peers.iter().for_each(|peer| peer.linger());
        profile::write(job, false);
        // SAFETY: every PE has completed its operations, and a program may not use a shared buffer while it finalizes.
        unsafe { buffers::restore_all(routine, job) };
        installed.routine = routine;
        drop(installed);
    }

    /// Leaves the job when the process exits without finalizing. It returns once all PEs have done the same.
    ///
    /// The job's memory is leaked, because other threads of the program may still be using it.
    pub fn leave_at_exit(self, status: i32) {
        let Self { reporter, failure_detector, crash_handlers, race_detector, installed } = self;
        let job = installed.job;
        std::mem::forget(installed);
        panics::stop();
        job.paths.asynchronous().iter().for_each(|peer| peer.expect_closing(CLOSING_AT_EXIT));
        profile::submit("exit", job);
        races::end_log();
        failure::depart(job, status);
        race_detector.into_iter().for_each(RaceDetector::stop);
        drop(failure_detector);
        drop((crash_handlers, reporter));
        background::clear();
        thread::stop(job);
        job.paths.finish_relaying();
        for peer in job.paths.asynchronous() {
            peer.linger();
            // SAFETY: the job is leaked below.
            unsafe { peer.close_at_exit() };
        }
        profile::write(job, false);
        // SAFETY: the job is never dropped.
        std::mem::forget(unsafe { job::uninstall() });
    }
}

/// Owns the job while the statics of the hot paths refer to it. Dropping it clears those statics and frees the job.
struct InstalledJob {
    job: &'static Job,
    /// The call to blame for a failure during the drop.
    routine: Routine,
}

impl InstalledJob {
    fn new(routine: Routine, job: Job) -> Self {
        let job = job::install(job);
        // SAFETY: no other call may be made before init returns.
        unsafe { context::reset_static(Some(job)) };
        wait::configure(Some(job));
        oversubscription::configure(Some(job));
        Self { job, routine }
    }
}

impl Drop for InstalledJob {
    fn drop(&mut self) {
        thread::stop(self.job);
        device::stop();
        instrument::configure(None);
        thread_level::promise_threads(None);
        // SAFETY: no other call may be in progress, and the runtime's own threads that use the job have ended.
        unsafe {
            let job = job::uninstall();
            team::stop(self.routine);
            context::reset_static(None);
            wait::configure(None);
            oversubscription::configure(None);
            drop(job);
        }
    }
}

fn greet(JobConfig { settings, environment, .. }: &JobConfig) {
    if settings.print_version || settings.print_info {
        println!("Tally {} (OpenSHMEM 1.6)", env!("CARGO_PKG_VERSION"));
    }
    if settings.print_info {
        print!("{}", environment.describe());
    }
    environment.unknown_names().into_iter().for_each(warn);
}

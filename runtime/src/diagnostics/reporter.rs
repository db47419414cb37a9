//! The thread that reports when the program's own cannot: on SIGUSR1, on a hang, on a crash, and when the job ends early.
//!
//! With default settings, all that a PE other than PE 0 can be asked for is a backtrace. Such a PE has no thread for that,
//! and its failure detector is the [`Deputy`].

use std::ffi::c_int;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::thread::futex::{self, Flags};

use super::{hangs, rescue};
use crate::base::error::Result;
use crate::base::log::report;
use crate::base::os::signals;
use crate::base::os::sleep::Bell;
use crate::base::symbols::{self, MOST_FRAMES};
use crate::job::Job;
use crate::progress::status;
use crate::{bootstrap, threads};

const REPORT: u32 = 1;
const STOP: u32 = 2;
const BACKTRACE: u32 = 4;
const RESCUE: u32 = 8;
/// How long a thread that is ending the process waits for this one, which may need a lock that the first holds.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_secs(8);
/// How often a profiled job looks for another PE's request for the profile.
const RESCUE_INTERVAL: Duration = Duration::from_millis(100);
/// How long a wait must have stalled before checking mode looks for a mismatch of collectives.
const MISMATCH_AFTER: Duration = Duration::from_secs(1);

/// The futex on which the thread sleeps. These are statics so that signal handlers can reach them.
static REQUESTS: AtomicU32 = AtomicU32::new(0);
/// Those of `BACKTRACE` and `RESCUE` that the thread has yet to do, if it is asked.
static DUTIES: AtomicU32 = AtomicU32::new(0);
static CRASHED_STACK: [AtomicUsize; MOST_FRAMES] = [const { AtomicUsize::new(0) }; _];
/// The descriptor of the deputy's bell, or -1.
static DEPUTY: AtomicI32 = AtomicI32::new(-1);

fn request(what: u32) {
    REQUESTS.fetch_or(what, Release);
    if what & BACKTRACE != 0
        && let bell @ 0.. = DEPUTY.load(Acquire)
    {
        // SAFETY: the deputy withdraws the number before it closes the bell, and the process is crashing anyway.
        Bell::ring_descriptor(unsafe { BorrowedFd::borrow_raw(bell) });
    }
    let _ = futex::wake(&REQUESTS, Flags::PRIVATE, 1);
}

/// This is safe in a signal handler.
fn request_and_wait(what: u32) {
    let start = Instant::now();
    request(what);
    while DUTIES.load(Acquire) & what != 0
        && !bootstrap::is_forked_child()
        && start.elapsed() < LAST_WORDS_TIMEOUT
    {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Has the stack of the thread that crashed at `instruction` printed, and the profile written. It is for its signal handler.
pub(crate) fn report_crash(instruction: usize) {
    static CRASHES: AtomicU32 = AtomicU32::new(0);
    if CRASHES.fetch_add(1, AcqRel) == 0 {
        symbols::capture_interrupted(instruction, &CRASHED_STACK);
        request_and_wait(BACKTRACE | RESCUE);
        if DUTIES.load(Acquire) & BACKTRACE != 0 {
            // The other thread is stuck, as it is if this one has crashed while it held the allocator's lock.
            symbols::print_without_allocating(&CRASHED_STACK);
        }
        return;
    }
    // The first thread that crashed will end the process.
    std::thread::sleep(LAST_WORDS_TIMEOUT);
}

extern "C" fn on_signal(_signal: c_int) {
    request(REPORT);
}

/// Changes the action for SIGUSR1, unless the program has its own.
fn replace_handler(from: libc::sighandler_t, to: libc::sighandler_t) {
    // SAFETY: `to` is the default or `on_signal`.
    unsafe { signals::replace_handler(libc::SIGUSR1, from, to, libc::SA_RESTART) };
}

/// Dropping it removes the signal handler and ends the thread.
pub(crate) struct Reporter {
    thread: Option<JoinHandle<()>>,
}

impl Reporter {
    pub fn start(job: &'static Job, handles_signals: bool) -> Result<Self> {
        REQUESTS.store(0, Release);
        let has_work = (handles_signals && job.pe == 0) || interval(job).is_some();
        let thread = has_work.then(|| threads::spawn("tally-reports", move || run(job))).transpose()?;
        if handles_signals && has_work {
            DUTIES.fetch_or(BACKTRACE, Release);
        }
        // Every PE needs the handler, because launchers other than oshrun send the signal to all of them.
        if handles_signals {
            replace_handler(libc::SIG_DFL, on_signal as extern "C" fn(c_int) as usize);
        }
        if job.settings.profile.is_some() {
            DUTIES.fetch_or(RESCUE, Release);
            bootstrap::before_ending(|| request_and_wait(RESCUE));
        }
        Ok(Self { thread })
    }

    /// If there is no thread, hands its duty to the one that `bell` wakes.
    pub fn deputy(&self, bell: &Arc<Bell>) -> Option<Deputy> {
        self.thread.is_none().then(|| {
            DEPUTY.store(bell.as_fd().as_raw_fd(), Release);
            DUTIES.fetch_or(BACKTRACE, Release);
            Deputy { _bell: bell.clone() }
        })
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        DUTIES.store(0, Release);
        replace_handler(on_signal as extern "C" fn(c_int) as usize, libc::SIG_DFL);
        if let Some(thread) = self.thread.take() {
            request(STOP);
            let _ = thread.join();
        }
    }
}

/// The duty to print a crashed thread's backtrace.
pub(crate) struct Deputy {
    _bell: Arc<Bell>,
}

impl Deputy {
    /// Call it whenever the bell has rung.
    pub fn serve(&self) {
        if REQUESTS.swap(0, Acquire) & BACKTRACE != 0 {
            print_backtrace();
        }
    }
}

impl Drop for Deputy {
    fn drop(&mut self) {
        DUTIES.fetch_and(!BACKTRACE, Release);
        DEPUTY.store(-1, Release);
    }
}

fn print_backtrace() {
    let stack = CRASHED_STACK.each_ref().map(|address| address.load(Relaxed));
    report(format_args!("backtrace:\n{}", symbols::describe_stack(&stack).trim_end()));
    DUTIES.fetch_and(!BACKTRACE, Release);
}

/// How often the thread looks round without being asked.
fn interval(Job { settings, .. }: &Job) -> Option<Duration> {
    let for_hangs = settings
        .hang_timeout
        .map(|limit| (limit / 8).clamp(Duration::from_millis(10), Duration::from_secs(1)));
    let others =
        [settings.profile.as_ref().map(|_| RESCUE_INTERVAL), settings.check.then_some(MISMATCH_AFTER / 2)];
    others.into_iter().chain([for_hangs]).flatten().min()
}

fn run(job: &'static Job) {
    let (interval, mut is_watching) = (interval(job).and_then(|interval| interval.try_into().ok()), true);
    loop {
        let _ = futex::wait(&REQUESTS, Flags::PRIVATE, 0, interval.as_ref());
        let requests = REQUESTS.swap(0, Acquire);
        if requests & STOP != 0 {
            return;
        }
        if requests & BACKTRACE != 0 {
            print_backtrace();
        }
        if requests & RESCUE != 0 || rescue::is_wanted() {
            rescue_profile(job);
        }
        if requests & REPORT != 0 && job.pe == 0 {
            report(format_args!("what each PE is doing:{}", hangs::describe(job)));
        }
        if let Some(cause) = is_watching.then(|| cause_of_hang(job)).flatten() {
            is_watching = false;
            if hangs::is_first_to_report() {
                report(format_args!("{cause}; what each PE is doing:{}", hangs::describe(job)));
                rescue_profile(job);
                job.termination.end_job(1);
            }
        }
    }
}

fn rescue_profile(job: &Job) {
    if DUTIES.load(Acquire) & RESCUE != 0 {
        rescue::run(job);
        DUTIES.fetch_and(!RESCUE, Release);
    }
}

/// Why the job must end, if it must.
fn cause_of_hang(job: &Job) -> Option<String> {
    let stall = status::longest_stall();
    let limit = job.settings.hang_timeout.filter(|&limit| stall >= limit);
    let mismatch =
        (job.settings.check && stall >= MISMATCH_AFTER).then(|| hangs::find_mismatch(job)).flatten();
    mismatch.or(limit.map(|limit| format!("a wait made no progress for {limit:?} (TALLY_HANG_TIMEOUT)")))
}

//! Ends the whole job: flushes this PE's output, and has the launcher kill the PEs.

use std::io::Write;
use std::os::fd::BorrowedFd;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rustix::fs::FileType;

use super::choice::LauncherChoice;
use super::launcher::LauncherKind;
use super::sentinel::stop_sentinel;
use super::session;
use crate::base::settings::{Environment, Settings};

/// How long flushing and telling the other PEs may take before the job is ended regardless.
const ORDERLY_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a launcher gets to read our last output, and then to kill us.
const LAUNCHER_TIMEOUT: Duration = Duration::from_millis(500);

/// The status that the job is ending with.
static STATUS: OnceLock<i32> = OnceLock::new();

/// Runs before anything is told that the job is ending.
static BEFORE_ENDING: OnceLock<fn()> = OnceLock::new();

/// Sets what runs first when the job ends early. It must return within seconds.
pub(crate) fn before_ending(hook: fn()) {
    BEFORE_ENDING.get_or_init(|| hook);
}

/// Flushes this PE's output and ends every PE, with `status` as the job's.
pub fn abort(status: i32) -> ! {
    if !begin_ending(status) {
        park();
    }
    if session::connected().is_none() {
        // Other PEs may already be waiting for this one in a fence, and only the launcher can end them. This PE has
        // failed before it joined, so there may be no configuration yet.
        let environment = Environment::current();
        let settings = Settings::parse(&environment).unwrap_or_default();
        let choice = Some(LauncherChoice::detect(&environment))
            .filter(|choice| !matches!(choice, LauncherChoice::Rendezvous(_)));
        let _ = choice.map(|choice| session::connect(&choice, &settings));
    }
    have_job_killed(status)
}

/// Blocks for ever if the job is already ending. Call it before reporting an error, which may only be a result of
/// that.
pub fn defer_to_ending() {
    if STATUS.get().is_some() {
        park();
    }
}

/// Flushes the output, and starts a timer that ends the process. Returns false if another call has already done so.
pub(crate) fn begin_ending(status: i32) -> bool {
    if STATUS.set(status).is_err() {
        return false;
    }
    BEFORE_ENDING.get().inspect(|hook| hook());
    stop_sentinel();
    // The timer comes first, because flushing blocks on a stream that another thread has locked, as one that reads it
    // does.
    after(ORDERLY_TIMEOUT, have_job_killed, status);
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let _ = std::io::stdout().flush();
    wait_until_output_is_read();
    true
}

/// Ends this PE. Call it once all PEs have flushed and know the status. The PE that `decided` to end the job tells
/// the launcher.
pub(crate) fn finish_ending(decided: bool) -> ! {
    let status = *STATUS.get().expect("the ending has begun");
    // Slurm answers an abort with SIGKILL and forgets the status, and without a launcher nothing kills the PEs. There each
    // exits by itself.
    if session::connected()
        .is_some_and(|launcher| matches!(launcher.kind(), LauncherKind::Slurm | LauncherKind::Rendezvous))
    {
        session::finalize();
        exit_now(status)
    }
    if decided { have_job_killed(status) } else { park() }
}

fn have_job_killed(status: i32) -> ! {
    // PMIx waits for an answer, which a launcher in trouble never sends.
    after(2 * LAUNCHER_TIMEOUT, exit_now, status);
    if session::connected().is_some_and(|launcher| launcher.abort(status)) {
        std::thread::sleep(LAUNCHER_TIMEOUT);
    }
    exit_now(status)
}

fn after(delay: Duration, end: fn(i32) -> !, status: i32) {
    // If the thread cannot start, the job still ends, unless the caller also gets stuck.
    let _ = std::thread::Builder::new().name("tally-ending".into()).spawn(move || {
        std::thread::sleep(delay);
        end(status)
    });
}

/// Waits briefly for the launcher to read our output, since it may drop or reorder what is still in the pipes when it
/// ends a job. This is safe in a signal handler.
pub(crate) fn wait_until_output_is_read() {
    let started = Instant::now();
    for stream in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
        // SAFETY: if the program has closed the stream, our calls on it only fail.
        let stream = unsafe { BorrowedFd::borrow_raw(stream) };
        while session::connected().is_some()
            && rustix::fs::fstat(stream)
                .is_ok_and(|file| FileType::from_raw_mode(file.st_mode) == FileType::Fifo)
            && rustix::io::ioctl_fionread(stream).is_ok_and(|unread| unread > 0)
            && started.elapsed() < LAUNCHER_TIMEOUT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

pub(crate) fn park() -> ! {
    loop {
        std::thread::sleep(Duration::MAX);
    }
}

fn exit_now(status: i32) -> ! {
    // SAFETY: ends the process without running exit handlers, which could wait for other PEs. ThreadSanitizer
    // replaces `_exit`, and would object to an exit from within a routine.
    unsafe { libc::syscall(libc::SYS_exit_group, status) };
    unreachable!("the process has ended")
}

//! Calls into the core that release the GIL, and what signals and time-outs do to them.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyTimeoutError;
use pyo3::intern;
use pyo3::prelude::*;
use tally::raw::instrument;
use tally::raw::job::Job;
use tally::raw::lifecycle::{self, Interpreter};

use crate::errors::{error, value_error};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The calls of all threads that have released the GIL and not yet returned.
static CALLS: AtomicUsize = AtomicUsize::new(0);
/// Whether reports want the program's lines. Noting one costs several times as much as a put.
static NOTES_LINES: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The call for which this thread has released the GIL. It is `None` while the thread runs Python code.
    static CALL: Cell<Option<Call>> = const { Cell::new(None) };
    static LINE: RefCell<Option<String>> = const { RefCell::new(None) };
    // SAFETY: the call has no preconditions.
    static IS_MAIN_THREAD: bool = unsafe { libc::gettid() } as u32 == std::process::id();
}

#[derive(Clone, Copy, Default)]
struct Call {
    /// The call only watches memory, so leaving it early does no harm.
    may_be_abandoned: bool,
    deadline: Option<Instant>,
    next_signal_check: Option<Instant>,
}

/// What an abandoned wait unwinds with.
enum Abandoned {
    TimedOut,
    Interrupted(PyErr),
}

pub fn install() {
    Interpreter {
        source_line: || LINE.try_with(|line| line.borrow().clone()).ok()?,
        while_waiting,
        has_deadline: || CALL.get().is_some_and(|call| call.deadline.is_some()),
    }
    .install();
}

pub fn configure(job: &Job) {
    NOTES_LINES.store(instrument::is_on() || job.settings.hang_timeout.is_some(), Relaxed);
}

pub fn calls_in_progress() -> usize {
    CALLS.load(Relaxed)
}

/// Notes the program's line for reports. The core cannot ask later, because it may hold a lock and not the GIL.
#[inline]
pub fn note_line(py: Python) {
    #[cold]
    fn current_line(py: Python) -> PyResult<String> {
        let frame = py.import(intern!(py, "sys"))?.call_method0(intern!(py, "_getframe"))?;
        let file = frame.getattr(intern!(py, "f_code"))?.getattr(intern!(py, "co_filename"))?;
        Ok(format!("{file}:{}", frame.getattr(intern!(py, "f_lineno"))?))
    }
    if NOTES_LINES.load(Relaxed) {
        LINE.set(current_line(py).ok());
    }
}

fn run<R: Send>(py: Python, call: Call, work: impl FnOnce() -> R + Send) -> R {
    CALLS.fetch_add(1, Relaxed);
    CALL.set(Some(call));
    let result = py.detach(work);
    CALL.set(None);
    CALLS.fetch_sub(1, Relaxed);
    result
}

/// Runs a call that other PEs depend on. If a signal handler raises an exception meanwhile, that ends the job.
pub fn released<R: Send>(py: Python, work: impl FnOnce() -> R + Send) -> R {
    run(py, Call::default(), work)
}

/// Runs a wait for words or counters, which a signal handler's exception or the time-out, in seconds, ends early.
pub fn interruptible<R: Send>(
    py: Python,
    timeout: Option<f64>,
    wait: impl FnOnce() -> R + Send,
) -> PyResult<R> {
    if timeout.is_some_and(|seconds| seconds.is_nan() || seconds < 0.0) {
        return Err(value_error("the timeout is negative or not a number; give seconds, or None"));
    }
    let limit = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let call = Call { may_be_abandoned: true, deadline, next_signal_check: None };
    run(py, call, || panic::catch_unwind(AssertUnwindSafe(wait))).map_err(|payload| {
        match *payload.downcast().expect("a panic ends the job in its hook") {
            Abandoned::Interrupted(exception) => exception,
            Abandoned::TimedOut => error::<PyTimeoutError>(format_args!(
                "the wait has not ended within {:?}",
                limit.unwrap_or_default()
            )),
        }
    })
}

/// Runs Python code from within a call that has released the GIL.
pub fn attached<R>(work: impl FnOnce(Python) -> R) -> R {
    let (call, line) = (CALL.take(), LINE.take());
    let result = Python::attach(work);
    CALL.set(call);
    LINE.set(line);
    result
}

/// Prints an exception that cannot be raised, and ends the job.
pub fn end_job(py: Python, exception: PyErr, reason: &str) -> ! {
    let ending = py.import("tally._ending");
    _ = ending.and_then(|ending| ending.call_method1("end_job_in_call", (exception.into_value(py), reason)));
    lifecycle::global_exit(1)
}

fn while_waiting(ends_by_itself: bool) {
    // In a call that may be abandoned, a wait that ends by itself is an inner one, which must not be left.
    let Ok(Some(mut call)) = CALL.try_with(Cell::get) else { return };
    if call.may_be_abandoned && ends_by_itself {
        return;
    }
    let now = Instant::now();
    if call.deadline.is_some_and(|deadline| now >= deadline) {
        panic::resume_unwind(Box::new(Abandoned::TimedOut));
    }
    if call.next_signal_check.is_some_and(|next| now < next) {
        return;
    }
    let is_due = call.next_signal_check.replace(now + SIGNAL_INTERVAL).is_some();
    CALL.set(Some(call));
    // Python runs signal handlers only on the main thread.
    if is_due
        && IS_MAIN_THREAD.with(|is_main| *is_main)
        && let Err(exception) = attached(|py| py.check_signals())
    {
        if call.may_be_abandoned {
            panic::resume_unwind(Box::new(Abandoned::Interrupted(exception)));
        }
        attached(|py| end_job(py, exception, "other PEs depend on the call that it has interrupted"))
    }
}

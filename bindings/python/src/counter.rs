//! Counters, and the means to await them.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Wake, Waker};

use pyo3::prelude::*;
use tally::raw::counter::{self as core, Hold, Reached};
use tally::raw::error::Routine;
use tally::raw::instrument::{self, SyncObject};
use tally::raw::{triggered, wait};

use crate::array::SymmetricArray;
use crate::block::Block;
use crate::errors::{from_core, value_error};
use crate::handle::{Handle, Lease};
use crate::waiting;

/// A count of completed operations, or of signals.
#[pyclass(frozen, module = "tally")]
pub struct Counter {
    pub core: core::Counter,
    handle: Arc<Handle>,
    /// While this exists, the core counts a failure instead of ending the job.
    _hold: Hold,
    /// The array of the signal word that is the count, if one is. A watch still reads the word after the job has ended.
    word: Option<(Lease, Arc<Block>)>,
}

impl Counter {
    pub fn new(core: core::Counter, word: Option<(Lease, Arc<Block>)>) -> Self {
        Self { _hold: Hold::on(&core), core, handle: Handle::new("the counter has been closed"), word }
    }

    pub fn readable(&self, py: Python) -> PyResult<&core::Counter> {
        waiting::note_line(py);
        self.handle.check().map(|()| &self.core)
    }

    pub fn writable(&self, py: Python) -> PyResult<&core::Counter> {
        if self.word.is_some() {
            return Err(value_error(
                "the counter reads a signal word, so only signals can raise it; use world.counter()",
            ));
        }
        self.readable(py)
    }
}

fn wait_for(
    py: Python,
    routine: Routine,
    goals: &[(&core::Counter, u64)],
    timeout: Option<f64>,
) -> PyResult<usize> {
    waiting::interruptible(py, timeout, || wait::for_counters(routine, goals, None))?.map_err(from_core)
}

#[pymethods]
impl Counter {
    /// The number of successes.
    fn read(&self, py: Python) -> PyResult<u64> {
        Ok(wait::read_count("Counter.read", self.readable(py)?))
    }

    /// The number of failures.
    fn read_errors(&self, py: Python) -> PyResult<u64> {
        let counter = self.readable(py)?;
        let _call = instrument::observe("Counter.read_errors", |call| {
            call.acquire_at_end(SyncObject::of_counter(counter))
        });
        Ok(counter.read_errors())
    }

    #[pyo3(signature = (count = 1))]
    fn add(&self, py: Python, count: u64) -> PyResult<()> {
        let counter = self.writable(py)?;
        waiting::released(py, || {
            let _call = instrument::add("Counter.add", counter, count);
            counter.add(count);
            triggered::issue_due();
        });
        Ok(())
    }

    /// Waits until the count has reached the threshold.
    #[pyo3(signature = (threshold = 1, *, timeout = None))]
    fn wait(&self, py: Python, threshold: u64, timeout: Option<f64>) -> PyResult<()> {
        wait_for(py, "Counter.wait", &[(self.readable(py)?, threshold)], timeout).map(drop)
    }

    /// Takes pairs of a counter and a threshold, and returns the index of one that has been reached.
    #[staticmethod]
    #[pyo3(signature = (goals, *, timeout = None))]
    fn wait_any(py: Python, goals: Vec<(Bound<Counter>, u64)>, timeout: Option<f64>) -> PyResult<usize> {
        let goals = goals.iter().map(|(counter, threshold)| Ok((counter.get().readable(py)?, *threshold)));
        wait_for(py, "Counter.wait_any", &goals.collect::<PyResult<Vec<_>>>()?, timeout)
    }

    /// `wait` as a coroutine for asyncio.
    #[pyo3(signature = (threshold = 1))]
    fn reached<'py>(slf: &Bound<'py, Self>, threshold: u64) -> PyResult<Bound<'py, PyAny>> {
        slf.py().import("tally._awaiting")?.call_method1("reached", (slf, threshold))
    }

    fn __await__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        Self::reached(slf, 1)?.call_method0("__await__")
    }

    fn _watch(slf: Bound<Self>, threshold: u64) -> PyResult<Watch> {
        // SAFETY: the call has no preconditions.
        let descriptor = unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) };
        if descriptor < 0 {
            return Err(std::io::Error::last_os_error().into());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        let event = Arc::new(unsafe { File::from_raw_fd(descriptor) });
        // SAFETY: the watch keeps the counter, which never moves, until after it has dropped the future.
        let counter = unsafe { &*std::ptr::from_ref(slf.get().readable(slf.py())?) };
        let (mut future, waker) =
            (Reached::new(counter, threshold), Waker::from(Arc::new(Alarm(event.clone()))));
        _ = Pin::new(&mut future).poll(&mut task::Context::from_waker(&waker));
        Ok(Watch { _future: future, _counter: slf.unbind(), event })
    }
}

#[pymethods]
impl SymmetricArray {
    /// A counter that reads as this PE's value of a signal word.
    fn counter(&self) -> PyResult<Counter> {
        self.require_signal_word()?;
        let word = (self.lease()?, self.block.clone());
        // SAFETY: the word is aligned, and the lease and the block keep it from being freed or unmapped.
        Ok(Counter::new(unsafe { triggered::counter_on_signal(self.start().cast()) }, Some(word)))
    }
}

/// A descriptor that becomes readable when a counter reaches a threshold or counts a failure, or when the job ends.
#[pyclass(frozen, module = "tally")]
struct Watch {
    _future: Reached<'static>,
    _counter: Py<Counter>,
    event: Arc<File>,
}

#[pymethods]
impl Watch {
    fn fileno(&self) -> i32 {
        self.event.as_raw_fd()
    }
}

/// A waker that needs no GIL. It also fires when it is dropped, as it is if there is nothing left to wait for.
struct Alarm(Arc<File>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        _ = (&*self.0).write(&1u64.to_ne_bytes());
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        _ = (&*self.0).write(&1u64.to_ne_bytes());
    }
}

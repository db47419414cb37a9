//! Distributed locks.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;
use pyo3::types::PyString;
use tally::raw::lock;

use crate::array::SymmetricArray;
use crate::dtype::Dtype;
use crate::errors::state_error;
use crate::layout::Axes;
use crate::waiting;
use crate::world::World;

/// A lock that one PE holds at a time, first come, first served.
#[pyclass(frozen, module = "tally")]
pub struct Lock {
    word: SymmetricArray,
    /// Whether this PE holds the lock, or is in a call that takes or releases it.
    is_claimed: AtomicBool,
    is_held: AtomicBool,
}

#[pymethods]
impl World {
    /// A new lock. Collective.
    fn lock(&self, py: Python) -> PyResult<Lock> {
        let dtype = Dtype::parse(py, Some(&PyString::new(py, "uint64")))?;
        let word = self.allocate(py, "World.lock", Axes::new(), dtype)?;
        Ok(Lock { word, is_claimed: false.into(), is_held: false.into() })
    }
}

#[pymethods]
impl Lock {
    /// Takes the lock, and says whether it has. Without `blocking`, it gives up if the lock is not free.
    #[pyo3(signature = (blocking = true))]
    fn acquire(&self, py: Python, blocking: bool) -> PyResult<bool> {
        waiting::note_line(py);
        let _lease = self.word.lease()?;
        if self.is_claimed.swap(true, Relaxed) {
            let cause =
                "this PE holds or awaits the lock already; its threads need a threading.Lock around this one";
            return if blocking { Err(state_error(cause)) } else { Ok(false) };
        }
        // SAFETY: the word started as zero, and only this object reaches it.
        let is_held = waiting::released(py, || unsafe {
            if blocking {
                lock::set("Lock.acquire", self.word.start().cast());
            }
            blocking || lock::test("Lock.acquire", self.word.start().cast())
        });
        self.is_claimed.store(is_held, Relaxed);
        self.is_held.store(is_held, Relaxed);
        Ok(is_held)
    }

    /// Completes the world's operations, and passes the lock on.
    fn release(&self, py: Python) -> PyResult<()> {
        waiting::note_line(py);
        let _lease = self.word.lease()?;
        if !self.is_held.swap(false, Relaxed) {
            return Err(state_error("this PE does not hold the lock; acquire it first"));
        }
        // SAFETY: only this object reaches the word, and this PE holds the lock.
        waiting::released(py, || unsafe { lock::clear("Lock.release", self.word.start().cast()) });
        self.is_claimed.store(false, Relaxed);
        Ok(())
    }

    /// Frees the lock. Collective.
    fn free(&self, py: Python) -> PyResult<()> {
        if self.is_claimed.load(Relaxed) {
            return Err(state_error("this PE holds the lock; release it first"));
        }
        self.word.release(py, "Lock.free")
    }

    fn __enter__(&self, py: Python) -> PyResult<bool> {
        self.acquire(py, true)
    }

    fn __exit__(
        &self,
        py: Python,
        _kind: &Bound<PyAny>,
        _value: &Bound<PyAny>,
        _traceback: &Bound<PyAny>,
    ) -> PyResult<()> {
        self.release(py)
    }
}

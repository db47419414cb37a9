//! Operations that leave when a counter reaches a threshold.

use pyo3::prelude::*;
use tally::raw::error::Routine;
use tally::raw::triggered::{self, Action};

use crate::array::SymmetricArray;
use crate::atomics::Word;
use crate::context::Context;
use crate::counter::Counter;
use crate::handle::Lease;
use crate::local::{Access, Keeper, Local};
use crate::transfers::Update;

/// An operation that waits for a counter.
#[pyclass(frozen, module = "tally")]
pub struct Trigger {
    core: triggered::Trigger,
    counter: Py<Counter>,
}

#[pymethods]
impl Trigger {
    /// Whether the operation is neither due nor cancelled.
    #[getter]
    fn is_waiting(&self, py: Python) -> bool {
        self.counter.get().readable(py).is_ok_and(|counter| self.core.is_waiting(counter))
    }

    /// Withdraws the operation if it is waiting, and says whether it was.
    fn cancel(&self, py: Python) -> bool {
        self.counter.get().readable(py).is_ok_and(|counter| self.core.cancel(counter))
    }
}

/// A context's record of a triggered operation, which keeps its arrays until the first quiet after it is due.
pub struct Armed {
    trigger: Trigger,
    _targets: Vec<Lease>,
    _source: Option<Keeper>,
}

impl Armed {
    pub fn is_waiting(&self) -> bool {
        self.trigger.core.is_waiting(&self.trigger.counter.get().core)
    }

    pub fn cancel(&self) -> bool {
        self.trigger.core.cancel(&self.trigger.counter.get().core)
    }
}

type Goal<'a, 'py> = (&'a Bound<'py, Counter>, u64);

impl Context {
    /// `action` gets the address of `source`, and must use no other local memory.
    fn arm(
        &self,
        routine: Routine,
        (targets, pe): (&[&SymmetricArray], i64),
        source: Option<Local>,
        (counter, threshold): Goal,
        action: impl FnOnce(*const u8) -> Action + Send,
    ) -> PyResult<Trigger> {
        let py = counter.py();
        let count = counter.get().readable(py)?;
        let leases = targets.iter().map(|target| target.lease()).collect::<PyResult<_>>()?;
        let core = self.0.operate(
            py,
            (targets, pe),
            |_, _| false,
            |core, pe| {
                let action = action(source.as_ref().map_or(std::ptr::null(), |source| source.start()));
                // SAFETY: the context keeps the source until the operation is complete or cancelled.
                unsafe { triggered::arm(routine, core, action, pe, count, threshold) }
            },
        )?;
        let trigger = || Trigger { core, counter: counter.clone().unbind() };
        let armed =
            Armed { trigger: trigger(), _targets: leases, _source: source.map(|source| source.keeper) };
        self.0.armed.lock().push(armed);
        Ok(trigger())
    }
}

#[pymethods]
impl Context {
    /// A put that reads its source, and leaves, when the counter reaches the threshold.
    #[pyo3(signature = (dest, source, pe, *, counter, threshold))]
    fn put_triggered(
        &self,
        dest: &Bound<SymmetricArray>,
        source: &Bound<PyAny>,
        pe: i64,
        counter: &Bound<Counter>,
        threshold: u64,
    ) -> PyResult<Trigger> {
        let dest = dest.get();
        let source = Local::like(source, dest, Access::Read)?;
        let bytes = dest.contiguous("dest").and(source.contiguous())?;
        let action = |source| Action::Put { dest: dest.start(), source, bytes };
        self.arm("put_triggered", (&[dest], pe), Some(source), (counter, threshold), action)
    }

    /// The same for a put with a signal.
    #[pyo3(signature = (dest, source, signal, value, pe, *, counter, threshold, op = "set"))]
    #[expect(clippy::too_many_arguments, reason = "the Python method's")]
    fn put_signal_triggered(
        &self,
        dest: &Bound<SymmetricArray>,
        source: &Bound<PyAny>,
        signal: &Bound<SymmetricArray>,
        value: &Bound<PyAny>,
        pe: i64,
        counter: &Bound<Counter>,
        threshold: u64,
        op: &str,
    ) -> PyResult<Trigger> {
        let (dest, update) = (dest.get(), Update::new(signal, value, op)?);
        let source = Local::like(source, dest, Access::Read)?;
        let bytes = dest.contiguous("dest").and(source.contiguous())?;
        let action =
            |source| Action::PutSignal { dest: dest.start(), source, bytes, signal: update.signal() };
        self.arm(
            "put_signal_triggered",
            (&[dest, update.word], pe),
            Some(source),
            (counter, threshold),
            action,
        )
    }

    /// The same for an atomic add.
    #[pyo3(signature = (dest, value, pe, *, counter, threshold))]
    fn atomic_add_triggered(
        &self,
        dest: &Bound<SymmetricArray>,
        value: &Bound<PyAny>,
        pe: i64,
        counter: &Bound<Counter>,
        threshold: u64,
    ) -> PyResult<Trigger> {
        let (update, dest) = (Word::new(dest)?.add(value)?, dest.get());
        let action = |_| Action::Atomic { dest: dest.start(), width: dest.element().bytes, update };
        self.arm("atomic_add_triggered", (&[dest], pe), None, (counter, threshold), action)
    }
}

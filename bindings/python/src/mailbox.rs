//! Mailboxes, whose handlers get NumPy arrays.
//!
//! A handler takes the GIL while it holds the core's lock of the mailboxes, so every call releases the GIL first.

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyInt};
use tally::raw::mailbox as core;

use crate::counter::Counter;
use crate::dlpack::Device;
use crate::dtype::{Dtype, Kind, conversions, integers};
use crate::errors::{from_core, member, state_error, type_error, value_error};
use crate::handle::{Handle, Lease};
use crate::local::{Access, Local};
use crate::team::{Team, TeamState};
use crate::waiting;

thread_local! {
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

pub fn is_in_handler() -> bool {
    IS_IN_HANDLER.get()
}

/// Carries small items to a handler on their PE, in batches.
#[pyclass(frozen, module = "tally")]
pub struct Mailbox {
    core: Arc<core::Mailbox>,
    handle: Arc<Handle>,
    dtype: Arc<Dtype>,
    team: Arc<TeamState>,
    /// Keeps the team from being destroyed before the mailbox is, even if the program drops that.
    team_lease: Arc<Mutex<Option<Lease>>>,
}

/// The batch is a copy, because the core reuses its buffer and the handler may keep the array.
fn run_handler(handler: &Py<PyAny>, dtype: &Dtype, items: &[u8], sender: usize) {
    waiting::attached(|py| {
        IS_IN_HANDLER.set(true);
        let arguments = (PyByteArray::new(py, items), &dtype.object);
        let batch = conversions(py).and_then(|module| module.call_method1(intern!(py, "batch"), arguments));
        if let Err(exception) = batch.and_then(|batch| handler.call1(py, (batch, sender))) {
            waiting::end_job(py, exception, "it came from a mailbox's handler");
        }
        IS_IN_HANDLER.set(false);
    });
}

#[pymethods]
impl Team {
    /// A mailbox for items of `dtype`, which calls `handler(items, sender)`. Collective.
    fn mailbox(&self, py: Python, dtype: &Bound<PyAny>, handler: Bound<PyAny>) -> PyResult<Mailbox> {
        let dtype = Arc::new(Dtype::parse(py, Some(dtype))?);
        if dtype.kind == Kind::BFloat || !handler.is_callable() {
            return Err(type_error("a mailbox needs a dtype of NumPy's, and a handler that can be called"));
        }
        let team_lease = Arc::new(Mutex::new(Some(self.0.context.handle.lease()?)));
        let (handler, kept) = (handler.unbind(), (dtype.clone(), team_lease.clone()));
        let created = self.run(py, |team| {
            let handler = Box::new(move |items, count, sender| {
                let (dtype, _team_lease) = &kept;
                // SAFETY: the core passes that many items, which nothing changes during the call.
                run_handler(
                    &handler,
                    dtype,
                    unsafe { std::slice::from_raw_parts(items, count * dtype.bytes) },
                    sender,
                );
            });
            // SAFETY: the handler takes the GIL, so any thread may run it.
            unsafe { core::create("Team.mailbox", team, dtype.bytes, handler) }
        })?;
        let handle = Handle::new("the mailbox has been destroyed; make a new one");
        Ok(Mailbox { core: created.map_err(from_core)?, handle, dtype, team: self.0.clone(), team_lease })
    }
}

impl Mailbox {
    fn run<R: Send>(&self, py: Python, call: impl FnOnce(&core::Mailbox) -> R + Send) -> PyResult<R> {
        waiting::note_line(py);
        let _lease = self.handle.lease()?;
        Ok(waiting::released(py, || call(&self.core)))
    }
}

#[pymethods]
impl Mailbox {
    /// Sends one item or an array of them. `pe` is one member for all, or an array with a member for each.
    fn send(&self, py: Python, items: &Bound<PyAny>, pe: &Bound<PyAny>) -> PyResult<()> {
        let (routine, n_pes) = ("Mailbox.send", self.team.context.n_pes);
        let items = Local::new(items, &self.dtype, Access::Read)?;
        items.contiguous()?;
        if items.device != Device::HOST {
            return Err(value_error("the items are on a device; copy them to the host"));
        }
        if pe.is_instance_of::<PyInt>() || pe.len().is_err() {
            let pe = member(pe.extract()?, n_pes)?;
            // SAFETY: the items are borrowed.
            return self
                .run(py, |core| unsafe { core.send(routine, items.start(), items.size(), pe.into()) });
        }
        let pes = integers(pe)?;
        if pes.len() != items.size() {
            return Err(value_error(format_args!(
                "there are {} items and {} PEs; give a PE for each",
                items.size(),
                pes.len()
            )));
        }
        pes.iter().try_for_each(|&pe| member(pe, n_pes).map(drop))?;
        self.run(py, |core| {
            let mut next = items.start();
            for run in pes.chunk_by(i64::eq) {
                // SAFETY: the items are borrowed, and the runs add up to their number.
                unsafe { core.send(routine, next, run.len(), run[0]) };
                next = next.wrapping_add(run.len() * self.dtype.bytes);
            }
        })
    }

    /// Runs the handlers on what has arrived, and returns how many items this mailbox has handled.
    fn poll(&self, py: Python) -> PyResult<usize> {
        self.run(py, |core| core.poll("Mailbox.poll"))
    }

    /// Sends the partly filled buffers.
    fn flush(&self, py: Python) -> PyResult<()> {
        self.run(py, |core| core.flush("Mailbox.flush"))
    }

    /// Makes each item that this PE handles add one to the counter.
    fn bind(&self, py: Python, counter: Option<&Bound<Counter>>) -> PyResult<()> {
        let counter = counter.map(|counter| counter.get().writable(py)).transpose()?;
        self.run(py, |core| core.bind("Mailbox.bind", counter))
    }

    /// Returns when all items of this mailbox and the others have been handled everywhere. Collective.
    #[pyo3(signature = (*others))]
    fn finish(&self, py: Python, others: Vec<Bound<Mailbox>>) -> PyResult<()> {
        let all = Vec::from_iter([self].into_iter().chain(others.iter().map(Bound::get)));
        let _leases = all.iter().map(|mailbox| mailbox.handle.lease()).collect::<PyResult<Vec<_>>>()?;
        let widest =
            all.iter().min_by_key(|mailbox| usize::MAX - mailbox.team.context.n_pes).unwrap_or(&self);
        let turn = widest.team.turn(py)?;
        for mailbox in &all {
            let team = mailbox.team.enter(py)?;
            if (0..team.n_pes() as i32).any(|pe| team.translate(pe, turn.core).is_none()) {
                return Err(value_error(
                    "none of the mailboxes' teams has all members of the others; finish them apart",
                ));
            }
        }
        let cores = Vec::from_iter(all.iter().map(|mailbox| &*mailbox.core));
        let contexts =
            all.iter().map(|mailbox| mailbox.team.context.enter(py)).collect::<PyResult<Vec<_>>>()?;
        waiting::released(py, || core::finish("Mailbox.finish", &cores, &contexts));
        Ok(())
    }

    /// Finishes the mailbox, and frees it. Collective.
    fn destroy(&self, py: Python) -> PyResult<()> {
        // Until this finish has ended, the handler may still send to the mailbox.
        self.finish(py, Vec::new())?;
        let _turn = self.team.turn(py)?;
        if self.handle.leases() > 0 {
            return Err(state_error("another thread is using the mailbox; let it finish first"));
        }
        self.handle.close();
        waiting::released(py, || core::destroy("Mailbox.destroy", &self.core));
        self.team_lease.lock().take();
        Ok(())
    }

    fn __enter__(slf: Bound<Self>) -> Bound<Self> {
        slf
    }

    /// After an exception the other members may be elsewhere, so the mailbox is then left as it is.
    fn __exit__(
        &self,
        py: Python,
        kind: &Bound<PyAny>,
        _value: &Bound<PyAny>,
        _traceback: &Bound<PyAny>,
    ) -> PyResult<()> {
        if kind.is_none() && self.handle.is_open() { self.destroy(py) } else { Ok(()) }
    }
}

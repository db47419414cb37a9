//! Contexts: the ordering and completion of operations, and the memory that those borrow meanwhile.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;
use pyo3::prelude::*;
use tally::raw::context::{self as core, Events};
use tally::raw::error::Routine;
use tally::raw::{job, team};

use crate::array::SymmetricArray;
use crate::counter::Counter;
use crate::errors::{member, state_error, value_error};
use crate::handle::Handle;
use crate::local::Keeper;
use crate::triggers::Armed;
use crate::{registry, waiting};

/// A copy of up to this size takes less time than passing the GIL to another thread.
pub const SHORT_BYTES: usize = 32 << 10;
/// A context that has borrowed this many arrays quiets, so that a program which only waits on counters does not leak.
const MOST_LOANS: usize = 1 << 16;

/// A stream of operations on the PEs of a team.
#[pyclass(frozen, subclass, module = "tally")]
pub struct Context(pub Arc<ContextState>);

pub struct ContextState {
    pub handle: Arc<Handle>,
    /// The addresses of the core's context and team, which are valid while the handle is open.
    core: usize,
    pub team: usize,
    pub pe: usize,
    pub n_pes: usize,
    is_teams_own: bool,
    /// The only thread that may use a private context.
    pub owner: Option<ThreadId>,
    /// The local arrays of non-blocking operations since the last quiet.
    loans: Mutex<Vec<Keeper>>,
    pub armed: Mutex<Vec<Armed>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The context behind a team's own methods.
    TeamsOwn,
    Shared,
    Private,
}

/// The memory that a quiet gives back.
pub struct Loans {
    _arrays: Vec<Keeper>,
    _triggered: Vec<Armed>,
}

impl ContextState {
    pub fn new(core: *const core::Context, team: &team::Team, role: Role) -> Arc<Self> {
        let state = Arc::new(Self {
            handle: Handle::new("the context or its team has been destroyed; make a new one"),
            core: core.expose_provenance(),
            team: std::ptr::from_ref(team).expose_provenance(),
            pe: team.my_pe(),
            n_pes: team.n_pes(),
            is_teams_own: role == Role::TeamsOwn,
            owner: (role == Role::Private).then(|| thread::current().id()),
            loans: Mutex::default(),
            armed: Mutex::default(),
        });
        registry::with(|registry| registry.contexts.push(state.clone()));
        state
    }

    /// The core's context. It may be used until Python code runs, or for as long as the handle is leased.
    #[inline(always)]
    pub fn enter(&self, py: Python) -> PyResult<&core::Context> {
        waiting::note_line(py);
        self.handle.check()?;
        if self.owner.is_some_and(|owner| owner != thread::current().id()) {
            return Err(state_error("the context is private to another thread; give each thread its own"));
        }
        // SAFETY: the handle is open.
        Ok(unsafe { &*(self.core as *const core::Context) })
    }

    /// Checks the target of an operation, and runs it. It keeps the GIL only if `is_short`.
    #[inline(always)]
    pub fn operate<R: Send>(
        &self,
        py: Python,
        (arrays, pe): (&[&SymmetricArray], i64),
        is_short: impl FnOnce(&core::Context, i32) -> bool,
        operation: impl FnOnce(&core::Context, i32) -> R + Send,
    ) -> PyResult<R> {
        let (core, pe) = (self.enter(py)?, member(pe, self.n_pes)?);
        arrays.iter().try_for_each(|array| array.block.handle.check())?;
        if is_short(core, pe) {
            return Ok(operation(core, pe));
        }
        let _leases = (self.handle.lease()?, arrays[0].lease()?, arrays[arrays.len() - 1].lease()?);
        Ok(waiting::released(py, || operation(core, pe)))
    }

    /// Keeps the local array of an operation that has been issued, until the next quiet.
    pub fn keep(&self, py: Python, keeper: Keeper) -> PyResult<()> {
        let mut loans = self.loans.lock();
        loans.push(keeper);
        let is_full = loans.len() >= MOST_LOANS;
        drop(loans);
        if is_full { self.quiet(py, "quiet") } else { Ok(()) }
    }

    /// Call this before a quiet, and drop the result after it.
    pub fn take_loans(&self) -> Loans {
        let triggered = self.armed.lock().extract_if(.., |armed| !armed.is_waiting()).collect();
        Loans { _arrays: std::mem::take(&mut self.loans.lock()), _triggered: triggered }
    }

    pub fn quiet(&self, py: Python, routine: Routine) -> PyResult<()> {
        let core = self.enter(py)?;
        let _loans = self.take_loans();
        self.order(py, core, || core.quiet(routine))
    }

    /// Runs a fence or a quiet, and releases the GIL if that may wait.
    #[inline]
    fn order(&self, py: Python, core: &core::Context, call: impl FnOnce() + Send) -> PyResult<()> {
        if core.is_quiet() {
            call();
        } else {
            let _lease = self.handle.lease()?;
            waiting::released(py, call);
        }
        Ok(())
    }

    pub fn destroy(self: &Arc<Self>, py: Python) -> PyResult<()> {
        let core = self.enter(py)?;
        if self.handle.leases() > 0 {
            return Err(state_error("another thread is using the context; let it finish first"));
        }
        let _loans = self.close();
        // SAFETY: the handle is closed, and nothing has leased it.
        waiting::released(py, || unsafe { team::destroy_context("Context.destroy", core) });
        Ok(())
    }

    /// Cancels what is not yet due, and closes the handle. The caller destroys the core's context, and then drops the result.
    pub fn close(self: &Arc<Self>) -> Loans {
        self.armed.lock().iter().for_each(|armed| _ = armed.cancel());
        self.handle.close();
        registry::with(|registry| registry.contexts.retain(|other| !Arc::ptr_eq(other, self)));
        self.take_loans()
    }
}

/// Whether an operation on this array of a member is a load or a store, and no round trip.
#[inline]
pub fn is_mapped(core: &core::Context, array: &SymmetricArray, pe: i32) -> bool {
    job::try_current()
        .is_some_and(|job| job.mapped(array.start(), core.members().world_pe(pe as usize)).is_some())
}

#[pymethods]
impl Context {
    #[getter]
    fn pe(&self) -> usize {
        self.0.pe
    }

    #[getter]
    fn n_pes(&self) -> usize {
        self.0.n_pes
    }

    /// For each PE, what was issued before is delivered before what is issued after.
    fn fence(&self, py: Python) -> PyResult<()> {
        let core = self.0.enter(py)?;
        self.0.order(py, core, || core.fence("fence"))
    }

    /// Completes everything that was issued before.
    fn quiet(&self, py: Python) -> PyResult<()> {
        self.0.quiet(py, "quiet")
    }

    /// Makes each completed operation of these kinds add one to the counter.
    #[pyo3(signature = (counter, *events))]
    fn bind(&self, py: Python, counter: Option<&Bound<Counter>>, events: Vec<String>) -> PyResult<()> {
        let kinds = events.iter().map(|event| match event.as_str() {
            "put" => Ok(Events::PUT),
            "get" => Ok(Events::GET),
            "atomic" => Ok(Events::AMO),
            _ => Err(value_error(format_args!("{event:?} is no event; give \"put\", \"get\" or \"atomic\""))),
        });
        let kinds = kinds.collect::<PyResult<Vec<_>>>()?.into_iter().reduce(|all, kind| all | kind);
        let counter = counter.map(|counter| counter.get().writable(py)).transpose()?;
        let (core, _lease) = (self.0.enter(py)?, self.0.handle.lease()?);
        waiting::released(py, || {
            core.bind(kinds.unwrap_or(Events::PUT | Events::GET | Events::AMO), counter)
        });
        Ok(())
    }

    /// Completes the context's operations, and frees it.
    fn destroy(&self, py: Python) -> PyResult<()> {
        if self.0.is_teams_own {
            return Err(value_error("this is a team's own context, which ends with the team"));
        }
        self.0.destroy(py)
    }

    fn __enter__(slf: Bound<Self>) -> Bound<Self> {
        slf
    }

    fn __exit__(
        &self,
        py: Python,
        _kind: &Bound<PyAny>,
        _value: &Bound<PyAny>,
        _traceback: &Bound<PyAny>,
    ) -> PyResult<()> {
        if self.0.handle.is_open() { self.destroy(py) } else { Ok(()) }
    }
}

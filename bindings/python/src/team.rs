//! Teams, and the rule that a team is in one collective at a time.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;
use tally::raw::context::Options;
use tally::raw::team as core;

use crate::context::{Context, ContextState, Role};
use crate::errors::{from_core, member, state_error, value_error};
use crate::handle::Lease;
use crate::{mailbox, registry, waiting};

/// Some PEs, numbered from 0, with a context of their own.
#[pyclass(frozen, subclass, extends = Context, module = "tally")]
pub struct Team(pub Arc<TeamState>);

pub struct TeamState {
    /// The team's own context, whose handle stands for both.
    pub context: Arc<ContextState>,
    is_predefined: bool,
    is_in_collective: AtomicBool,
}

/// The right to make collective calls on a team.
pub struct Turn<'a> {
    state: &'a TeamState,
    pub core: &'a core::Team,
    _lease: Lease,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.state.is_in_collective.store(false, Relaxed);
    }
}

impl TeamState {
    pub fn new(context: Arc<ContextState>, is_predefined: bool) -> Arc<Self> {
        Arc::new(Self { context, is_predefined, is_in_collective: false.into() })
    }

    /// The core's team. It may be used until Python code runs, or for as long as the handle is leased.
    pub fn enter(&self, py: Python) -> PyResult<&core::Team> {
        self.context.enter(py)?;
        // SAFETY: the handle is open.
        Ok(unsafe { &*(self.context.team as *const core::Team) })
    }

    pub fn turn(&self, py: Python) -> PyResult<Turn<'_>> {
        let (core, lease) = (self.enter(py)?, self.context.handle.lease()?);
        if mailbox::is_in_handler() {
            return Err(state_error(
                "a mailbox's handler cannot make a collective call; make it after the finish",
            ));
        }
        if self.is_in_collective.swap(true, Relaxed) {
            return Err(state_error(
                "another thread is in a collective on this team; give each thread its own team",
            ));
        }
        Ok(Turn { state: self, core, _lease: lease })
    }
}

impl Team {
    pub fn initializer(state: Arc<TeamState>) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Context(state.context.clone())).add_subclass(Self(state))
    }

    pub fn wrap(py: Python, core: &core::Team, is_predefined: bool) -> PyResult<Py<Self>> {
        let context = core.create_context("Team", Options { private: false, serialized: false });
        let context = ContextState::new(context.as_ptr(), core, Role::TeamsOwn);
        Py::new(py, Self::initializer(TeamState::new(context, is_predefined)))
    }
}

#[pymethods]
impl Team {
    /// A new context on this team. Only the calling thread may use a private one, which is faster between nodes.
    #[pyo3(signature = (*, private = false))]
    fn context(&self, py: Python, private: bool) -> PyResult<Context> {
        let team = self.0.enter(py)?;
        let core = team.create_context("Team.context", Options { private, serialized: false });
        Ok(Context(ContextState::new(
            core.as_ptr(),
            team,
            if private { Role::Private } else { Role::Shared },
        )))
    }

    /// The number in `to` of this team's member `pe`, or None.
    fn translate(&self, py: Python, pe: i64, to: &Bound<Team>) -> PyResult<Option<usize>> {
        Ok(self.0.enter(py)?.translate(member(pe, self.0.context.n_pes)?, to.get().0.enter(py)?))
    }

    /// The team of the members `start + i * stride` for `i` below `size`, or None on the others. Collective.
    fn split_strided(&self, py: Python, start: i32, stride: i32, size: i32) -> PyResult<Option<Py<Team>>> {
        let turn = self.0.turn(py)?;
        let split = waiting::released(py, || turn.core.split_strided("split_strided", start, stride, size));
        split.map_err(from_core)?.map(|team| Self::wrap(py, &team, false)).transpose()
    }

    /// This member's row and column, when the members are laid out in rows of `row_length`. Collective.
    fn split_2d(&self, py: Python, row_length: i32) -> PyResult<(Py<Team>, Py<Team>)> {
        let turn = self.0.turn(py)?;
        let (row, column) =
            waiting::released(py, || turn.core.split_2d("split_2d", row_length)).map_err(from_core)?;
        Ok((Self::wrap(py, &row, false)?, Self::wrap(py, &column, false)?))
    }

    /// Frees a team that a split has made, and its contexts. Collective.
    fn destroy(&self, py: Python) -> PyResult<()> {
        let (routine, address, turn) = ("Team.destroy", self.0.context.team, self.0.turn(py)?);
        if self.0.is_predefined {
            return Err(value_error(
                "the world and the node team cannot be destroyed; they end with world.finalize()",
            ));
        }
        registry::await_started(py, routine, Some(address));
        let mut contexts = registry::with(|registry| registry.contexts.clone());
        contexts.retain(|context| context.team == address);
        // One lease is our turn's.
        let leases = contexts.iter().map(|context| context.handle.leases()).sum::<usize>();
        if leases > 1 || contexts.iter().any(|context| context.owner.is_some()) {
            return Err(state_error(
                "the team has a mailbox, a private context or a call in another thread; end that first",
            ));
        }
        let _loans = Vec::from_iter(contexts.iter().map(ContextState::close));
        // SAFETY: the handles of the team and its contexts are closed, and nothing else has leased them.
        waiting::released(py, || unsafe { core::destroy(routine, turn.core) });
        Ok(())
    }

    /// After an exception the other members may be elsewhere, so the team is then left as it is.
    fn __exit__(
        &self,
        py: Python,
        kind: &Bound<PyAny>,
        _value: &Bound<PyAny>,
        _traceback: &Bound<PyAny>,
    ) -> PyResult<()> {
        if kind.is_none() && self.0.context.handle.is_open() { self.destroy(py) } else { Ok(()) }
    }
}

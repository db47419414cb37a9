//! The start and the end of a job, and the team of all its PEs.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;
use tally::UniqueId;
use tally::raw::bootstrap::{self, LauncherChoice};
use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};
use tally::raw::{context, counter, job, log, team};

use crate::context::{ContextState, Role};
use crate::counter::Counter;
use crate::errors::{from_core, member, state_error, value_error};
use crate::handle::Handle;
use crate::team::{Team, TeamState};
use crate::{registry, waiting};

/// Whether this process has a job, or is starting one. A forked child inherits it, and so cannot start another.
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);

/// All PEs of the job.
#[pyclass(frozen, extends = Team, module = "tally")]
pub struct World {
    pub team: Arc<TeamState>,
    /// The PEs whose heaps this one maps.
    #[pyo3(get)]
    node_team: Py<Team>,
}

/// An ID for `init_with_id`. The process that makes it is PE 0.
#[pyfunction]
pub fn unique_id() -> PyResult<std::borrow::Cow<'static, [u8]>> {
    Ok(UniqueId::new().map_err(from_core)?.to_bytes().to_vec().into())
}

/// Starts a job: from an ID, a PE and the number of PEs, or else from the environment.
#[pyfunction]
pub fn start(py: Python, embedding: Option<(Vec<u8>, i64, i64)>) -> PyResult<Py<World>> {
    let routine = "tally.init";
    let mut config = JobConfig::from_environment(Language::Python).map_err(from_core)?;
    if let Some((id, pe, n_pes)) = embedding {
        if !(0..n_pes).contains(&pe) || n_pes > i32::MAX.into() {
            return Err(value_error(format_args!(
                "PE {pe} of {n_pes} is out of range; the PEs are numbered from 0"
            )));
        }
        config.embed(UniqueId::from_bytes(&id).map_err(from_core)?, pe as usize, n_pes as usize);
    }
    config.installs_signal_handlers &= !matches!(config.launcher, LauncherChoice::Rendezvous(_));
    if IS_CLAIMED.swap(true, Relaxed) {
        return Err(state_error(
            "this process has a World already, or was forked from one that has; share it, or finalize it first",
        ));
    }
    std::panic::set_hook(Box::new(|panic| {
        log::report(format_args!("internal error, please report it: {panic}"));
        bootstrap::abort(1)
    }));
    waiting::install();
    if let Err(failure) = waiting::released(py, || lifecycle::init(routine, ThreadLevel::Multiple, config)) {
        IS_CLAIMED.store(false, Relaxed);
        return Err(state_error(failure));
    }
    waiting::configure(job::current(routine));
    let all = TeamState::new(
        ContextState::new(context::default_context(), team::world(routine), Role::TeamsOwn),
        true,
    );
    registry::with(|registry| registry.world = Some(all.clone()));
    let world = World { team: all.clone(), node_team: Team::wrap(py, team::shared(routine), true)? };
    Py::new(py, Team::initializer(all).add_subclass(world))
}

/// Whether this process is a PE of a running job.
#[pyfunction]
pub fn is_running() -> bool {
    registry::with(|registry| registry.world.as_ref().is_some_and(|world| world.context.handle.is_open()))
}

/// Ends every PE with this status. The caller has flushed Python's streams.
#[pyfunction]
pub fn exit_all(status: i32) {
    lifecycle::global_exit(status)
}

/// Closes all handles in a forked child.
#[pyfunction]
pub fn forget_job() {
    Handle::close_all();
}

#[pymethods]
impl World {
    #[getter]
    fn n_nodes(&self, py: Python) -> PyResult<usize> {
        self.team.enter(py).map(|_| job::current("World.n_nodes").layout().n_nodes())
    }

    fn node_of(&self, py: Python, pe: i64) -> PyResult<usize> {
        let pe = member(pe, self.team.enter(py)?.n_pes())?;
        Ok(job::current("World.node_of").layout().node_of(pe as usize))
    }

    /// A new counter at zero.
    fn counter(&self, py: Python) -> PyResult<Counter> {
        self.team.enter(py).map(|_| Counter::new(counter::Counter::new(), None))
    }

    /// Ends every PE of the job with this exit status. Not collective.
    fn exit_all(&self, py: Python, status: i32) -> PyResult<()> {
        self.team.enter(py)?;
        py.import("tally._ending")?.call_method1("exit_all", (status,)).map(drop)
    }

    /// Completes all operations, waits for all PEs, and ends the job. Collective.
    fn finalize(&self, py: Python) -> PyResult<()> {
        let (routine, _turn) = ("World.finalize", self.team.turn(py)?);
        registry::destroy_private_contexts(py)?;
        if waiting::calls_in_progress() > 0 {
            return Err(state_error("another thread is in a call of Tally; join it before finalize"));
        }
        Handle::close_all();
        registry::await_started(py, routine, None);
        waiting::released(py, || lifecycle::finalize(routine));
        let _arrays = registry::with(std::mem::take);
        IS_CLAIMED.store(false, Relaxed);
        Ok(())
    }

    /// After an exception the other PEs may be elsewhere, so the job then goes on until that ends it.
    fn __exit__(
        &self,
        py: Python,
        kind: &Bound<PyAny>,
        _value: &Bound<PyAny>,
        _traceback: &Bound<PyAny>,
    ) -> PyResult<()> {
        if kind.is_none() && self.team.context.handle.is_open() { self.finalize(py) } else { Ok(()) }
    }
}

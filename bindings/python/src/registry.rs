//! What the running job holds on to, whether or not the program still does.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use tally::raw::counter::Counter;
use tally::raw::error::Routine;
use tally::raw::{context, instrument, wait};

use crate::block::Block;
use crate::context::ContextState;
use crate::local::Keeper;
use crate::team::TeamState;
use crate::waiting;

#[derive(Default)]
pub struct Registry {
    pub world: Option<Arc<TeamState>>,
    pub contexts: Vec<Arc<ContextState>>,
    /// Other PEs may write to these until they are unregistered.
    pub registered: Vec<Arc<Block>>,
    pub started: Vec<Started>,
    pub blocks_made: u64,
}

/// A non-blocking collective, and the arrays that it uses.
pub struct Started {
    pub team: usize,
    pub done: Counter,
    pub _arrays: Vec<Keeper>,
}

/// Only finalize empties it. So if the program just exits, the arrays that other PEs may touch outlive the interpreter.
static REGISTRY: Mutex<Option<Registry>> = Mutex::new(None);

/// `work` must not drop a Python object, whose destructor could call Tally.
pub fn with<R>(work: impl FnOnce(&mut Registry) -> R) -> R {
    work(REGISTRY.lock().get_or_insert_default())
}

fn take_started(mut is_wanted: impl FnMut(&Started) -> bool) -> Vec<Started> {
    with(|registry| registry.started.extract_if(.., |started| is_wanted(started)).collect())
}

/// Lets go of the arrays of the non-blocking collectives that have ended.
fn release_ended(routine: Routine) {
    for ended in take_started(|started| started.done.read() + started.done.read_errors() > 0) {
        // The checker looks at a source until the program has seen the count.
        wait::read_count(routine, &ended.done);
    }
}

pub fn add_started(routine: Routine, started: Started) {
    // The race detector takes the reading of a count for synchronisation, so under it that is done seldom.
    if with(|registry| registry.started.len()) > if instrument::is_on() { 256 } else { 0 } {
        release_ended(routine);
    }
    with(|registry| registry.started.push(started));
}

/// Waits for the non-blocking collectives of one team, or of all.
pub fn await_started(py: Python, routine: Routine, team: Option<usize>) {
    let started = take_started(|started| team.is_none_or(|team| team == started.team));
    // A failure is for whoever holds the counter to see.
    waiting::released(py, || {
        started.iter().for_each(|one| _ = wait::for_counters(routine, &[(&one.done, 1)], None))
    });
}

/// Destroys the calling thread's private contexts, as OpenSHMEM requires before finalize.
pub fn destroy_private_contexts(py: Python) -> PyResult<()> {
    let (contexts, thread) = (with(|registry| registry.contexts.clone()), std::thread::current().id());
    contexts
        .iter()
        .filter(|context| context.owner == Some(thread))
        .try_for_each(|context| context.destroy(py))
}

/// Quiets every context, and lets go of the arrays that their operations have used.
pub fn quiet_all(py: Python, routine: Routine) {
    let contexts = with(|registry| registry.contexts.clone());
    let _loans = Vec::from_iter(contexts.iter().map(|context| context.take_loans()));
    waiting::released(py, || context::quiet_all(routine));
    release_ended(routine);
}

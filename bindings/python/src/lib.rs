//! `tally._tally`, the native part of the Python package. `python/tally/_tally.pyi` describes it for its users.
//!
//! The core ends the job over a bad argument, so each call checks its arguments first and raises an exception. It converts
//! them before it checks its handles, because a conversion may run Python code, which may close one.

mod alltoallv;
mod array;
mod atomics;
mod block;
mod collectives;
mod context;
mod counter;
mod dlpack;
mod dtype;
mod errors;
mod handle;
mod heap;
mod layout;
mod local;
mod lock;
mod mailbox;
mod reductions;
mod registry;
mod team;
mod transfers;
mod triggers;
mod waiting;
mod waits;
mod world;

use pyo3::prelude::*;

// Checking a handle and then using it is safe only because the GIL is held in between.
#[pymodule(gil_used = true)]
mod _tally {
    #[pymodule_export]
    use crate::{
        array::SymmetricArray,
        context::Context,
        counter::Counter,
        errors::TallyError,
        lock::Lock,
        mailbox::Mailbox,
        team::Team,
        triggers::Trigger,
        world::{World, exit_all, forget_job, is_running, start, unique_id},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}

//! Contexts. A context owns a stream of operations and the counters that its peers report to, and gives fence and quiet.
//!
//! An operation on mapped memory is done in `fast_path`, at the address that `mapped` finds. Any other goes through
//! `slow_path`, which checks it, finds its peer in the path table, and posts it to the context's worker there.

mod chaos;
mod counters;
mod deferred;
mod definition;
mod detached;
mod fast_path;
mod hold;
mod mapped;
mod members;
mod observer;
mod order;
mod pointer;
mod polled;
mod resolve;
mod signal;
mod slow_path;
mod target;
mod trigger_counts;

pub use counters::Events;
pub use deferred::Action;
pub(crate) use definition::refresh_fast_paths;
pub use definition::{
    Context, DEFAULT, Options, default_context, destroy, generation, internal, reset_static,
};
pub use hold::Hold;
pub use mapped::count_reached;
pub use members::Members;
pub use order::quiet_all;
pub(crate) use order::quiet_and_retire;
pub use pointer::{is_accessible, pointer_to};
pub use signal::{Signal, SignalOp};
pub(crate) use slow_path::status_of;
pub use target::TargetPe;

pub use crate::memory::{Atomic, Number, Strided, Word};
pub(crate) use detached::Detached;

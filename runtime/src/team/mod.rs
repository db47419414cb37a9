//! Creating and destroying teams: the predefined ones, splits and active sets, and the contexts on them.

mod active_set;
mod context_table;
mod contexts;
mod registry;
mod rendezvous;
mod set_cache;
mod split;

pub use crate::collective::Team;

pub use active_set::{SYNC_WORDS, active_set};
pub(crate) use contexts::is_live_context;
pub use contexts::{destroy_context, of_context};
pub(crate) use registry::retain;
pub use registry::{barrier_all, check_handle, destroy, shared, start, stop, sync_all, world};

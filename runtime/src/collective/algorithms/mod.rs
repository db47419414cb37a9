//! The algorithms. Members that share memory form a [`NodeGroup`]; the first of each is its leader, and the
//! leaders form a [`NetGroup`].
//!
//! Both count *steps*. Nobody finishes a step before all participants have begun it, so two banks of flags
//! and buffers, used in turn, are enough for calls back to back. Flags only grow, and every message is
//! awaited by its receiver, so no collective needs a quiet or leaves anything in flight.
//!
//! The `unsafe` functions here share one contract: the arguments meet the standard's rules for the
//! collective, and every participant makes the same call.

mod alltoall;
mod broadcast;
mod buffers;
mod collect;
mod compare;
mod grouping;
mod net;
mod node;
mod reduce;
mod scan;
mod state;

pub(crate) use alltoall::Strides;
pub use broadcast::RootDest;
pub(crate) use buffers::UserBuffers;
pub(crate) use collect::Placement;
pub(crate) use compare::{Disagreement, Words};
pub(crate) use grouping::Grouping;
pub(crate) use net::MAX_PES;
pub use scan::Scan;
pub(crate) use state::TeamState;

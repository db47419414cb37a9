//! The algorithms of the collectives, which have two levels. Members that share memory form a `NodeGroup`, whose first
//! member is its leader. The leaders form a `NetGroup`.
//!
//! Both groups work in numbered *steps*. No participant finishes a step before all have begun it, so two banks of flags
//! and buffers, used alternately, are enough for back-to-back calls. Flags only grow, and a receiver waits for every
//! message, so no collective needs a quiet or leaves anything in flight.
//!
//! The `unsafe` functions here share one contract: the arguments meet the standard's rules for the
//! collective, and every participant makes the same call.

mod alltoall;
mod alltoallv;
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
pub use alltoallv::Blocks;
pub(crate) use alltoallv::Failure;
pub use broadcast::RootDest;
pub(crate) use buffers::UserBuffers;
pub(crate) use collect::Placement;
pub(crate) use compare::{Disagreement, Words};
pub(crate) use grouping::Grouping;
pub(crate) use net::MAX_PES;
pub use scan::Scan;
pub(crate) use state::TeamState;

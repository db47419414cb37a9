//! Collectives over a team, in bytes.
//!
//! The algorithms are `async` functions that communicate through a `Messenger`. The same code therefore serves the
//! blocking calls, whose messenger waits in place, the non-blocking calls, which are polled in the background, and the
//! simulation.

mod active;
mod agreement;
pub(crate) mod algorithms;
mod alltoallv;
mod arguments;
mod blocking;
mod kernels;
pub(crate) mod messenger;
mod nonblocking;
pub(crate) mod pool;
mod queue;
pub(crate) mod scratch;
#[cfg(test)]
mod simulation;
pub(crate) mod table;
mod team;
mod vectors;

pub use active::agree;
pub(crate) use active::{ActiveCollective, agree_through};
pub(crate) use agreement::CallSummary;
pub use algorithms::{Blocks, RootDest, Scan};
pub use alltoallv::{alltoallv, alltoallv_nb};
pub(crate) use blocking::barrier_comparing;
pub use blocking::{
    alltoall, alltoalls, barrier, broadcast, collect, collect_within, fcollect, reduce, reduce_private, scan,
    sync,
};
pub use kernels::{Arithmetic, Bitwise, Complex, MAX_ELEMENT_BYTES, Ordered, Reduction};
pub(crate) use nonblocking::sync_nb_after;
pub use nonblocking::{alltoall_nb, broadcast_nb, reduce_nb, sync_nb};
pub use team::Team;
pub(crate) use team::TeamResources;
pub(crate) use vectors::ReduceOp;

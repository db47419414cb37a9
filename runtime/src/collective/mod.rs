//! Collectives over a team, in bytes.
//!
//! The algorithms in `schedule` are `async` functions over a `Messenger`, so that one text serves the blocking
//! calls (whose link waits in place), the non-blocking ones (polled in the background) and the simulation.

mod agreement;
mod arguments;
mod blocking;
mod kernels;
pub(crate) mod link;
mod nonblocking;
pub(crate) mod pool;
mod queue;
pub(crate) mod schedule;
pub(crate) mod scratch;
#[cfg(test)]
mod simulation;
pub(crate) mod table;
mod team;
mod turn;
mod vectors;

pub(crate) use agreement::Call;
pub(crate) use blocking::barrier_comparing;
pub use blocking::{
    alltoall, alltoalls, barrier, broadcast, collect, collect_within, fcollect, reduce, reduce_private, scan,
    sync,
};
pub use kernels::{Arithmetic, Bitwise, Complex, MAX_ELEMENT_BYTES, Ordered, Reduction};
pub use nonblocking::{alltoall_nb, broadcast_nb, reduce_nb, sync_nb};
pub use schedule::{RootDest, Scan};
pub(crate) use team::Common;
pub use team::Team;
pub use turn::agree;
pub(crate) use turn::{Turn, agree_through};
pub(crate) use vectors::Operation;

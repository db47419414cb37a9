//! Collectives over a team, in bytes.
//!
//! The algorithms in `schedule` are `async` functions over a `Link`, so that one text serves the blocking
//! calls (whose link waits in place), the non-blocking ones (polled in the background) and the simulation.

mod agreement;
mod arguments;
mod blocking;
mod kernels;
pub(crate) mod link;
pub(crate) mod nonblocking;
pub(crate) mod schedule;
pub(crate) mod scratch;
#[cfg(test)]
mod simulation;
pub(crate) mod table;
mod vectors;

pub(crate) use agreement::{Call, Turn, agree_through};
pub use agreement::{agree, all_true};
pub use blocking::{
    alltoall, alltoalls, barrier, barrier_all, broadcast, collect, collect_within, fcollect, reduce,
    reduce_private, scan, sync, sync_all,
};
pub(crate) use kernels::Operation;
pub use kernels::{Arithmetic, Bitwise, Combine, Complex, Ordered, Reduction};
pub use nonblocking::{alltoall_nb, broadcast_nb, reduce_nb, sync_nb};
pub use schedule::{RootDest, Scan};

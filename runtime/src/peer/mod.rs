//! The peer API, and the peers that come with Tally.
//!
//! A context hands each [`Operation`] to a [`Worker`] of the [`Peer`] that the job's path table names. The worker
//! reports back only through the [`counter::PeerCounter`] that comes with the operation.

mod api;
mod completion;
pub(crate) mod counter;
pub(crate) mod cross_memory;
pub(crate) mod net;
mod operation;
pub(crate) mod shm;
pub(crate) mod staging;
mod wakeups;

pub use api::{Drive, Peer, Worker};
pub use completion::{CompletionHandle, LocalCompletion};
pub use operation::{Access, Operation};
pub use wakeups::{Doorbell, Wakeups};

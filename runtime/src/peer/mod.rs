//! The peer API, and the peers that come with Tally.
//!
//! A context hands each [`Operation`] to a [`Worker`] of the [`Peer`] that the job's path table names. The worker
//! reports back only through the [`counter::PeerCounter`] that comes with the operation.

mod alarm;
mod api;
mod completion;
pub(crate) mod counter;
pub(crate) mod cross_memory;
mod doorbell;
pub(crate) mod net;
pub(crate) mod nudge_timer;
mod operation;
pub(crate) mod shm;
pub(crate) mod sleeper;
pub(crate) mod staging;
mod wakeups;

pub use api::{Drive, Peer, Worker};
pub use completion::{CompletionHandle, LocalCompletion};
pub use doorbell::Doorbell;
pub use operation::{Access, Operation};
pub use wakeups::Wakeups;

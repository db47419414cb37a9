//! The network peer: the packet protocol over a fabric, with a worker for each exclusive context.

mod busy_poll;
mod failures;
mod mask;
mod peer;
mod protocol;
mod tick;
mod worker;

pub use peer::{Carries, NetConfig, NetPeer};

//! The packet protocol. It has no clock and does no I/O but through the endpoint that it is handed, so a simulated
//! network can drive it.
//!
//! A [`Protocol`] has a `Channel` for each endpoint that it has met. A channel owns a `Sender`, a `Receiver` and an
//! `RdmaLane`. Each of those keeps its own state and says what it needs; only the channel, and the `Poster` that it
//! lends them to, call the endpoint.

mod burst;
mod channel;
mod channels;
mod config;
mod detours;
mod driver;
mod extent;
mod packet_pool;
mod pending;
mod posting;
mod rdma;
mod reads;
mod receiver;
mod sender;
mod shared;
#[cfg(test)]
mod simulation;
mod windows;
mod wire;
mod write_order;

pub use burst::LONGEST_FLAG;
pub use config::Config;
pub use driver::Protocol;
pub use shared::{Notice, Traffic};

//! Everything that a worker keeps about one other endpoint.

mod ordering;
mod packets;
mod state;

pub use state::{Channel, Dormant};

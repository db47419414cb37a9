//! Several adapters for a PE. Each is a *rail*: rail `r` of one PE talks to rail `r` of the others.

mod endpoint;
mod further;
mod introduction;
mod plan;
mod probe;
mod start;

pub(super) use plan::alone;
pub use probe::{Target, probe};
pub use start::Network;
pub(super) use start::{Reach, start};

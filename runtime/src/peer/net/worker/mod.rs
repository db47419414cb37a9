//! A worker: one endpoint with its protocol state, used by one thread at a time.
//!
//! Threads that are in the library drive it themselves. While they do, the progress thread stays off the endpoint's
//! descriptor, or every packet would cost a context switch. It takes over when they let a tick pass.

mod post;
mod serve;
mod state;
mod wait;
mod watch;

pub use state::NetWorker;

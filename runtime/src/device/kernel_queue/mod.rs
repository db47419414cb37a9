//! Serves the routines that kernels call, which `tally/kernel_*.h` define.
//!
//! A kernel reaches a mapped heap by itself. It puts anything else, and any call with a bad argument, into a queue in
//! pinned memory. A background task takes the requests in order, and posts them on a context of its own.

mod layout;
mod request;
mod server;
mod tables;
mod units;

pub use units::{Locator, add_context, attach_module, complete_context, open, register, unregister};
pub(super) use units::{complete, drain, stop};

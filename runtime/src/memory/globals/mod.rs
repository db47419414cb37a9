//! Makes the executable's global variables symmetric: finds them, remaps them into the node's shared file, and keeps
//! `fork` working while they are there.

mod constants;
mod executable;
mod fork;
mod fork_lock;
mod freeze;
mod remap;

pub(crate) use constants::Constant;
pub(crate) use executable::Executable;
pub(super) use fork::register_handlers as register_fork_handlers;
pub(super) use remap::SharedGlobals;

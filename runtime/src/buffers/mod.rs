//! Buffers of the program's own that it makes symmetric, and the paths that reach them.

mod device_mapping;
mod paths;
mod registration;
mod sharing;

pub(crate) use paths::open_paths;
pub use registration::{register, unregister};
pub(crate) use sharing::restore_all;

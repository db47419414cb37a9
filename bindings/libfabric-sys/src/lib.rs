//! Bindings to libfabric, loaded at run time.
//!
//! They come from the 1.17 headers and serve every later library, 2.x included. Only the calls in
//! [`Library`] are symbols; all others go through the tables of the objects themselves.

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, non_camel_case_types, non_upper_case_globals)]
mod generated;
mod later;
mod library;

pub use generated::*;
pub use later::*;
pub use library::{Library, SignalHandlers};

/// bindgen types a macro by its value; these are all used as 64-bit flags.
macro_rules! widen {
    ($($flag:ident),*) => { $(pub const $flag: u64 = generated::$flag as u64;)* };
}
widen!(FI_MSG, FI_RMA, FI_READ, FI_WRITE, FI_RECV, FI_SEND, FI_REMOTE_READ, FI_REMOTE_WRITE);
widen!(FI_COMPLETION, FI_DELIVERY_COMPLETE, FI_MULTI_RECV, FI_REMOTE_CQ_DATA);
widen!(FI_ORDER_RAW, FI_ORDER_WAW, FI_ORDER_SAW);

/// Any source, for a receive.
pub const FI_ADDR_UNSPEC: fi_addr_t = u64::MAX;

/// A library or API version, as `fi_version` gives it.
pub const fn version(major: u32, minor: u32) -> u32 {
    major << 16 | minor
}

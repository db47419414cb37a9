#![doc = include_str!("../README.md")]
// Much of the core serves only the C binding and the tools. A build with the `raw` feature finds the really unused
// code.
#![cfg_attr(not(feature = "raw"), allow(dead_code, unused_imports))]

mod api;
mod base;
mod bootstrap;
mod buffers;
mod collective;
mod context;
mod device;
mod diagnostics;
mod fabric;
mod fatal;
mod instrument;
mod job;
mod lifecycle;
mod mailbox;
mod memory;
mod peer;
mod progress;
mod races;
mod symmetric;
mod team;
mod threads;

pub use api::*;
pub use base::error::{Error, ErrorKind, Result};

#[cfg(feature = "raw")]
#[doc(hidden)]
pub mod raw;

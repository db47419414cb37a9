#![doc = include_str!("../README.md")]
// Much of the core serves only the C binding and the tools; a build with them finds what is really unused.
#![cfg_attr(not(feature = "raw"), allow(dead_code, unused_imports))]

mod api;
mod background;
mod bootstrap;
mod collective;
mod context;
mod counter;
mod crowd;
mod descriptors;
mod environment;
mod error;
mod exit;
mod fabric;
mod fatal;
mod heap;
mod job;
mod lifecycle;
mod limits;
mod liveness;
mod lock;
mod machine;
mod memory;
mod message;
mod observe;
mod panics;
mod peer;
mod primitive;
mod program_threads;
mod report;
mod sanitizer;
mod settings;
mod signals;
mod sleep;
mod statics;
mod status;
mod sweep;
mod syscall;
mod team;
mod threads;
mod wait;
mod watch;

pub use api::*;
pub use error::{Error, ErrorKind, Result};

#[cfg(feature = "raw")]
#[doc(hidden)]
pub mod raw;

#![doc = include_str!("../README.md")]

mod api;
mod background;
mod bootstrap;
mod collective;
mod context;
mod counter;
mod descriptors;
mod error;
mod fabric;
mod fatal;
mod heap;
mod job;
mod lifecycle;
mod liveness;
mod lock;
mod machine;
mod memory;
mod message;
mod observe;
mod peer;
mod primitive;
mod report;
mod settings;
mod signals;
mod sleep;
mod status;
mod team;
mod threads;
mod triggered;
mod wait;

pub use api::*;
pub use error::{Error, ErrorKind, Result};

/// The byte-level core, for the C binding, the tools and the tests. Not a stable interface.
#[doc(hidden)]
pub mod raw {
    macro_rules! expose {
        ($($module:ident),*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    expose!(
        background, bootstrap, collective, context, counter, error, fabric, fatal, message, heap, job,
        lifecycle, liveness, lock, memory, observe, peer, settings, status, team, threads, triggered, wait
    );
}

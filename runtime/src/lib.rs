//! A one-sided PGAS runtime.

mod api;
mod bootstrap;
mod collective;
mod error;
mod fabric;
mod heap;
mod liveness;
mod lock;
mod settings;
mod team;

pub use api::*;
pub use error::{Error, ErrorKind, Result};

/// The byte-level core, for the C binding, the tools and the tests. Not a stable interface.
#[doc(hidden)]
pub mod raw {
    macro_rules! expose {
        ($($module:ident),*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    expose!(bootstrap, collective, error, fabric, heap, liveness, lock, settings, team);
}

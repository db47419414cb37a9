//! Turns `api.table` into the Rust exports and the C headers.

mod arguments;
mod exports;
mod headers;
mod table;

pub use exports::{constants, exports};
pub use headers::headers;
pub use table::Table;

//! Turns `api.table` into the Rust exports, the C headers and the Fortran binding.

mod arguments;
mod exports;
mod fortran;
mod headers;
mod table;

pub use exports::{constants, exports};
pub use fortran::fortran_files;
pub use headers::headers;
pub use table::Table;

//! Network back ends, and the choice among them.

mod interface;

pub use interface::*;

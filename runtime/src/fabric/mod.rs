//! Network back ends, and the choice among them.

mod interface;
pub mod verbs;

pub use interface::*;

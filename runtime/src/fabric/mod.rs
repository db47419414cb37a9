//! Network back ends, and the choice among them.

mod candidate;
mod interface;
mod memlock;
mod slots;
pub mod verbs;

pub use candidate::{Candidate, Opener, Rank};
pub use interface::*;

//! Network back ends, and the choice among them.

mod candidate;
mod choice;
mod devices;
mod interface;
mod memlock;
mod ofi;
mod slots;
mod survey;
pub mod verbs;

pub use candidate::{Candidate, Opener, Rank};
pub use choice::{open, open_local};
pub use interface::*;
pub use memlock::warn_of_fallback;
pub use survey::{Preview, preview};

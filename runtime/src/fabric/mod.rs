//! Network back ends, and the choice among them.

mod budget;
mod by_address;
mod candidate;
mod choice;
mod device_memory;
mod devices;
mod interface;
mod memlock;
mod ofi;
mod outcomes;
mod preview;
mod rails;
mod registrations;
pub(crate) mod router;
mod slots;
mod strangers;
mod survey;
mod tcp;
pub mod verbs;

pub use candidate::{Candidate, Opener, Rank};
pub use choice::{open, open_local, open_network};
pub(crate) use device_memory::try_registering;
pub use interface::*;
pub(crate) use memlock::warn_of_fallback;
pub(crate) use preview::preview_device;
pub use preview::{Preview, preview};
pub use rails::{Network, Target, probe};
pub(crate) use tcp::listen_on_loopback;

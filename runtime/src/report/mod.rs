//! What the job tells its user about itself: who waits for what, and the profile.

mod format;
mod page;
pub(crate) mod profile;
mod states;
pub(crate) mod watchdog;

//! What the job tells its user about itself: who waits for what, and the profile.

mod format;
pub(crate) mod hang_reporter;
mod page;
pub(crate) mod profile;
mod states;

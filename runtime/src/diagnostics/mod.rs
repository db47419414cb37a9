//! Reports for the user: the hang report, which says what each PE is waiting for, and the profile.

mod format;
pub(crate) mod hang_reporter;
mod page;
pub(crate) mod profile;
mod states;

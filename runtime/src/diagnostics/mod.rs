//! Reports for the user: the hang report, which says what each PE is waiting for, a crash's backtrace, and the profile.

mod format;
mod hangs;
mod inquiry;
mod page;
pub(crate) mod profile;
pub(crate) mod reporter;
mod rescue;
mod states;
mod trace;

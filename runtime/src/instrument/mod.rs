//! Tells checking mode, the race detector, the profile and sanitizers what the program does.
//!
//! Routines report typed events (`event`), which `dispatch` hands to each consumer that is switched on. With no
//! consumer, a put, get or atomic on the fast path never comes here, and any other routine tests one flag.

mod call;
mod checker;
mod dispatch;
mod event;
mod loans;
mod sanitizers;
pub(crate) mod tallies;
pub(crate) mod thread_level;
pub(crate) mod timeline;

pub use call::{CallGuard, Reporter, add, enter, observe};
pub(crate) use call::{
    Waiting, announce, armed, enter_counter_wait, enter_with, is_in_call, quiet, saw_word,
};
pub use checker::set_element_alignment;
pub(crate) use dispatch::{
    RACE_STAMP, THREAD_STAMP, configure, detects_races, emit, is_wanted, mail_stamp, set_race_detector,
};
pub use dispatch::{is_checking, is_on, subscribe};
pub use event::{
    AccessKind, ArgumentRole, CollectiveId, CounterId, Location, MemoryAccess, ObjectId, Observation,
    ProgramEvent, RmaOperation, SyncObject, Timing, Until,
};

//! Tells checking mode, the profile and sanitizers what the program does.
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

pub use call::{CallGuard, Reporter, enter, observe};
pub(crate) use call::{Waiting, armed, enter_counter_wait, enter_with, quiet};
pub use checker::set_element_alignment;
pub(crate) use dispatch::{configure, emit, is_wanted};
pub use dispatch::{is_checking, is_on, subscribe};
pub use event::{
    AccessKind, ArgumentRole, CollectiveId, Location, MemoryAccess, ObjectId, ProgramEvent, RmaOperation,
    SyncObject, Timing, Until,
};

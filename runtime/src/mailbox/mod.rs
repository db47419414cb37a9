//! Mailboxes: items that are gathered into buffers, sent in bulk, and given to a handler on their target.
//!
//! A thread writes items into its own *lanes*, with no lock. A full buffer crosses a *link*, which is a ring of slots in
//! the next PE's control segment. A `Station` holds all that one PE keeps for one mailbox, and knows nothing of the job,
//! so a simulator can drive it. The `Dispatcher` holds all mailboxes of the PE, and decides when handlers run.

mod batches;
mod buffers;
mod definition;
mod dispatcher;
mod finishing;
mod lane;
mod link;
mod opening;
mod routes;
mod sending;
#[cfg(test)]
mod simulation;
mod sizes;
mod station;

pub use definition::{Handler, Mailbox};
pub(crate) use dispatcher::stop;
pub use finishing::finish;
pub(crate) use opening::{abandon, destroy_finished};
pub use opening::{create, destroy};
pub(crate) use sizes::MAX_ALIGNMENT;

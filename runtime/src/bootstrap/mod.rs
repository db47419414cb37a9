//! Start-up through a launcher: which PEs are in the job, how they exchange data before any network is up, and how
//! the launcher is told to end the job.

mod admission;
mod choice;
mod descriptor_exchange;
mod directory;
mod ending;
mod error;
mod exchange;
#[cfg(test)]
pub(crate) mod large_job;
mod launcher;
mod layout;
mod node;
mod open_mpi;
mod pmi1;
mod pmix;
mod rendezvous;
mod sentinel;
mod session;
mod socket;
#[cfg(test)]
#[allow(clippy::disallowed_methods)]
mod tests;

pub use choice::LauncherChoice;
pub(crate) use descriptor_exchange::{Delivery, DescriptorExchange};
pub use ending::{abort, defer_to_ending};
pub(crate) use ending::{before_ending, begin_ending, finish_ending, park, wait_until_output_is_read};
pub use exchange::Exchange;
pub use layout::Layout;
pub(crate) use rendezvous::Meeting;
pub use rendezvous::UniqueId;
pub(crate) use sentinel::{start_sentinel, stop_sentinel};
pub(crate) use session::{
    end_job, finalize as disconnect, is_forked_child, launcher_kills_at_once, launcher_loss,
};
pub(crate) use socket::NodeSocket;

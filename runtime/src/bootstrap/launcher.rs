//! What the runtime needs of a launcher.

use std::os::fd::BorrowedFd;

use crate::base::error::Result;

/// The launchers that need special handling when a job ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LauncherKind {
    Oshrun,
    Hydra,
    Slurm,
    /// A thread of PE 0 stands in for a launcher.
    Rendezvous,
    Other,
}

/// What every launcher offers: an identity, a key-value store with a fence, and an end to the job.
pub(super) trait Launcher: Send + Sync {
    fn pe(&self) -> usize;
    fn n_pes(&self) -> usize;
    /// Publishes a value under a new key, which others can get after the next fence.
    fn put(&self, key: &str, value: &[u8]) -> Result<()>;
    fn get(&self, owner: usize, key: &str) -> Result<Vec<u8>>;
    /// Starts a fence of all PEs. The descriptor becomes readable when `leave_fence` would not block.
    fn enter_fence(&self) -> Result<BorrowedFd<'_>>;
    fn leave_fence(&self) -> Result<()>;
    /// Asks for every PE to be killed; false if the launcher could not be asked.
    fn abort(&self, status: i32) -> bool;
    /// Tells the launcher that the coming exit is intended.
    fn finalize(&self);
    /// Whether the launcher has closed the connection unexpectedly. It never blocks.
    fn has_vanished(&self) -> bool;
    fn kind(&self) -> LauncherKind;

    /// Call once it has vanished.
    fn describe_loss(&self) -> &str {
        "the launcher has gone"
    }

    fn pmi1_socket(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn fence(&self) -> Result<()> {
        self.enter_fence()?;
        self.leave_fence()
    }
}

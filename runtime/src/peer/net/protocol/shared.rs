//! What the channels of one protocol instance share. Senders, receivers and RDMA lanes never see it.

use slab::Slab;

use super::config::Config;
use super::sender::PacketPool;
use super::windows::Windows;
use crate::base::error::Error;
use crate::fabric::Address;

/// What the user should hear of.
pub enum Notice {
    /// A window could not be registered, and is left to the packed lane.
    Unregistered(Error),
    /// An operation failed, and no counter of the user's shows that.
    Failure { pe: Option<usize>, cause: Error },
}

/// An RDMA request: its channel, and its index in that channel's lane.
pub type RequestId = (Address, usize);

/// What the channels and the thread that drives them tell each other.
#[derive(Default)]
pub struct Hints {
    /// Counts the polls that flushed. Each ends a burst of operations.
    pub flushes: u64,
    /// The polling thread waits for its own operations to be counted.
    pub is_awaiting_completion: bool,
    /// A packet filled or an operation stalled, so there may be credit to collect.
    pub wants_poll: bool,
    /// The endpoint said "not now", and will not signal when to try again.
    pub was_refused: bool,
}

pub struct Shared {
    pub config: Config,
    pub packets: PacketPool,
    /// This PE's windows.
    pub registered: Windows,
    /// By work ID, the request of each piece that is in the endpoint's hands.
    pub work_ids: Slab<RequestId>,
    /// Adapter atomics whose next attempt has yet to be posted.
    pub retries: Vec<RequestId>,
    pub notices: Vec<Notice>,
    pub hints: Hints,
    /// The bytes of the user's operations that have taken the RDMA lane.
    pub rdma_bytes: u64,
}

impl Shared {
    pub fn new(config: Config) -> Self {
        let (registered, work_ids, retries, notices, hints, rdma_bytes) = Default::default();
        let packets = PacketPool::new(config.limits.packet);
        Self { config, packets, registered, work_ids, retries, notices, hints, rdma_bytes }
    }
}

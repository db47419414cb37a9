//! The state of an endpoint, and the order in which it is released.

use std::sync::Arc;

use tally_libfabric_sys::*;

use super::abilities::Abilities;
use super::sockets::Sockets;
use crate::base::os::descriptors;
use crate::fabric::ofi::counter::Count;
use crate::fabric::ofi::directory::Directory;
use crate::fabric::ofi::operations::{ActiveTransfer, OfiOperations, OperationContext};
use crate::fabric::ofi::peers::Peers;
use crate::fabric::ofi::pool::{Pool, Slot};
use crate::fabric::ofi::quotas::Quotas;
use crate::fabric::ofi::regions::Regions;
use crate::fabric::ofi::resources::Resources;
use crate::fabric::{Address, Limits};

pub(crate) struct OfiEndpoint {
    pub(super) library: Library,
    pub(super) directory: Arc<Directory>,
    pub(super) worker: usize,
    pub(super) description: String,
    pub(super) name: Vec<u8>,
    pub(super) abilities: Abilities,
    pub(super) limits: Limits,
    /// The longest message to inject. It is 0 once the job is ending, when every send must be seen to complete.
    pub(super) inject_bytes: usize,
    /// Set if a write is complete only once a read has followed it. All those reads land here.
    pub(super) flush_target: Option<Slot>,
    /// Present if the provider makes TCP connections.
    pub(super) sockets: Option<Sockets>,
    pub(super) peers: Peers,
    pub(super) quotas: Quotas,
    /// Receives, flushing reads and answers to hellos that there was no room for yet.
    pub(super) unposted: Vec<Slot>,
    pub(super) unflushed: Vec<ActiveTransfer>,
    pub(super) unanswered: Vec<Address>,
    /// Transfers that the counter has yet to count, and how much of its value other transfers account for.
    pub(super) counting: Vec<*mut OperationContext>,
    pub(super) accounted: Count,
    /// The provider has answered a post with "try again". No descriptor signals when a retry would succeed.
    pub(super) refused: bool,
    /// The last read of the queue may have left entries, which no descriptor shows.
    pub(super) has_unread_entries: bool,
    // The rest are dropped in this order.
    pub(super) regions: Regions,
    pub(super) resources: Resources,
    pub(super) operations: OfiOperations,
    pub(super) receives: Pool,
    /// For sends, and for small transfers from and to unregistered memory.
    pub(super) packets: Pool,
    pub(super) bounces: Pool,
}

// SAFETY: FI_THREAD_DOMAIN allows calls from any thread, one at a time, which `&mut self` ensures.
unsafe impl Send for OfiEndpoint {}

impl OfiEndpoint {
    /// Makes calls into the provider, and keeps any socket that it opens off the standard descriptors.
    #[inline]
    pub(super) fn guarded<T>(&mut self, calls: impl FnOnce(&mut Self) -> T) -> T {
        let needs_guard = self.sockets.as_mut().is_some_and(Sockets::finds_closed_stream);
        descriptors::guarded_if(needs_guard, || calls(self))
    }

    /// Whether something is left for a later poll to post.
    #[inline]
    pub(super) fn has_deferred(&self) -> bool {
        !(self.unposted.is_empty() && self.unflushed.is_empty() && self.unanswered.is_empty())
    }
}

impl Drop for OfiEndpoint {
    fn drop(&mut self) {
        // Posted receives use their region until the endpoint closes, but a region that is bound to
        // the endpoint must close first.
        if !self.regions.needs(FI_MR_ENDPOINT) {
            self.resources.close_endpoint();
        }
    }
}

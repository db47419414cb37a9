//! The state of an endpoint, and the order in which it is released.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use tally_libfabric_sys::*;

use super::sockets::Sockets;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::by_address::ByAddress;
use crate::fabric::ofi::counter::Count;
use crate::fabric::ofi::directory::Directory;
use crate::fabric::ofi::discovery::Info;
use crate::fabric::ofi::object::{Failure, status};
use crate::fabric::ofi::operations::{ActiveTransfer, OfiOperations, OperationContext};
use crate::fabric::ofi::regions::{OfiRegion, Regions};
use crate::fabric::ofi::resources::Resources;
use crate::fabric::slots::Slots;
use crate::fabric::{Address, Limits, memlock};

/// Buffer memory for each direction. Both together fit the common 8 MiB locked-memory limit.
const BUFFER_BYTES: usize = 1 << 20;
const FEWEST_BUFFERS: usize = 32;
const MOST_TRANSFERS: usize = 64;

/// How many operations of each kind may be outstanding, so that neither lane starves the other.
#[derive(Clone, Copy)]
pub(super) struct Quotas {
    pub(super) receives: usize,
    pub(super) sends: usize,
    pub(super) transfers: usize,
}

impl Quotas {
    pub(super) fn new(info: &Info, packet: usize, worker: usize) -> Self {
        let (transmit, receive) = info.depths();
        let buffers = if worker == 0 { (BUFFER_BYTES / packet).max(FEWEST_BUFFERS) } else { FEWEST_BUFFERS };
        let half = (transmit / 2).max(1);
        Self {
            receives: buffers.min(receive).max(1),
            sends: buffers.min(half),
            transfers: MOST_TRANSFERS.min(half),
        }
    }
}

pub(crate) struct OfiEndpoint {
    pub(super) library: Library,
    pub(super) directory: Arc<Directory>,
    pub(super) worker: usize,
    pub(super) description: String,
    pub(super) name: Vec<u8>,
    pub(super) limits: Limits,
    /// Whether a write is complete only once a read has followed it.
    pub(super) flushes: bool,
    /// Whether the endpoint is a file in /dev/shm.
    pub(super) has_file: bool,
    /// Present if the provider makes TCP connections.
    pub(super) sockets: Option<Sockets>,
    /// The provider's number for each endpoint that this one may post to.
    pub(super) routes: ByAddress<fi_addr_t>,
    /// The numbers of the PEs to which a further worker has not yet sent its hello.
    pub(super) ungreeted: HashMap<Address, fi_addr_t>,
    pub(super) quotas: Quotas,
    /// How many sends and transfers are in flight.
    pub(super) sends: usize,
    pub(super) transfers: usize,
    /// Receive buffers and flushing reads that the provider had no room for yet.
    pub(super) unposted: Vec<u32>,
    pub(super) unflushed: Vec<ActiveTransfer>,
    /// Transfers that the counter has yet to count, and its value when the last batch of them completed.
    pub(super) counting: Vec<*mut OperationContext>,
    pub(super) accounted: Count,
    /// The provider has answered a post with "try again". No descriptor signals when a retry would succeed.
    pub(super) refused: bool,
    pub(super) operations: OfiOperations,
    pub(super) regions: Regions,
    pub(super) buffer_region: Option<OfiRegion>,
    pub(super) resources: Resources,
    pub(super) buffers: Slots,
}

// SAFETY: FI_THREAD_DOMAIN allows calls from any thread, one at a time, which `&mut self` ensures.
unsafe impl Send for OfiEndpoint {}

impl OfiEndpoint {
    pub(super) fn insert(&self, pe: usize, name: &[u8]) -> Result<fi_addr_t> {
        self.resources.insert(name).map_err(|failure| {
            let cause = failure.explain(&self.library);
            let advice = "TALLY_DEVICES can put all nodes on one network";
            Error::new(
                ErrorKind::Fabric,
                format_args!("the address of PE {pe} is unusable ({cause}); {advice}"),
            )
        })
    }

    pub(super) fn unregistered(&self, what: &str, bytes: usize, failure: Failure) -> Error {
        let cause = failure.explain(&self.library);
        if lacks_locked_memory(failure) {
            return memlock::exhausted(what, bytes, cause);
        }
        let advice = "FI_LOG_LEVEL=warn shows the provider's reason";
        Error::new(ErrorKind::Fabric, format_args!("cannot register {what}: {cause}; {advice}"))
    }

    /// Makes calls into the provider, and keeps any socket that it opens off the standard descriptors.
    #[inline]
    pub(super) fn guarded<T>(&mut self, calls: impl FnOnce(&mut Self) -> T) -> T {
        if self.sockets.is_some() { descriptors::guarded(|| calls(self)) } else { calls(self) }
    }

    pub(super) fn buffer_descriptor(&self) -> *mut c_void {
        self.buffer_region.as_ref().map_or(ptr::null_mut(), OfiRegion::descriptor)
    }
}

/// Whether a failure is the kernel's refusal to pin more memory.
pub(super) fn lacks_locked_memory(failure: Failure) -> bool {
    [FI_ENOMEM, FI_EPERM, FI_EAGAIN].map(status).contains(&failure.status)
}

impl Drop for OfiEndpoint {
    fn drop(&mut self) {
        // Posted receives use their region until the endpoint closes, but a region that is bound to
        // the endpoint must close first.
        if !self.regions.needs(FI_MR_ENDPOINT) {
            self.resources.close_endpoint();
        }
        self.operations.abandon();
        self.regions.withdraw(0, usize::MAX);
    }
}

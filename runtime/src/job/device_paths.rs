//! The paths that a job gains when it opens its devices.

use std::sync::Arc;

use crate::memory::{Mapping, Segment};
use crate::peer::Operation;
use crate::peer::staging::StagingPeer;

/// The index of the shared-memory peer, which also copies between mapped device heaps.
pub(super) const SHARED_MEMORY: usize = 0;

/// The network that carries what the shared-memory peer cannot.
pub(crate) struct DeviceNetwork {
    pub staging: Arc<StagingPeer>,
    /// Its index among the job's peers. `None` if it was opened for the devices, and only `staging` leads to it.
    pub index: Option<usize>,
}

pub(super) struct DevicePaths {
    pub mapping: Arc<Mapping>,
    pub network: Option<DeviceNetwork>,
}

impl DevicePaths {
    /// Whether copies and kernels of this PE can do the operation's accesses to the device heap of `pe`.
    fn is_mapped(&self, pe: usize, operation: &Operation) -> bool {
        let has_atomic = match operation {
            Operation::Atomic { .. } => true,
            Operation::PutSignal { signal, .. } => signal.segment == Segment::Device,
            _ => false,
        };
        self.mapping.maps_device(pe, has_atomic)
    }

    /// The peer that carries an operation. `on_host` is the one for its accesses to host memory, and `staging` is the
    /// index that contexts give the staging peer.
    pub fn index_for(
        &self,
        pe: usize,
        operation: &Operation,
        on_host: Option<usize>,
        staging: usize,
    ) -> Option<usize> {
        let on_device = operation.accesses().map(|access| access.segment == Segment::Device);
        let is_shared = on_device == [true; 2] || on_host == Some(SHARED_MEMORY);
        let carrier = match on_device {
            [false, false] => on_host?,
            _ if is_shared && self.is_mapped(pe, operation) => SHARED_MEMORY,
            _ => self.network.as_ref()?.index.unwrap_or(staging),
        };
        let is_staged =
            |network: &DeviceNetwork| network.index == Some(carrier) && network.staging.takes(operation);
        Some(if self.network.as_ref().is_some_and(is_staged) { staging } else { carrier })
    }
}

//! What all endpoints of a PE share: the open device, its protection domain, and registered symmetric memory.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tally_rdma_core_sys::*;

use super::fork;
use super::object::{IbvObject, verbs};
use super::port::Port;
use super::sizes::Sizes;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::slots::Slots;
use crate::fabric::{NicAtomics, memlock};

/// Locked memory that registering symmetric memory leaves free, for connections that are made later.
const HEADROOM_BYTES: usize = 1 << 20;

pub(super) type VerbsRegion = IbvObject<ibv_mr>;

/// Fields are released in this order.
pub(super) struct Adapter {
    /// By start and length. Endpoints own the regions, so the lock is taken only when one first uses a range.
    symmetric: Mutex<HashMap<(usize, usize), Weak<VerbsRegion>>>,
    pub domain: IbvObject<ibv_pd>,
    pub context: IbvObject<ibv_context>,
    pub port: Port,
    pub may_register_private: bool,
}

impl Adapter {
    pub(super) fn open(port: Port) -> Result<Self> {
        let may_register_private = fork::protect();
        let context = port.device.open().map_err(|cause| Sizes::FIRST.explain("open the device", cause))?;
        // SAFETY: the context is open, and is dropped after the domain.
        let domain = unsafe { IbvObject::own((verbs().ibv_alloc_pd)(context.raw()), verbs().ibv_dealloc_pd) }
            .map_err(|cause| Sizes::FIRST.explain("allocate a protection domain", cause))?;
        Ok(Self { symmetric: Mutex::default(), domain, context, port, may_register_private })
    }

    /// What other PEs may do to symmetric memory.
    pub(super) fn remote_access(&self) -> ibv_access_flags {
        let atomic = if self.port.atomics() == NicAtomics::None { 0 } else { IBV_ACCESS_REMOTE_ATOMIC };
        IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | atomic
    }

    /// # Safety
    /// The adapter, and the mapping of the range, outlive the region.
    pub(super) unsafe fn register(
        &self,
        start: *mut u8,
        bytes: usize,
        access: ibv_access_flags,
    ) -> io::Result<VerbsRegion> {
        // SAFETY: the caller's promise.
        unsafe {
            IbvObject::own(
                (verbs().ibv_reg_mr)(self.domain.raw(), start.cast(), bytes, access),
                verbs().ibv_dereg_mr,
            )
        }
    }

    /// The one region for a range of symmetric memory, which is withdrawn when its last holder drops it.
    ///
    /// # Safety
    /// As for [`Self::register`].
    pub(super) unsafe fn register_symmetric(&self, start: *mut u8, bytes: usize) -> Result<Arc<VerbsRegion>> {
        let mut symmetric = self.symmetric.lock();
        if let Some(region) = symmetric.get(&(start.addr(), bytes)).and_then(Weak::upgrade) {
            return Ok(region);
        }
        if !self.may_register_private && !fork::is_shared(start, bytes) {
            let cause = "before Linux 5.13, registering unshared global variables would break fork";
            return Err(Error::new(ErrorKind::Resource, cause));
        }
        let exhausted = |cause: io::Error| memlock::exhausted("symmetric memory", bytes, cause);
        // Holding another registration meanwhile proves that the headroom stays free.
        let spare = Slots::new(1, HEADROOM_BYTES)?;
        // SAFETY: the region is dropped before the mapping.
        let _headroom = unsafe { self.register(spare.address(0), HEADROOM_BYTES, 0) }.map_err(exhausted)?;
        // SAFETY: the caller's promise.
        let region =
            Arc::new(unsafe { self.register(start, bytes, self.remote_access()) }.map_err(exhausted)?);
        if !self.may_register_private {
            fork::bequeath(start, bytes);
        }
        symmetric.retain(|_, region| region.strong_count() > 0);
        symmetric.insert((start.addr(), bytes), Arc::downgrade(&region));
        Ok(region)
    }
}

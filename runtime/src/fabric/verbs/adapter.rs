//! What all endpoints of a PE share: the open device, its protection domain, and registered symmetric memory.

use std::collections::HashMap;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tally_rdma_core_sys::*;

use super::fork;
use super::object::{IbvObject, verbs};
use super::port::Port;
use super::sizes::Sizes;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::slots::Slots;
use crate::fabric::{NicAtomics, device_memory, memlock};
use crate::memory::Buffer;

/// The least and the most locked memory that optional registrations leave free, for connections that are made later.
const HEADROOM_BYTES: (usize, usize) = (1 << 20, 16 << 20);

pub(super) type VerbsRegion = IbvObject<ibv_mr>;

/// Fields are released in this order.
pub(super) struct Headroom<'a> {
    _region: VerbsRegion,
    _mapping: Slots,
    _adapter: &'a Adapter,
}

/// Fields are released in this order.
pub(super) struct Adapter {
    /// By start and length. Endpoints own the regions, so the lock is taken only when one first uses a range.
    symmetric: Mutex<HashMap<(usize, usize), Weak<VerbsRegion>>>,
    pub domain: IbvObject<ibv_pd>,
    pub context: IbvObject<ibv_context>,
    pub port: Port,
    may_register_private: bool,
    headroom_bytes: usize,
}

impl Adapter {
    pub(super) fn open(port: Port, sizes: Sizes, n_pes: usize) -> Result<Self> {
        let may_register_private = fork::protect();
        let context = port.device.open().map_err(|cause| sizes.explain("open the device", cause))?;
        // SAFETY: the context is open, and is dropped after the domain.
        let domain = unsafe { IbvObject::own((verbs().ibv_alloc_pd)(context.raw()), verbs().ibv_dealloc_pd) }
            .map_err(|cause| sizes.explain("allocate a protection domain", cause))?;
        let headroom_bytes = (n_pes * sizes.connection_bytes()).clamp(HEADROOM_BYTES.0, HEADROOM_BYTES.1);
        Ok(Self { symmetric: Mutex::default(), domain, context, port, may_register_private, headroom_bytes })
    }

    /// What other PEs may do to symmetric memory. Relaxed ordering stays off, or a write could pass an earlier one.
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

    /// Pins the headroom, if locked memory is limited. What is registered while that is held leaves it free afterwards.
    pub(super) fn hold_headroom(&self) -> io::Result<Option<Headroom<'_>>> {
        if getrlimit(Resource::Memlock).current.is_none() {
            return Ok(None);
        }
        let mapping = Slots::new(1, self.headroom_bytes).map_err(io::Error::other)?;
        // SAFETY: the region is dropped before the mapping, and the result borrows the adapter.
        let region = unsafe { self.register(mapping.address(0), self.headroom_bytes, 0) }?;
        Ok(Some(Headroom { _region: region, _mapping: mapping, _adapter: self }))
    }

    /// The one region for a range of symmetric memory, which is withdrawn when its last holder drops it.
    ///
    /// # Safety
    /// As for [`Self::register`].
    pub(super) unsafe fn register_symmetric(&self, memory: Buffer, bytes: usize) -> Result<Arc<VerbsRegion>> {
        let (start, mut symmetric) = (memory.as_ptr(), self.symmetric.lock());
        if let Some(region) = symmetric.get(&(start.addr(), bytes)).and_then(Weak::upgrade) {
            return Ok(region);
        }
        // SAFETY: the caller's promise.
        let region = Arc::new(unsafe {
            if memory.is_on_device() {
                self.register_device(start, bytes)
            } else {
                self.register_host(start, bytes)
            }
        }?);
        symmetric.retain(|_, region| region.strong_count() > 0);
        symmetric.insert((start.addr(), bytes), Arc::downgrade(&region));
        Ok(region)
    }

    /// Device memory is not inherited by a child, counts as no locked memory, and is never the target of an atomic.
    ///
    /// # Safety
    /// As for [`Self::register`].
    unsafe fn register_device(&self, start: *mut u8, bytes: usize) -> Result<VerbsRegion> {
        let (access, by_dma_buf) =
            (self.remote_access() & !IBV_ACCESS_REMOTE_ATOMIC, verbs().ibv_reg_dmabuf_mr);
        // SAFETY: the caller's promise, and the descriptor is open.
        device_memory::register(start, bytes, by_dma_buf.is_some(), |_, dma_buf| unsafe {
            let Some((dma_buf, register)) = dma_buf.zip(by_dma_buf) else {
                return self.register(start, bytes, access);
            };
            let (address, descriptor) = (start.addr() as u64, dma_buf.descriptor.as_raw_fd());
            let region = register(self.domain.raw(), dma_buf.offset, bytes, address, descriptor, access);
            IbvObject::own(region, verbs().ibv_dereg_mr)
        })
    }

    /// # Safety
    /// As for [`Self::register`].
    unsafe fn register_host(&self, start: *mut u8, bytes: usize) -> Result<VerbsRegion> {
        if !self.may_register_private && !fork::is_shared(start, bytes) {
            let cause = "before Linux 5.13, registering unshared global variables would break fork";
            return Err(Error::new(ErrorKind::Resource, cause));
        }
        let exhausted = |cause: io::Error| memlock::exhausted("symmetric memory", bytes, cause);
        let _headroom = self.hold_headroom().map_err(exhausted)?;
        // SAFETY: the caller's promise.
        let region = unsafe { self.register(start, bytes, self.remote_access()) }.map_err(exhausted)?;
        if !self.may_register_private {
            fork::bequeath(start, bytes);
        }
        Ok(region)
    }
}

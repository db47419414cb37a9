//! The local side of each request: memory that the adapter may touch.
//!
//! No registration of the user's private memory outlives its transfer, so none can go stale.

use std::io;

use tally_rdma_core_sys::*;

use super::fork;
use super::object::{Object, verbs};
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::registrations::Registrations;
use crate::fabric::slots::Slots;
use crate::fabric::{Posted, Remote, memlock};
use crate::memory;

pub(super) const PACKET_BYTES: usize = 4096;
/// Count and size of the slots for packets and small transfers, then of those for medium transfers.
/// Beyond the larger size, registering the user's buffer costs less than copying it.
const POOLS: [(usize, usize); 2] = [(128, PACKET_BYTES), (16, 64 << 10)];

/// The locked memory of [`Buffers`].
pub(super) const POOL_BYTES: usize = POOLS[0].0 * POOLS[0].1 + POOLS[1].0 * POOLS[1].1;

type Region = Object<ibv_mr>;

/// # Safety
/// The domain, and the mapping of the range, outlive the region.
unsafe fn register(
    domain: *mut ibv_pd,
    start: *mut u8,
    bytes: usize,
    access: ibv_access_flags,
) -> io::Result<Region> {
    // SAFETY: the caller's promise.
    unsafe { Object::own((verbs().ibv_reg_mr)(domain, start.cast(), bytes, access), verbs().ibv_dereg_mr) }
}

fn span(start: *const u8, bytes: usize, lkey: u32) -> ibv_sge {
    ibv_sge { addr: start.expose_provenance() as u64, length: bytes as u32, lkey }
}

/// Registered slots.
pub(super) struct Pool {
    region: Region,
    pub slots: Slots,
}

impl Pool {
    /// # Safety
    /// The domain outlives the pool.
    pub(super) unsafe fn new(domain: *mut ibv_pd, count: usize, slot_bytes: usize) -> io::Result<Self> {
        let slots = Slots::new(count, slot_bytes).map_err(io::Error::other)?;
        let (start, bytes) = slots.span();
        // SAFETY: the region is dropped before the slots.
        Ok(Self { region: unsafe { register(domain, start, bytes, IBV_ACCESS_LOCAL_WRITE) }?, slots })
    }

    pub(super) fn span(&self, slot: u32, bytes: usize) -> ibv_sge {
        span(self.slots.address(slot), bytes, self.region.fields().lkey)
    }
}

/// What must be held until a request completes.
pub(super) enum Hold {
    /// Nothing: the bytes are copied into the request as it is posted.
    Inline,
    /// Nothing: the bytes stay registered.
    Registered,
    Slot {
        pool: u8,
        slot: u32,
        copy_to: Option<*mut u8>,
    },
    Transient {
        _region: Region,
    },
}

/// The local bytes of one request.
pub(super) struct Local {
    pub span: ibv_sge,
    pub hold: Hold,
}

impl Local {
    pub(super) fn inline(start: *const u8, bytes: usize) -> Self {
        Self { span: span(start, bytes, 0), hold: Hold::Inline }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Source,
    Destination,
}

pub(super) struct Buffers {
    domain: *mut ibv_pd,
    pools: [Pool; 2],
    registered: Registrations<Region>,
    transients: usize,
    may_register_private: bool,
    /// Where reads go whose only purpose is to complete.
    pub sink: ibv_sge,
}

impl Buffers {
    /// # Safety
    /// The domain outlives the buffers and every [`Local`].
    pub(super) unsafe fn new(domain: *mut ibv_pd, may_register_private: bool) -> io::Result<Self> {
        // SAFETY: the caller's promise.
        let [small, medium] = POOLS.map(|(count, bytes)| unsafe { Pool::new(domain, count, bytes) });
        let mut pools: [Pool; 2] = [small?, medium?];
        let slot: u32 = pools[0].slots.take().expect("a new pool has a slot");
        let sink: ibv_sge = pools[0].span(slot, 1);
        Ok(Self {
            domain,
            pools,
            registered: Registrations::default(),
            transients: 0,
            may_register_private,
            sink,
        })
    }

    /// Whether locked memory will come free as transfers complete.
    pub(super) fn has_transients(&self) -> bool {
        self.transients > 0
    }

    /// # Safety
    /// The range stays mapped while the buffers live.
    pub(super) unsafe fn expose(
        &mut self,
        start: *mut u8,
        bytes: usize,
        access: ibv_access_flags,
    ) -> Result<Remote> {
        let remote =
            |region: &Region| Remote { address: start.addr() as u64, key: region.fields().rkey.into() };
        if let Some(region) = self.registered.covering(start.addr(), bytes) {
            return Ok(remote(region));
        }
        if !self.may_register_private && !fork::is_shared(start, bytes) {
            let cause = "before Linux 5.13, registering unshared global variables would break fork";
            return Err(Error::new(ErrorKind::Resource, cause));
        }
        let exhausted = |cause: io::Error| memlock::exhausted("symmetric memory", bytes, cause);
        // Connections made later need locked memory too. Each registration counts against the limit,
        // so a second one of a pool, held meanwhile, keeps that much free.
        let (pool_start, pool_bytes) = self.pools[1].slots.span();
        // SAFETY: the pool outlives this call.
        let _headroom: Region =
            unsafe { register(self.domain, pool_start, pool_bytes, 0) }.map_err(exhausted)?;
        // SAFETY: the caller's promise.
        let region: Region = unsafe { register(self.domain, start, bytes, access) }.map_err(exhausted)?;
        if !self.may_register_private {
            fork::bequeath(start, bytes);
        }
        Ok(remote(self.registered.insert(start.addr(), bytes, region)))
    }

    /// A slot in place of the caller's bytes, which must fit one.
    ///
    /// # Safety
    /// A source is valid during the call, and a destination until [`Self::release`].
    pub(super) unsafe fn bounce(
        &mut self,
        start: *mut u8,
        bytes: usize,
        role: Role,
    ) -> Result<Local, Posted> {
        let index = usize::from(bytes > POOLS[0].1);
        assert!(bytes <= POOLS[index].1, "{bytes} bytes fit no slot");
        let pool: &mut Pool = &mut self.pools[index];
        let slot: u32 = pool.slots.take().ok_or(Posted::Busy)?;
        if role == Role::Source {
            // SAFETY: the caller's promise, and the slot is large enough.
            unsafe { memory::copy(pool.slots.address(slot), start, bytes) };
        }
        let copy_to: Option<*mut u8> = (role == Role::Destination).then_some(start);
        Ok(Local { span: pool.span(slot, bytes), hold: Hold::Slot { pool: index as u8, slot, copy_to } })
    }

    /// The cheapest way for the adapter to reach any bytes of this process.
    ///
    /// # Safety
    /// The bytes are valid for their role until [`Self::release`].
    pub(super) unsafe fn lend(&mut self, start: *mut u8, bytes: usize, role: Role) -> Result<Local, Posted> {
        if let Some(region) = self.registered.covering(start.addr(), bytes) {
            return Ok(Local { span: span(start, bytes, region.fields().lkey), hold: Hold::Registered });
        }
        if bytes <= POOLS[1].1 {
            // SAFETY: the caller's promise.
            return unsafe { self.bounce(start, bytes, role) };
        }
        if !self.may_register_private {
            return Err(Posted::Declined);
        }
        let access: ibv_access_flags = if role == Role::Destination { IBV_ACCESS_LOCAL_WRITE } else { 0 };
        // SAFETY: the caller's promise.
        match unsafe { register(self.domain, start, bytes, access) } {
            Ok(region) => {
                self.transients += 1;
                Ok(Local {
                    span: span(start, bytes, region.fields().lkey),
                    hold: Hold::Transient { _region: region },
                })
            }
            // Some mappings, such as a device's, can be copied but never pinned.
            Err(cause) if cause.kind() != io::ErrorKind::OutOfMemory => Err(Posted::Declined),
            Err(_) if self.has_transients() => Err(Posted::Busy),
            Err(cause) => {
                memlock::warn_of_fallback(&memlock::exhausted("a local buffer", bytes, cause));
                Err(Posted::Declined)
            }
        }
    }

    /// Ends a loan. If the request `succeeded`, what it fetched into a slot goes to its destination.
    pub(super) fn release(&mut self, local: Local, succeeded: bool) {
        match local.hold {
            Hold::Inline | Hold::Registered => {}
            Hold::Slot { pool, slot, copy_to } => {
                let slots: &mut Slots = &mut self.pools[usize::from(pool)].slots;
                if let Some(destination) = copy_to.filter(|_| succeeded) {
                    // SAFETY: the promise made to `bounce`.
                    unsafe { memory::copy(destination, slots.address(slot), local.span.length as usize) };
                }
                slots.give_back(slot);
            }
            Hold::Transient { .. } => self.transients -= 1,
        }
    }
}

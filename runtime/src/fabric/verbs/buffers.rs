//! The local side of each request: memory that the adapter may touch.
//!
//! No registration of the user's private memory outlives its transfer, so none can go stale.

use std::io;
use std::sync::Arc;

use tally_rdma_core_sys::*;

use super::adapter::{Adapter, VerbsRegion};
use super::sizes::{MEDIUM_BYTES, PACKET_BYTES, Sizes};
use crate::base::error::Result;
use crate::fabric::registrations::Registrations;
use crate::fabric::slots::Slots;
use crate::fabric::{Posted, Remote, memlock};
use crate::memory;

fn span(start: *const u8, bytes: usize, lkey: u32) -> ibv_sge {
    ibv_sge { addr: start.expose_provenance() as u64, length: bytes as u32, lkey }
}

/// Registered slots.
pub(super) struct Pool {
    region: VerbsRegion,
    pub slots: Slots,
}

impl Pool {
    /// # Safety
    /// The adapter outlives the pool.
    pub(super) unsafe fn new(adapter: &Adapter, count: usize, slot_bytes: usize) -> io::Result<Self> {
        let slots = Slots::new(count, slot_bytes).map_err(io::Error::other)?;
        let (start, bytes) = slots.span();
        // SAFETY: the region is dropped before the slots.
        Ok(Self { region: unsafe { adapter.register(start, bytes, IBV_ACCESS_LOCAL_WRITE) }?, slots })
    }

    pub(super) fn span(&self, slot: u32, bytes: usize) -> ibv_sge {
        span(self.slots.address(slot), bytes, self.region.fields().lkey)
    }
}

/// What backs a request's local bytes, and must be kept until it completes.
pub(super) enum Backing {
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
        _region: VerbsRegion,
    },
}

/// The local bytes of one request.
pub(super) struct Local {
    pub span: ibv_sge,
    pub backing: Backing,
}

impl Local {
    pub(super) fn inline(start: *const u8, bytes: usize) -> Self {
        Self { span: span(start, bytes, 0), backing: Backing::Inline }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Source,
    Destination,
}

pub(super) struct Buffers {
    /// The small slots and the medium ones.
    pools: [Pool; 2],
    registered: Registrations<Arc<VerbsRegion>>,
    /// How many of the user's buffers are registered for a transfer in flight.
    transients: usize,
    /// The destination of the reads that confirm writes.
    pub sink: ibv_sge,
    /// Declared last, so that it outlives the regions.
    pub adapter: Arc<Adapter>,
}

impl Buffers {
    pub(super) fn new(adapter: &Arc<Adapter>, sizes: Sizes) -> io::Result<Self> {
        // SAFETY: the buffers keep the adapter.
        let mut pools = unsafe {
            [
                Pool::new(adapter, sizes.small_slots, PACKET_BYTES)?,
                Pool::new(adapter, sizes.medium_slots, MEDIUM_BYTES)?,
            ]
        };
        let slot = pools[0].slots.take().expect("a new pool has a slot");
        let sink = pools[0].span(slot, 1);
        Ok(Self {
            pools,
            registered: Registrations::default(),
            transients: 0,
            sink,
            adapter: adapter.clone(),
        })
    }

    /// Whether locked memory will come free as transfers complete.
    pub(super) fn has_transients(&self) -> bool {
        self.transients > 0
    }

    /// # Safety
    /// The range stays mapped until it is withdrawn or the buffers are dropped.
    pub(super) unsafe fn register(&mut self, start: *mut u8, bytes: usize) -> Result<Remote> {
        let region = match self.registered.covering(start.addr(), bytes) {
            Some(region) => region,
            None => {
                // SAFETY: the caller's promise.
                let region = unsafe { self.adapter.register_symmetric(start, bytes) }?;
                self.registered.insert(start.addr(), bytes, region)
            }
        };
        Ok(Remote { address: start.addr() as u64, key: region.fields().rkey.into() })
    }

    pub(super) fn withdraw(&mut self, start: *mut u8, bytes: usize) {
        self.registered.withdraw(start.addr(), bytes);
    }

    /// Takes a registered slot to use in place of the caller's bytes, which must fit in one.
    ///
    /// # Safety
    /// A source is valid during the call, and a destination until [`Self::release`].
    pub(super) unsafe fn bounce(
        &mut self,
        start: *mut u8,
        bytes: usize,
        direction: Direction,
    ) -> Result<Local, Posted> {
        let index = usize::from(bytes > PACKET_BYTES);
        assert!(bytes <= MEDIUM_BYTES, "{bytes} bytes fit no slot");
        let pool = &mut self.pools[index];
        let slot = pool.slots.take().ok_or(Posted::Busy)?;
        if direction == Direction::Source {
            // SAFETY: the caller's promise, and the slot is large enough.
            unsafe { memory::copy(pool.slots.address(slot), start, bytes) };
        }
        let copy_to = (direction == Direction::Destination).then_some(start);
        Ok(Local {
            span: pool.span(slot, bytes),
            backing: Backing::Slot { pool: index as u8, slot, copy_to },
        })
    }

    /// The cheapest way for the adapter to reach any bytes of this process.
    ///
    /// # Safety
    /// The bytes are valid for their direction until [`Self::release`].
    pub(super) unsafe fn lend(
        &mut self,
        start: *mut u8,
        bytes: usize,
        direction: Direction,
    ) -> Result<Local, Posted> {
        if let Some(region) = self.registered.covering(start.addr(), bytes) {
            return Ok(Local {
                span: span(start, bytes, region.fields().lkey),
                backing: Backing::Registered,
            });
        }
        if bytes <= MEDIUM_BYTES {
            // SAFETY: the caller's promise.
            return unsafe { self.bounce(start, bytes, direction) };
        }
        if !self.adapter.may_register_private {
            return Err(Posted::Declined);
        }
        let access = if direction == Direction::Destination { IBV_ACCESS_LOCAL_WRITE } else { 0 };
        // SAFETY: the caller's promise.
        match unsafe { self.adapter.register(start, bytes, access) } {
            Ok(region) => {
                self.transients += 1;
                Ok(Local {
                    span: span(start, bytes, region.fields().lkey),
                    backing: Backing::Transient { _region: region },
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

    /// Releases a request's local bytes. If it `succeeded`, what it fetched into a slot goes to its destination.
    pub(super) fn release(&mut self, local: Local, succeeded: bool) {
        match local.backing {
            Backing::Inline | Backing::Registered => {}
            Backing::Slot { pool, slot, copy_to } => {
                let slots = &mut self.pools[usize::from(pool)].slots;
                if let Some(destination) = copy_to.filter(|_| succeeded) {
                    // SAFETY: the promise made to `bounce`.
                    unsafe { memory::copy(destination, slots.address(slot), local.span.length as usize) };
                }
                slots.give_back(slot);
            }
            Backing::Transient { .. } => self.transients -= 1,
        }
    }
}

//! The local side of each request: memory that the adapter may touch.
//!
//! The user's private memory is never registered, so no registration can go stale. It is copied through slots.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tally_rdma_core_sys::*;

use super::adapter::{Adapter, VerbsRegion};
use super::pool::{Pool, start_of};
use super::sizes::{BOUNCE_BYTES, FIRST_SMALL_SLOTS, PACKET_BYTES, Sizes};
use crate::base::error::Result;
use crate::fabric::registrations::Registrations;
use crate::fabric::{Posted, Remote, memlock};
use crate::memory::{self, Buffer};

const FIRST_BOUNCE_SLOTS: usize = 4;
/// If no bounce slot comes back for this long, PEs that have stopped hold them all.
const STALL: Duration = Duration::from_millis(10);

fn span(start: *const u8, bytes: usize, lkey: u32) -> ibv_sge {
    ibv_sge { addr: start.expose_provenance() as u64, length: bytes as u32, lkey }
}

/// What backs a request's local bytes, and must be kept until it completes.
pub(super) enum Backing {
    /// Nothing: the bytes are copied into the request as it is posted.
    Inline,
    /// Nothing: the bytes stay registered.
    Registered,
    /// The smallest kind of slot that they fit.
    Slot { copy_to: Option<*mut u8> },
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

/// How many slots of each kind one connection has.
#[derive(Default)]
pub(super) struct HeldSlots {
    small: usize,
    bounce: usize,
}

pub(super) struct Buffers {
    small: Pool,
    bounce: Pool,
    /// When a connection first found that others had every bounce slot, if none has come back since.
    starved_since: Option<Instant>,
    registered: Registrations<Arc<VerbsRegion>>,
    /// The destination of the reads that confirm writes.
    pub sink: ibv_sge,
    /// Declared last, so that it outlives the regions.
    pub adapter: Arc<Adapter>,
}

impl Buffers {
    pub(super) fn new(adapter: &Arc<Adapter>, sizes: Sizes) -> io::Result<Self> {
        let mut small = Pool::new(PACKET_BYTES, FIRST_SMALL_SLOTS, sizes.small_slots);
        // SAFETY: the buffers keep the adapter.
        let sink = unsafe {
            small.grow(adapter)?;
            small.take(adapter).expect("a pool that has grown has a slot")
        };
        Ok(Self {
            small,
            bounce: Pool::new(BOUNCE_BYTES, FIRST_BOUNCE_SLOTS, sizes.bounce_slots),
            starved_since: None,
            registered: Registrations::default(),
            sink: ibv_sge { length: 1, ..sink },
            adapter: adapter.clone(),
        })
    }

    /// # Safety
    /// The range stays mapped until it is withdrawn or the buffers are dropped.
    pub(super) unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        let start = memory.as_ptr();
        let region = match self.registered.covering(start.addr(), bytes) {
            Some(region) => region,
            None => {
                // SAFETY: the caller's promise.
                let region = unsafe { self.adapter.register_symmetric(memory, bytes) }?;
                self.registered.insert(start.addr(), bytes, region)
            }
        };
        Ok(Remote { address: start.addr() as u64, key: region.fields().rkey.into() })
    }

    pub(super) fn withdraw(&mut self, start: *mut u8, bytes: usize) {
        self.registered.withdraw(start.addr(), bytes);
        self.small.forget_shortage();
        self.bounce.forget_shortage();
    }

    /// A connection can always have one small slot, however many the others hold.
    #[inline]
    fn take_small_slot(&mut self, held: &mut usize) -> Result<ibv_sge, Posted> {
        if *held > 0 && !self.small.has_share_for(*held) {
            return Err(Posted::Busy);
        }
        // SAFETY: the buffers keep the adapter.
        unsafe { self.small.take(&self.adapter) }.inspect(|_| *held += 1).ok_or(Posted::Busy)
    }

    /// Bounce slots are too large to keep one for each connection. The packed lane stands in if none is to be had.
    fn take_bounce_slot(&mut self, held: &mut usize) -> Result<ibv_sge, Posted> {
        if self.bounce.has_share_for(*held)
            // SAFETY: the buffers keep the adapter.
            && let Some(slot) = unsafe { self.bounce.take(&self.adapter) }
        {
            *held += 1;
            return Ok(slot);
        }
        if let Some((bytes, cause)) = self.bounce.failure() {
            memlock::warn_of_fallback(&memlock::exhausted("copies of private buffers", bytes, cause));
            return Err(Posted::Declined);
        }
        let is_stalled = *held == 0 && self.starved_since.get_or_insert_with(Instant::now).elapsed() > STALL;
        Err(if is_stalled { Posted::Declined } else { Posted::Busy })
    }

    /// Takes a registered slot to use in place of the caller's bytes.
    ///
    /// # Safety
    /// A source is valid during the call, and a destination until [`Self::release`].
    #[inline]
    pub(super) unsafe fn bounce(
        &mut self,
        start: *mut u8,
        bytes: usize,
        direction: Direction,
        held: &mut HeldSlots,
    ) -> Result<Local, Posted> {
        let slot = if bytes <= PACKET_BYTES {
            self.take_small_slot(&mut held.small)?
        } else if bytes <= BOUNCE_BYTES {
            self.take_bounce_slot(&mut held.bounce)?
        } else {
            return Err(Posted::Declined);
        };
        if direction == Direction::Source {
            // SAFETY: the caller's promise, and the slot is large enough.
            unsafe { memory::copy(start_of(slot), start, bytes) };
        }
        let copy_to = (direction == Direction::Destination).then_some(start);
        Ok(Local { span: ibv_sge { length: bytes as u32, ..slot }, backing: Backing::Slot { copy_to } })
    }

    /// The bytes themselves, if they lie in one registered range.
    pub(super) fn in_place(&self, start: *mut u8, bytes: usize) -> Option<Local> {
        let region = self.registered.covering(start.addr(), bytes)?;
        Some(Local { span: span(start, bytes, region.fields().lkey), backing: Backing::Registered })
    }

    /// The cheapest way for the adapter to reach any host memory of this process.
    ///
    /// # Safety
    /// The bytes are valid for their direction until [`Self::release`].
    pub(super) unsafe fn lend(
        &mut self,
        start: *mut u8,
        bytes: usize,
        direction: Direction,
        held: &mut HeldSlots,
    ) -> Result<Local, Posted> {
        match self.in_place(start, bytes) {
            Some(local) => Ok(local),
            // SAFETY: the caller's promise.
            None => unsafe { self.bounce(start, bytes, direction, held) },
        }
    }

    /// Releases a request's local bytes. If it `succeeded`, what it fetched into a slot goes to its destination.
    pub(super) fn release(&mut self, local: Local, succeeded: bool, held: &mut HeldSlots) {
        let Backing::Slot { copy_to } = local.backing else { return };
        let bytes = local.span.length as usize;
        if let Some(destination) = copy_to.filter(|_| succeeded) {
            // SAFETY: the promise made to `bounce`.
            unsafe { memory::copy(destination, start_of(local.span), bytes) };
        }
        if bytes <= PACKET_BYTES {
            self.small.give_back(local.span);
            held.small -= 1;
        } else {
            self.bounce.give_back(local.span);
            held.bounce -= 1;
            self.starved_since = None;
        }
    }
}

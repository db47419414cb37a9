//! The pinned part of the control segment, divided into areas of a few slots each.
//!
//! A PE keeps half of its areas for its own transfers. Other PEs lease the rest, by setting a bit of its lease word.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Release};

use crate::memory::{STAGING_BYTES, STAGING_LEASES, STAGING_OFFSET, Segment, SymmetricAddress};

/// How many pieces of a transfer are under way at once.
pub(super) const SLOTS: usize = 4;
pub(super) const SLOT_BYTES: usize = 512 << 10;
/// How many areas there are of each kind.
pub(super) const AREAS: usize = STAGING_BYTES / (2 * SLOTS * SLOT_BYTES);

pub(super) const LEASE_WORD: SymmetricAddress =
    SymmetricAddress { segment: Segment::Control, offset: STAGING_LEASES };

fn slot(area: usize, slot: usize) -> SymmetricAddress {
    SymmetricAddress {
        segment: Segment::Control,
        offset: STAGING_OFFSET + (area * SLOTS + slot) * SLOT_BYTES,
    }
}

/// A slot of an area that another PE has lent.
pub(super) fn leased_slot(area: usize, index: usize) -> SymmetricAddress {
    slot(AREAS + area, index)
}

/// An area whose bit is clear in `taken`.
pub(super) fn first_free(taken: u64) -> Option<usize> {
    Some(taken.trailing_ones() as usize).filter(|&area| area < AREAS)
}

/// One of this PE's own areas, until it is dropped.
pub(super) struct OwnArea {
    taken: Arc<AtomicU64>,
    area: usize,
}

impl OwnArea {
    pub fn take(taken: &Arc<AtomicU64>) -> Option<Self> {
        let area = (0..AREAS).find(|area| taken.fetch_or(1 << area, AcqRel) & 1 << area == 0)?;
        Some(Self { taken: taken.clone(), area })
    }

    pub fn slot(&self, index: usize) -> SymmetricAddress {
        slot(self.area, index)
    }
}

impl Drop for OwnArea {
    fn drop(&mut self) {
        self.taken.fetch_and(!(1 << self.area), Release);
    }
}

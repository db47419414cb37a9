//! How the symmetric scratch memory is divided, and how members agree on a piece of it.

use std::ops::Range;

use parking_lot::Mutex;

use super::kernels::{Operation, Reduction};
use super::schedule::LANE_BYTES;
use crate::memory::SCRATCH_BYTES;

/// A slot holds a team's two lanes: one for blocking collectives, one for non-blocking ones.
const SLOT_BYTES: usize = 2 * LANE_BYTES;
pub(crate) const TEAM_SLOTS: Range<usize> = 0..512;
/// An active set keeps a slot below this one until finalize; one above is lent for a single call.
pub(crate) const FIRST_LENT_SLOT: usize = 960;
pub(crate) const SET_SLOTS: Range<usize> = TEAM_SLOTS.end..1024;

/// Areas that stage long reductions between nodes; each is two banks.
pub(crate) const BULK_AREAS: Range<usize> = 0..14;
/// A little over 1 MiB, so that rounding does not split a vector of that size.
pub(crate) const BULK_BANK_BYTES: usize = (1 << 20) + (64 << 10);

pub(crate) const MAILBOX_OFFSET: usize = bulk_offset(BULK_AREAS.end);
pub(crate) const MAILBOX_BYTES: usize = 64 << 10;
/// A word that says which lock this PE took last.
pub(crate) const LOCK_NOTE_OFFSET: usize = MAILBOX_OFFSET + MAILBOX_BYTES;
const _: () = assert!(LOCK_NOTE_OFFSET < SCRATCH_BYTES);

pub(crate) const fn slot_offset(slot: usize) -> usize {
    slot * SLOT_BYTES
}

pub(crate) const fn bulk_offset(area: usize) -> usize {
    slot_offset(SET_SLOTS.end) + area * 2 * BULK_BANK_BYTES
}

/// A piece of scratch that all members hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lease {
    pub index: usize,
    /// No member's flags in the piece exceed this, so counting on from it spares zeroing them.
    pub epoch: u64,
}

/// What members propose, and the summary of their proposals.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Bid {
    lowest: u32,
    highest: u32,
    epoch: u64,
}

impl Bid {
    const ABSTAIN: Self = Self { lowest: u32::MAX, highest: 0, epoch: 0 };
    pub const MERGE: Reduction = Reduction::of::<Self>();
}

impl Operation for Bid {
    type Element = Self;
    const NAME: &'static str = "bid";

    fn apply(left: Self, right: Self) -> Self {
        Self {
            lowest: left.lowest.min(right.lowest),
            highest: left.highest.max(right.highest),
            epoch: left.epoch.max(right.epoch),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Piece {
    taken: bool,
    epoch: u64,
}

/// This PE's record of equal pieces of scratch.
pub(crate) struct Pool(Mutex<Vec<Piece>>);

impl Pool {
    pub fn new(pieces: usize) -> Self {
        Self(Mutex::new(vec![Piece::default(); pieces]))
    }

    /// Takes the first free piece of `range`; the index is `range.end` if there is none.
    pub fn reserve(&self, range: Range<usize>) -> Lease {
        let mut pieces = self.0.lock();
        let Some(index) = range.clone().find(|&index| !pieces[index].taken) else {
            return Lease { index: range.end, epoch: 0 };
        };
        pieces[index].taken = true;
        Lease { index, epoch: pieces[index].epoch }
    }

    pub fn release(&self, lease: Lease) {
        self.0.lock()[lease.index] = Piece { taken: false, epoch: lease.epoch };
    }

    /// Finds a piece of `range` that is free on every participant that `wants` one, or `None` on all.
    /// `merge` reduces the bids of the participants. A piece is reserved before it is proposed, so threads
    /// that negotiate for different teams at once never settle on the same one.
    pub async fn negotiate(
        &self,
        mut range: Range<usize>,
        wants: bool,
        mut merge: impl AsyncFnMut(Bid) -> Bid,
    ) -> Option<Lease> {
        loop {
            let mine: Option<Lease> = wants.then(|| self.reserve(range.clone()));
            let bid = |lease: Lease| Bid {
                lowest: lease.index as u32,
                highest: lease.index as u32,
                epoch: lease.epoch,
            };
            let all: Bid = merge(mine.map_or(Bid::ABSTAIN, bid)).await;
            range.start = all.highest as usize;
            if all.lowest == all.highest && !range.is_empty() {
                return Some(Lease { index: range.start, epoch: all.epoch });
            }
            if let Some(lease) = mine.filter(|lease| lease.index < range.end) {
                self.release(lease);
            }
            if range.is_empty() {
                return None;
            }
        }
    }
}

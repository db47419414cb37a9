//! A streak is what a thread does between two synchronisations. Its start is logged in full detail, and the rest without
//! values, tickets or repeats. That can hide a race, but never makes one up.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::record::Extent;
use crate::instrument::{ProgramEvent, SyncObject};

const DETAILED_OPERATIONS: u32 = 32;
/// A mailbox's handler ends a streak, until the thread has logged this many loads and stores with no other
/// synchronisation. Handlers that update a table would otherwise have all of it logged again and again.
const DETAILED_ACCESSES: u64 = 4096;
const GROUPS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Streak {
    /// Part of every key, so that a change makes the earlier ones void.
    number: u64,
    operations: u32,
    /// The loads and stores that count towards [`DETAILED_ACCESSES`].
    pub accesses: u64,
    /// The atomics that have been logged in place of their repeats.
    pub atomics: u64,
    /// A key, and a bit for each of 64 elements. Only the pages that are used take memory.
    groups: Vec<[u64; 2]>,
}

impl Streak {
    /// Counts an event, or begins a new streak with it.
    pub fn advance(&mut self, event: &ProgramEvent<'_>) {
        let goes_on = match event {
            ProgramEvent::Rma(_)
            | ProgramEvent::Mailed { .. }
            | ProgramEvent::Release(SyncObject::Fence { .. }) => true,
            ProgramEvent::Acquire(SyncObject::Mailboxes { .. })
            | ProgramEvent::Release(SyncObject::Mailboxes { .. }) => self.accesses > DETAILED_ACCESSES,
            _ => {
                self.accesses = 0;
                false
            }
        };
        if goes_on {
            self.operations = self.operations.saturating_add(1);
        } else {
            self.operations = 0;
            self.forget();
        }
    }

    /// Makes no later access a repeat of an earlier one.
    pub fn forget(&mut self) {
        self.number += 1;
    }

    pub fn is_detailed(&self) -> bool {
        self.operations <= DETAILED_OPERATIONS
    }

    /// Whether an access of this `origin` has covered the element before, in this streak and with the same `salt`.
    pub fn repeats(
        &mut self,
        origin: impl Hash,
        salt: u64,
        Extent { start, block, count, .. }: Extent,
    ) -> bool {
        if count != 1 || !block.is_power_of_two() || start.offset & (block - 1) != 0 {
            return false;
        }
        if self.groups.is_empty() {
            self.groups = vec![[0; 2]; GROUPS];
        }
        let element = start.offset >> block.trailing_zeros();
        let first = FxBuildHasher.hash_one((origin, start.pe, start.space, block));
        let position = first.wrapping_add(element as u64 / 64);
        let (own_key, bit) = (FxBuildHasher.hash_one((position, self.number, salt)), 1 << (element % 64));
        let [key, bits] = &mut self.groups[position as usize % GROUPS];
        let earlier = if std::mem::replace(key, own_key) == own_key { *bits } else { 0 };
        *bits = earlier | bit;
        earlier & bit != 0
    }
}

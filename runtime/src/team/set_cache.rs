//! The teams of active sets, in a hash table that only grows and is read without a lock.

use std::sync::OnceLock;

use super::Team;
use crate::collective::scratch::{FIRST_LENT_WORKSPACE, SET_WORKSPACES};
use crate::memory::SymmetricAddress;

/// This is over twice the number of sets that can be kept, so probes are short and always end.
const CACHE_ENTRIES: usize = 1024;
const _: () = assert!(2 * (FIRST_LENT_WORKSPACE - SET_WORKSPACES.start) < CACHE_ENTRIES);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SetKey {
    pub start: i32,
    pub log_stride: i32,
    pub size: i32,
    /// A registered array may have the same address as before on some members only, so that cannot be the key.
    pub p_sync: SymmetricAddress,
}

type CachedSet = Box<(SetKey, Team)>;

pub(super) struct SetCache(Box<[OnceLock<CachedSet>]>);

impl Default for SetCache {
    fn default() -> Self {
        Self((0..CACHE_ENTRIES).map(|_| OnceLock::new()).collect())
    }
}

impl SetCache {
    #[inline]
    fn probe(&self, key: SetKey) -> impl Iterator<Item = &OnceLock<CachedSet>> {
        let folded = key.p_sync.offset as u64
            ^ (key.start as u64) << 40
            ^ (key.size as u64) << 20
            ^ key.log_stride as u64;
        let first = (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_ENTRIES.ilog2())) as usize;
        (first..).map(|index| &self.0[index % CACHE_ENTRIES])
    }

    #[inline]
    pub fn find(&self, key: SetKey) -> Option<&Team> {
        self.probe(key).map_while(OnceLock::get).find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn insert(&self, key: SetKey, team: Team) -> &Team {
        let mut entry = Some(Box::new((key, team)));
        let kept = self.probe(key).find_map(|place| {
            let occupant: &(SetKey, Team) = place.get_or_init(|| entry.take().expect("not placed yet"));
            entry.is_none().then_some(&occupant.1)
        });
        kept.expect("probing is endless")
    }
}

//! Active sets, as hidden teams that their members make on first use.
//!
//! There is one for each pair of a set and a `pSync`, so threads that use different arrays may run at once.
//! The array only names the team: nothing is written to it.

use std::ffi::c_long;
use std::ops::Deref;
use std::sync::OnceLock;

use super::registry::{Registry, registry};
use super::{Team, mailbox};
use crate::collective::link::run;
use crate::collective::scratch::{Bid, FIRST_LENT_SLOT, SET_SLOTS};
use crate::context::{Members, not_symmetric};
use crate::error::Routine;
use crate::fatal::fatal;
use crate::memory::{self, OWN, Segment};
use crate::observe;

/// The least length of every `pSync` array, all of which checking mode expects to be zero.
pub const SYNC_WORDS: usize = 64;

/// Over twice the sets that are ever kept, so probes are short and always end.
const CACHE_ENTRIES: usize = 1024;
const _: () = assert!(2 * (FIRST_LENT_SLOT - SET_SLOTS.start) < CACHE_ENTRIES);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    start: i32,
    log_stride: i32,
    size: i32,
    p_sync: usize,
}

type Entry = Box<(Key, Team)>;

/// A hash table that only grows, and is read without a lock.
pub(super) struct Cache(Box<[OnceLock<Entry>]>);

impl Default for Cache {
    fn default() -> Self {
        Self((0..CACHE_ENTRIES).map(|_| OnceLock::new()).collect())
    }
}

impl Cache {
    #[inline]
    fn probe(&self, key: Key) -> impl Iterator<Item = &OnceLock<Entry>> {
        let folded =
            key.p_sync as u64 ^ (key.start as u64) << 40 ^ (key.size as u64) << 20 ^ key.log_stride as u64;
        let first = (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_ENTRIES.ilog2())) as usize;
        (first..).map(|index| &self.0[index % CACHE_ENTRIES])
    }

    #[inline]
    fn find(&self, key: Key) -> Option<&Team> {
        self.probe(key).map_while(OnceLock::get).find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    fn insert(&self, key: Key, team: Team) -> &Team {
        let mut entry: Option<Entry> = Some(Box::new((key, team)));
        let kept = self.probe(key).find_map(|place| {
            let occupant: &(Key, Team) = place.get_or_init(|| entry.take().expect("not placed yet"));
            entry.is_none().then_some(&occupant.1)
        });
        kept.expect("probing is endless")
    }
}

/// The team of an active set, for the length of one call.
pub struct ActiveSet(Tenure);

enum Tenure {
    Kept(&'static Team),
    /// Made for this call, because a member keeps as many sets as it can.
    Lent(Box<Team>, Routine),
}

impl Deref for ActiveSet {
    type Target = Team;

    #[inline]
    fn deref(&self) -> &Team {
        match &self.0 {
            Tenure::Kept(team) => team,
            Tenure::Lent(team, _) => team,
        }
    }
}

impl Drop for ActiveSet {
    #[inline]
    fn drop(&mut self) {
        if let Tenure::Lent(team, routine) = &self.0 {
            team.retire(routine);
        }
    }
}

/// The team of PEs `start + i * 2^log_stride`, for `i` below `size`. Collective over them.
///
/// # Safety
/// All members pass the same arguments, and no other thread is using the same set and `p_sync`.
#[inline]
pub unsafe fn active_set(
    routine: Routine,
    start: i32,
    log_stride: i32,
    size: i32,
    p_sync: *mut c_long,
) -> ActiveSet {
    let (registry, key) = (registry(routine), Key { start, log_stride, size, p_sync: p_sync.addr() });
    if registry.world.is_guarded() {
        check_clean(routine, registry, p_sync);
    }
    match registry.active_sets.find(key) {
        Some(team) => ActiveSet(Tenure::Kept(team)),
        None => make(routine, registry, key, p_sync.cast()),
    }
}

#[cold]
fn check_clean(routine: Routine, registry: &Registry, p_sync: *const c_long) {
    let bytes: usize = SYNC_WORDS * size_of::<c_long>();
    if !registry.world.job.memory.is_symmetric(p_sync.cast(), bytes) {
        not_symmetric(routine, "pSync", p_sync.cast(), bytes);
    }
    observe::rules::require_live(routine, "pSync", p_sync.cast(), bytes);
    // SAFETY: the words were just found to be symmetric.
    let words = (0..SYNC_WORDS).map(|index| unsafe { memory::load::<c_long>(p_sync.add(index).cast()) });
    if let Some((index, value)) = words.enumerate().find(|&(_, value)| value != 0) {
        fatal(
            routine,
            format_args!(
                "pSync[{index}] is {value}; fill the array with SHMEM_SYNC_VALUE before its first use"
            ),
        );
    }
}

#[cold]
fn make(routine: Routine, registry: &'static Registry, key: Key, p_sync: *const u8) -> ActiveSet {
    let _observed = observe::enter(routine);
    let Team { job, common, .. } = &registry.world;
    let members: Members = key.members(routine, job.pe, job.n_pes);
    let Some(place) =
        OWN.locate(p_sync, size_of::<c_long>()).filter(|place| place.segment != Segment::Control)
    else {
        not_symmetric(routine, "pSync", p_sync, size_of::<c_long>())
    };
    let set: [u32; 4] = [key.start, key.log_stride, key.size, place.segment as i32].map(|part| part as u32);
    let subject = mailbox::Subject { set, p_sync: place.offset as u64 };
    let merge = async |bid: Bid| mailbox::merge(routine, job, &members, subject, bid);
    let Some(slot) = run(common.slots.negotiate(SET_SLOTS, true, merge)) else {
        fatal(routine, "too many threads are in active-set collectives at once; use teams")
    };
    let team = Team::new(routine, job, common, members, slot);
    ActiveSet(if slot.index < FIRST_LENT_SLOT {
        Tenure::Kept(registry.active_sets.insert(key, team))
    } else {
        Tenure::Lent(Box::new(team), routine)
    })
}

impl Key {
    fn members(self, routine: Routine, pe: usize, n_pes: usize) -> Members {
        let Self { start, log_stride, size, .. } = self;
        let set =
            format!("the active set with PE_start {start}, logPE_stride {log_stride} and PE_size {size}");
        let stride: isize = if size == 1 { 1 } else { 1 << log_stride.clamp(0, 31) };
        if start < 0
            || log_stride < 0
            || size < 1
            || start as isize + (size as isize - 1) * stride >= n_pes as isize
        {
            fatal(routine, format_args!("{set} does not fit in PEs 0 to {}", n_pes - 1));
        }
        let members = Members::strided(start as usize, stride, size as usize);
        if members.index_of(pe).is_none() {
            fatal(routine, format_args!("this PE is not in {set}; only members may call"));
        }
        members
    }
}

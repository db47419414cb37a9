//! Active sets, as hidden teams that their members make on first use.
//!
//! There is one for each pair of a set and a `pSync`, so threads that use different arrays may run at once.
//! The array only names the team: nothing is written to it.

use std::ffi::c_long;
use std::ops::Deref;

use super::registry::{Registry, registry, retire};
use super::set_cache::SetKey;
use super::{Team, rendezvous};
use crate::base::error::Routine;
use crate::collective::messenger::run;
use crate::collective::pool::Bid;
use crate::collective::scratch::{FIRST_LENT_WORKSPACE, SET_WORKSPACES};
use crate::context::Members;
use crate::fatal::fatal;
use crate::instrument::{self, AccessKind, ArgumentRole, Location, MemoryAccess, ProgramEvent};
use crate::memory::{self, symmetric_address};

/// The least length of every `pSync` array, all of which checking mode expects to be zero.
pub const SYNC_WORDS: usize = 64;

/// The team of an active set, for the length of one call.
pub struct ActiveSet(Ownership);

enum Ownership {
    Kept(&'static Team),
    /// Made for this call only, because some member has no room to keep another set.
    Lent(Box<Team>, Routine),
}

impl Deref for ActiveSet {
    type Target = Team;

    #[inline]
    fn deref(&self) -> &Team {
        match &self.0 {
            Ownership::Kept(team) => team,
            Ownership::Lent(team, _) => team,
        }
    }
}

impl Drop for ActiveSet {
    #[inline]
    fn drop(&mut self) {
        if let Ownership::Lent(team, routine) = &self.0 {
            retire(routine, team);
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
    crate::progress::mailbox_hook::forbid_in_handler(routine);
    let registry = registry(routine);
    let place = symmetric_address(routine, "pSync", p_sync.cast(), size_of::<c_long>());
    let key = SetKey { start, log_stride, size, p_sync: place };
    if registry.world.is_guarded() {
        check_clean(routine, p_sync);
    }
    match registry.active_sets.find(key) {
        Some(team) => ActiveSet(Ownership::Kept(team)),
        None => make(routine, registry, key),
    }
}

#[cold]
fn check_clean(routine: Routine, p_sync: *const c_long) {
    let bytes = SYNC_WORDS * size_of::<c_long>();
    symmetric_address(routine, "pSync", p_sync.cast(), bytes);
    let access =
        MemoryAccess::new(ArgumentRole::SyncArray, AccessKind::Unused, Location::Local(p_sync.cast()), bytes);
    instrument::emit(routine, ProgramEvent::Access(access));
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
fn make(routine: Routine, registry: &'static Registry, key: SetKey) -> ActiveSet {
    let _observed = instrument::enter(routine);
    let Team { job, resources, .. } = &registry.world;
    let members = key.members(routine, job.pe, job.n_pes);
    let set = [key.start, key.log_stride, key.size, key.p_sync.segment as i32].map(|part| part as u32);
    let set_id = rendezvous::SetId { set, p_sync: key.p_sync.offset as u64 };
    let merge = async |bid: Bid| registry.rendezvous.merge(routine, job, &members, set_id, bid);
    let Some(workspace) = run(resources.workspaces.negotiate(SET_WORKSPACES, true, merge)) else {
        fatal(routine, "too many threads are in active-set collectives at once; use teams")
    };
    let team = Team::new(routine, job, resources, members, workspace);
    ActiveSet(if workspace.index < FIRST_LENT_WORKSPACE {
        Ownership::Kept(registry.active_sets.insert(key, team))
    } else {
        Ownership::Lent(Box::new(team), routine)
    })
}

impl SetKey {
    fn members(self, routine: Routine, pe: usize, n_pes: usize) -> Members {
        let Self { start, log_stride, size, .. } = self;
        let set =
            format!("the active set with PE_start {start}, logPE_stride {log_stride} and PE_size {size}");
        let stride = if size == 1 { 1 } else { 1 << log_stride.clamp(0, 31) };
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

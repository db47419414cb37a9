//! This PE's teams and everything that belongs to them, from the start of the job to its end.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use parking_lot::Mutex;

use super::Team;
use super::context_table::ContextTable;
use super::rendezvous::SetRendezvous;
use super::set_cache::SetCache;
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::collective::algorithms::MAX_PES;
use crate::collective::messenger::BlockingMessenger;
use crate::collective::pool::ScratchPool;
use crate::collective::scratch::TEAM_WORKSPACES;
use crate::collective::{self, TeamResources, table::AlgorithmTable};
use crate::context::{self, Members};
use crate::fatal::fatal;
use crate::{instrument, job};

pub(super) struct Registry {
    pub world: Team,
    shared: Team,
    pub splits: Mutex<Vec<Arc<Team>>>,
    pub active_sets: SetCache,
    pub rendezvous: SetRendezvous,
    pub contexts: ContextTable,
}

/// The world team is stored inline, so `barrier_all` reaches it with this one load. Going through the job would take two.
static REGISTRY: AtomicPtr<Registry> = AtomicPtr::new(ptr::null_mut());

#[inline]
pub(super) fn try_registry() -> Option<&'static Registry> {
    // SAFETY: it lives from `start` to `stop`, and the standard allows no call outside that time.
    unsafe { REGISTRY.load(Ordering::Acquire).as_ref() }
}

#[inline]
pub(super) fn registry(routine: Routine) -> &'static Registry {
    try_registry().unwrap_or_else(|| not_started(routine))
}

#[cold]
fn not_started(routine: Routine) -> ! {
    // If there is no job, this ends the process with the usual message for a call before init or after finalize.
    job::current(routine);
    fatal(routine, "the library is still starting or already stopping in another thread")
}

/// Makes the predefined teams. Collective.
pub fn start(routine: Routine) -> Result<()> {
    let job = job::current(routine);
    if job.n_pes > MAX_PES {
        return Err(Error::new(ErrorKind::Resource, format_args!("a job can have at most {MAX_PES} PEs")));
    }
    let table = AlgorithmTable::with_rules(job.settings.collectives.as_deref().unwrap_or_default())?;
    let resources = Arc::new(TeamResources {
        table,
        bulk_pool: ScratchPool::default(),
        workspaces: ScratchPool::default(),
    });
    let predefined = |members: Members| {
        Team::new(routine, job, &resources, members, resources.workspaces.reserve(TEAM_WORKSPACES))
    };
    let world = predefined(Members::strided(0, 1, job.n_pes));
    let neighbours = job.layout().neighbours(job.pe).iter().copied();
    let mapped = neighbours.filter(|&pe| pe as usize == job.pe || job.mapping.maps(pe as usize));
    let mut shared = predefined(Members::listed(mapped.collect()));
    shared.is_in_shared_domain = true;

    // PEs that chose different algorithms would hang or compute nonsense. Compare the tables, using the default
    // algorithms to do so.
    let mut hasher = DefaultHasher::new();
    table.hash(&mut hasher);
    let values = [("table", hasher.finish())];
    collective::agree_through(
        &BlockingMessenger { table: &AlgorithmTable::DEFAULT, ..world.messenger(routine) },
        &world,
        &values,
    )
    .map_err(|_| {
        Error::new(ErrorKind::Setting, "TALLY_COLLECTIVES differs between PEs; give every PE the same value")
    })?;

    let (splits, active_sets, rendezvous, contexts) = Default::default();
    let registry = Box::new(Registry { world, shared, splits, active_sets, rendezvous, contexts });
    REGISTRY.store(Box::into_raw(registry), Ordering::Release);
    Ok(())
}

/// Frees every team and team context. Local; it follows the job's last barrier.
pub fn stop(routine: Routine) {
    let Some(registry) = NonNull::new(REGISTRY.swap(ptr::null_mut(), Ordering::AcqRel)) else { return };
    // SAFETY: `start` made it from a box, and no call is using it any more.
    let registry = unsafe { Box::from_raw(registry.as_ptr()) };
    drop(registry.contexts.remove_of_teams(routine, |_| true));
    registry.splits.lock().iter().for_each(|team| team.mark_destroyed());
}

/// All PEs, numbered as the job numbers them.
#[inline]
pub fn world(routine: Routine) -> &'static Team {
    &registry(routine).world
}

/// The PEs whose heaps this one maps.
pub fn shared(routine: Routine) -> &'static Team {
    &registry(routine).shared
}

#[inline(always)]
pub fn sync_all(routine: Routine) {
    collective::sync(routine, world(routine));
}

#[inline(always)]
pub fn barrier_all(routine: Routine) {
    collective::barrier(routine, world(routine));
}

/// Gives a team's scratch back. It is collective, because node-local PEs may read this PE's slots until the sync.
pub(super) fn retire(routine: Routine, team: &Team) {
    let background = team.drain(routine);
    collective::sync(routine, team);
    team.release(background);
}

impl Registry {
    fn is_predefined(&self, team: *const Team) -> bool {
        ptr::eq(team, &self.world) || ptr::eq(team, &self.shared)
    }
}

fn stale(routine: Routine, team: *const Team) -> ! {
    fatal(routine, format_args!("{team:p} is not a live team; it was destroyed or never made"))
}

/// Ends the job unless `team` is the address of a live team.
pub fn check_handle(routine: Routine, team: *const Team) {
    let registry = registry(routine);
    if !registry.is_predefined(team) && !registry.splits.lock().iter().any(|live| Arc::as_ptr(live) == team) {
        stale(routine, team);
    }
}

/// A reference that keeps a split's team from being freed. The predefined teams need none.
pub(crate) fn retain(routine: Routine, team: *const Team) -> Option<Arc<Team>> {
    registry(routine).splits.lock().iter().find(|live| Arc::as_ptr(live) == team).cloned()
}

/// Destroys a team that a split made, and its contexts. Collective over the team.
///
/// # Safety
/// Nothing uses the team's contexts afterwards, nor the team, except through an `Arc` of its own.
pub unsafe fn destroy(routine: Routine, team: *const Team) {
    let _observed = instrument::enter(routine);
    let registry = registry(routine);
    if registry.is_predefined(team) {
        fatal(routine, "the world and shared teams cannot be destroyed");
    }
    let removed = registry.splits.lock().extract_if(.., |live| Arc::as_ptr(live) == team).next();
    let live = removed.unwrap_or_else(|| stale(routine, team));
    for context in registry.contexts.remove_of_teams(routine, |owner| owner == team) {
        context::destroy(routine, context);
    }
    retire(routine, &live);
    if instrument::is_checking() {
        // Leak the team, so that no later one gets its address and a stale handle is always caught.
        std::mem::forget(live);
    }
}

//! The teams and team contexts that are alive on this PE.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use super::active_set::Cache;
use super::{Common, Team};
use crate::collective::link::BlockingLink;
use crate::collective::schedule::MAX_PES;
use crate::collective::scratch::{BULK_AREAS, Pool, SET_SLOTS, TEAM_SLOTS};
use crate::collective::{self, table::Table};
use crate::context::{self, Context, Members, Options};
use crate::error::{Error, ErrorKind, Result, Routine};
use crate::fatal::fatal;
use crate::{job, observe};

struct OwnedContext {
    /// Pinned by the `Arc`, and not claimed as unique while users hold its address.
    context: Arc<Context>,
    team: *const Team,
    /// The thread of a private context; known only in checking mode.
    owner: Option<ThreadId>,
}

pub(super) struct Registry {
    pub world: Team,
    shared: Team,
    pub splits: Mutex<Vec<Arc<Team>>>,
    pub active_sets: Cache,
    /// By address.
    contexts: Mutex<HashMap<*const Context, OwnedContext>>,
}

static REGISTRY: AtomicPtr<Registry> = AtomicPtr::new(ptr::null_mut());

#[inline]
pub(super) fn registry(routine: Routine) -> &'static Registry {
    // SAFETY: it lives from `start` to `stop`, and the standard allows no call outside that time.
    unsafe { REGISTRY.load(Ordering::Acquire).as_ref() }.unwrap_or_else(|| not_started(routine))
}

#[cold]
fn not_started(routine: Routine) -> ! {
    // This knows best how to word a call before init or after finalize.
    job::current(routine);
    fatal(routine, "the library is still starting or already stopping in another thread")
}

/// Makes the predefined teams. Collective.
pub fn start(routine: Routine) -> Result<()> {
    let job = job::current(routine);
    if job.n_pes > MAX_PES {
        return Err(Error::new(ErrorKind::Resource, format_args!("a job can have at most {MAX_PES} PEs")));
    }
    let table: Table = Table::with_rules(job.settings.collectives.as_deref().unwrap_or_default())?;
    let common =
        Arc::new(Common { table, bulk_pool: Pool::new(BULK_AREAS.end), slots: Pool::new(SET_SLOTS.end) });
    let predefined =
        |members: Members| Team::new(routine, job, &common, members, common.slots.reserve(TEAM_SLOTS));
    let world: Team = predefined(Members::strided(0, 1, job.n_pes));
    let neighbours = job.layout().members(job.layout().node_of(job.pe)).iter().copied();
    let mapped = neighbours.filter(|&pe| pe as usize == job.pe || job.maps(pe as usize));
    let shared: Team = predefined(Members::listed(mapped.collect()));

    // PEs that chose different algorithms would hang or compute nonsense, so compare by the default ones.
    let mut hasher = DefaultHasher::new();
    table.hash(&mut hasher);
    let values = [("table", hasher.finish())];
    collective::agree_through(
        &BlockingLink { table: &Table::DEFAULT, ..world.link(routine) },
        &world,
        &values,
    )
    .map_err(|_| {
        Error::new(ErrorKind::Setting, "TALLY_COLLECTIVES differs between PEs; give every PE the same value")
    })?;

    let (splits, active_sets, contexts) = Default::default();
    REGISTRY.store(
        Box::into_raw(Box::new(Registry { world, shared, splits, active_sets, contexts })),
        Ordering::Release,
    );
    Ok(())
}

/// Frees every team and team context. Local; it follows the job's last barrier.
pub fn stop(routine: Routine) {
    let Some(registry) = NonNull::new(REGISTRY.swap(ptr::null_mut(), Ordering::AcqRel)) else { return };
    // SAFETY: `start` made it from a box, and no call is using it any more.
    let registry: Box<Registry> = unsafe { Box::from_raw(registry.as_ptr()) };
    refuse_private(routine, registry.contexts.lock().values());
    registry.splits.lock().iter().for_each(|team| team.mark_destroyed());
}

fn refuse_private<'a>(routine: Routine, contexts: impl Iterator<Item = &'a OwnedContext>) {
    let private: usize = contexts.filter(|owned| owned.owner.is_some()).count();
    if private > 0 {
        fatal(
            routine,
            format_args!(
                "the team still has {private} private context(s); their threads must destroy them first"
            ),
        );
    }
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
    let registry: &Registry = registry(routine);
    if !registry.is_predefined(team) && !registry.splits.lock().iter().any(|live| Arc::as_ptr(live) == team) {
        stale(routine, team);
    }
}

/// Destroys a team that a split made, and its contexts. Collective over the team.
///
/// # Safety
/// Nothing uses the team's contexts afterwards, nor the team, except through an `Arc` of its own.
pub unsafe fn destroy(routine: Routine, team: *const Team) {
    let _observed = observe::enter(routine);
    let registry: &Registry = registry(routine);
    if registry.is_predefined(team) {
        fatal(routine, "the world and shared teams cannot be destroyed");
    }
    let removed: Option<Arc<Team>> =
        registry.splits.lock().extract_if(.., |live| Arc::as_ptr(live) == team).next();
    let live: Arc<Team> = removed.unwrap_or_else(|| stale(routine, team));
    let contexts: Vec<OwnedContext> =
        registry.contexts.lock().extract_if(|_, owned| owned.team == team).map(|(_, owned)| owned).collect();
    refuse_private(routine, contexts.iter());
    contexts.into_iter().for_each(|owned| context::destroy(routine, owned.context));
    live.retire(routine);
    if observe::is_checking() {
        // No later team gets this address, so a stale handle is always caught.
        std::mem::forget(live);
    }
}

impl Team {
    /// A context on this team that lives until [`destroy_context`] or the team's end.
    pub fn create_context(&self, routine: Routine, options: Options) -> NonNull<Context> {
        let owner: Option<ThreadId> =
            (options.private && observe::is_checking()).then(|| thread::current().id());
        let context = Arc::new(Context::new(routine, self.members.clone(), options));
        let address: NonNull<Context> = NonNull::from(&*context);
        registry(routine)
            .contexts
            .lock()
            .insert(address.as_ptr(), OwnedContext { context, team: self, owner });
        address
    }
}

fn unknown_context(routine: Routine, context: *const Context) -> ! {
    if ptr::eq(context, context::default_context()) {
        fatal(routine, "the default context cannot be destroyed");
    }
    fatal(
        routine,
        format_args!("{context:p} is not a live context; it or its team was destroyed, or it was never made"),
    )
}

/// Completes and destroys a context that [`Team::create_context`] made.
///
/// # Safety
/// Nothing uses the context afterwards.
pub unsafe fn destroy_context(routine: Routine, context: *const Context) {
    let _observed = observe::enter(routine);
    let removed: Option<OwnedContext> = registry(routine).contexts.lock().remove(&context);
    let owned: OwnedContext = removed.unwrap_or_else(|| unknown_context(routine, context));
    if owned.owner.is_some_and(|owner| owner != thread::current().id()) {
        fatal(routine, "the context is private to another thread, which must destroy it itself");
    }
    context::destroy(routine, owned.context);
}

/// The team that a context was made on.
pub fn of_context(routine: Routine, context: *const Context) -> *const Team {
    if ptr::eq(context, context::default_context()) {
        return world(routine);
    }
    let team: Option<*const Team> = registry(routine).contexts.lock().get(&context).map(|owned| owned.team);
    team.unwrap_or_else(|| unknown_context(routine, context))
}

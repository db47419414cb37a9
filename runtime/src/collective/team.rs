//! A team: an ordered set of PEs with a workspace in the scratch. [`crate::team`] creates and destroys teams.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, OnceLock};

use super::algorithms::{Grouping, TeamState};
use super::messenger::BlockingMessenger;
use super::pool::{Lease, ScratchPool};
use super::queue::CollectiveQueue;
use super::scratch::{BULK_AREAS, FIRST_LENT_AREA, SET_WORKSPACES, TEAM_STATE_BYTES, workspace_offset};
use super::table::AlgorithmTable;
use crate::base::error::Routine;
use crate::context::Members;
use crate::fatal::fatal;
use crate::instrument::{self, CollectiveId, ProgramEvent};
use crate::job::Job;
use crate::memory::{self, Segment};
use crate::progress::team_progress::{self, TeamProgress};

const WORLD_WORKSPACE: usize = 0;

/// What all teams of a PE share.
pub(crate) struct TeamResources {
    pub table: AlgorithmTable,
    pub bulk_pool: ScratchPool,
    pub workspaces: ScratchPool,
}

/// An ordered set of PEs that includes this one. One thread at a time may be in its collectives.
pub struct Team {
    pub(crate) state: TeamState,
    pub(crate) job: &'static Job,
    pub(crate) resources: Arc<TeamResources>,
    members: Members,
    me: usize,
    workspace: Lease,
    grouping: Arc<Grouping>,
    queue: OnceLock<Arc<CollectiveQueue>>,
    num_contexts: AtomicI32,
    /// Set in checking mode, and when the team is destroyed, so that a collective tests for both with one branch.
    guarded: AtomicBool,
    destroyed: AtomicBool,
    pub(crate) busy: AtomicBool,
    /// It is the shared team, or was split from that. The standard puts its atomics in a domain of their own.
    pub(crate) is_in_shared_domain: bool,
}

// SAFETY: the state points only into scratch, which belongs to no thread.
unsafe impl Send for Team {}
// SAFETY: only collectives touch the state's cells. The standard allows one thread at a time in a team's collectives,
// and the Rust API enforces that.
unsafe impl Sync for Team {}

impl Team {
    pub(crate) fn new(
        routine: Routine,
        job: &'static Job,
        resources: &Arc<TeamResources>,
        members: Members,
        workspace: Lease,
    ) -> Self {
        let me = members.index_of(job.pe).expect("only members make a team");
        let grouping = Arc::new(if !job.mapping.is_shared(Segment::Control) {
            Grouping::Apart
        } else {
            Grouping::by_node(&members, job.layout().n_nodes(), |pe| job.layout().node_of(pe))
        });
        // SAFETY: the record is mapped, and only this team writes to it.
        unsafe {
            memory::store(
                team_progress::record(workspace.index).cast(),
                TeamProgress::new(members.world_pe(0)),
            )
        };
        Self {
            state: new_state(&resources.messenger(routine, job), &members, me, &grouping, workspace, 0),
            job,
            resources: resources.clone(),
            members,
            me,
            workspace,
            grouping,
            queue: OnceLock::new(),
            num_contexts: AtomicI32::new(0),
            guarded: AtomicBool::new(job.settings.check),
            destroyed: AtomicBool::new(false),
            busy: AtomicBool::new(false),
            is_in_shared_domain: false,
        }
    }

    #[inline]
    pub fn my_pe(&self) -> usize {
        self.me
    }

    #[inline]
    pub fn n_pes(&self) -> usize {
        self.members.len()
    }

    pub fn members(&self) -> &Members {
        &self.members
    }

    /// The number in `to` of this team's member `pe`, if it is in both.
    pub fn translate(&self, pe: i32, to: &Team) -> Option<usize> {
        let pe = usize::try_from(pe).ok().filter(|&pe| pe < self.n_pes())?;
        to.members.index_of(self.members.world_pe(pe))
    }

    /// The number of contexts that the user asked for. It limits nothing.
    pub fn num_contexts(&self) -> i32 {
        self.num_contexts.load(Ordering::Relaxed)
    }

    pub fn set_num_contexts(&self, count: i32) {
        self.num_contexts.store(count, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn is_world(&self) -> bool {
        self.workspace.index == WORLD_WORKSPACE
    }

    #[inline]
    pub(crate) fn is_guarded(&self) -> bool {
        self.guarded.load(Ordering::Relaxed)
    }

    /// See [`CollectiveId::team`].
    fn identity(&self) -> (usize, usize) {
        (self.members.world_pe(0), self.workspace.index)
    }

    /// Tells hang reports of a collective that the caller is beginning.
    pub(super) fn publish(&self, collective: CollectiveId) {
        let record = team_progress::record(self.workspace.index);
        // SAFETY: the record is mapped, and only this team writes to it.
        unsafe {
            let count =
                if collective.is_blocking { &raw mut (*record).entered } else { &raw mut (*record).started };
            memory::store(count.cast(), collective.number);
        }
    }

    /// Names the collective that the caller is about to begin.
    pub(super) fn next_collective(&self, is_blocking: bool, is_barrier: bool) -> CollectiveId {
        let earlier = if is_blocking {
            self.state.calls()
        } else {
            self.queue.get().map_or(0, |queue| queue.started())
        };
        CollectiveId {
            team: self.identity(),
            members: self.n_pes(),
            number: earlier + 1,
            is_blocking,
            is_barrier,
        }
    }

    pub(crate) fn is_destroyed(&self) -> bool {
        self.destroyed.load(Ordering::Relaxed)
    }

    pub(crate) fn require_live(&self, routine: Routine) {
        if self.is_destroyed() {
            fatal(routine, "the team has been destroyed");
        }
    }

    #[inline]
    pub(crate) fn messenger(&self, routine: Routine) -> BlockingMessenger<'_> {
        self.resources.messenger(routine, self.job)
    }

    pub(crate) fn queue(&self, routine: Routine) -> &Arc<CollectiveQueue> {
        self.queue.get_or_init(|| {
            let Self { members, me, grouping, workspace, .. } = self;
            Arc::new(CollectiveQueue::new(new_state(
                &self.messenger(routine),
                members,
                *me,
                grouping,
                *workspace,
                1,
            )))
        })
    }

    /// Waits for the non-blocking collectives, and returns their state if there have been any.
    pub(crate) fn drain(&self, routine: Routine) -> Option<&TeamState> {
        let state = self.queue.get()?.drain(routine);
        instrument::announce(routine, || ProgramEvent::Drained { team: self.identity() });
        Some(state)
    }

    pub(crate) fn mark_destroyed(&self) {
        self.destroyed.store(true, Ordering::Relaxed);
        self.guarded.store(true, Ordering::Relaxed);
    }

    /// Gives the scratch back. No member may still be reading this PE's slots or sending to it.
    pub(crate) fn release(&self, background: Option<&TeamState>) {
        self.mark_destroyed();
        let states = background.into_iter().chain([&self.state]);
        let epoch = states.map(|state| state.retire(&self.resources.bulk_pool)).fold(0, u64::max);
        self.resources.workspaces.release(Lease { epoch, ..self.workspace });
    }
}

impl TeamResources {
    #[inline]
    fn messenger<'a>(&'a self, routine: Routine, job: &'a Job) -> BlockingMessenger<'a> {
        BlockingMessenger { routine, job, table: &self.table, bulk_pool: &self.bulk_pool, advanced: None }
    }
}

/// The team state with this `index` in a workspace: 0 for blocking collectives and 1 for non-blocking ones.
fn new_state(
    messenger: &BlockingMessenger,
    members: &Members,
    me: usize,
    grouping: &Arc<Grouping>,
    workspace: Lease,
    index: usize,
) -> TeamState {
    let memory = messenger
        .job
        .memory
        .scratch()
        .wrapping_add(workspace_offset(workspace.index) + index * TEAM_STATE_BYTES);
    let first_lent_area =
        if SET_WORKSPACES.contains(&workspace.index) { FIRST_LENT_AREA } else { BULK_AREAS.end };
    TeamState::new(messenger, members, me, grouping, memory, workspace.epoch, first_lent_area)
}

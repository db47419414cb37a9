//! What collectives run on: an ordered set of PEs with a slot of scratch. [`crate::team`] makes and ends them.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, OnceLock};

use super::link::BlockingMessenger;
use super::pool::{Lease, Pool};
use super::queue::Queue;
use super::schedule::{Grouping, TeamState};
use super::scratch::{BULK_AREAS, FIRST_LENT_AREA, SET_SLOTS, TEAM_STATE_BYTES, slot_offset};
use super::table::Table;
use crate::base::error::Routine;
use crate::context::Members;
use crate::fatal::fatal;
use crate::job::Job;
use crate::memory::Segment;

const WORLD_SLOT: usize = 0;

/// What all teams of a PE use.
pub(crate) struct Common {
    pub table: Table,
    pub bulk_pool: Pool,
    pub slots: Pool,
}

/// An ordered set of PEs that includes this one. One thread at a time may be in its collectives.
pub struct Team {
    pub(crate) lane: TeamState,
    pub(crate) job: &'static Job,
    pub(crate) common: Arc<Common>,
    members: Members,
    me: usize,
    slot: Lease,
    grouping: Arc<Grouping>,
    queue: OnceLock<Arc<Queue>>,
    num_contexts: AtomicI32,
    /// Set in checking mode and once destroyed, so that one branch covers both.
    guarded: AtomicBool,
    destroyed: AtomicBool,
    pub(crate) busy: AtomicBool,
}

// SAFETY: the lane points only into scratch, which belongs to no thread.
unsafe impl Send for Team {}
// SAFETY: only collectives touch the lane's cells. The standard admits one thread at a time to a team's, and
// the Rust API enforces that.
unsafe impl Sync for Team {}

impl Team {
    pub(crate) fn new(
        routine: Routine,
        job: &'static Job,
        common: &Arc<Common>,
        members: Members,
        slot: Lease,
    ) -> Self {
        let me: usize = members.index_of(job.pe).expect("only members make a team");
        let grouping = Arc::new(if !job.mapping.is_shared(Segment::Control) {
            Grouping::Apart
        } else {
            Grouping::by_node(&members, job.layout().n_nodes(), |pe| job.layout().node_of(pe))
        });
        Self {
            lane: new_state(&common.link(routine, job), &members, me, &grouping, slot, 0),
            job,
            common: common.clone(),
            members,
            me,
            slot,
            grouping,
            queue: OnceLock::new(),
            num_contexts: AtomicI32::new(0),
            guarded: AtomicBool::new(job.settings.check),
            destroyed: AtomicBool::new(false),
            busy: AtomicBool::new(false),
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
        let pe: usize = usize::try_from(pe).ok().filter(|&pe| pe < self.n_pes())?;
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
        self.slot.index == WORLD_SLOT
    }

    #[inline]
    pub(crate) fn is_guarded(&self) -> bool {
        self.guarded.load(Ordering::Relaxed)
    }

    pub(crate) fn insist_live(&self, routine: Routine) {
        if self.destroyed.load(Ordering::Relaxed) {
            fatal(routine, "the team has been destroyed");
        }
    }

    #[inline]
    pub(crate) fn link(&self, routine: Routine) -> BlockingMessenger<'_> {
        self.common.link(routine, self.job)
    }

    pub(crate) fn queue(&self, routine: Routine) -> &Arc<Queue> {
        self.queue.get_or_init(|| {
            let Self { members, me, grouping, slot, .. } = self;
            Arc::new(Queue::new(new_state(&self.link(routine), members, *me, grouping, *slot, 1)))
        })
    }

    /// Waits for the non-blocking collectives, and gives their lane if there were any.
    pub(crate) fn drain(&self, routine: Routine) -> Option<&TeamState> {
        self.queue.get().map(|queue| queue.drain(routine))
    }

    pub(crate) fn mark_destroyed(&self) {
        self.destroyed.store(true, Ordering::Relaxed);
        self.guarded.store(true, Ordering::Relaxed);
    }

    /// Gives the scratch back, once no member can be reading this PE's posts or sending to it.
    pub(crate) fn release(&self, background: Option<&TeamState>) {
        self.mark_destroyed();
        let lanes = background.into_iter().chain([&self.lane]);
        let epoch: u64 = lanes.map(|lane| lane.retire(&self.common.bulk_pool)).fold(0, u64::max);
        self.common.slots.release(Lease { epoch, ..self.slot });
    }
}

impl Common {
    #[inline]
    fn link<'a>(&'a self, routine: Routine, job: &'a Job) -> BlockingMessenger<'a> {
        BlockingMessenger { routine, job, table: &self.table, bulk_pool: &self.bulk_pool, advanced: None }
    }
}

/// The first or second lane of a slot.
fn new_state(
    link: &BlockingMessenger,
    members: &Members,
    me: usize,
    grouping: &Arc<Grouping>,
    slot: Lease,
    lane: usize,
) -> TeamState {
    let memory: *mut u8 =
        link.job.memory.scratch().wrapping_add(slot_offset(slot.index) + lane * TEAM_STATE_BYTES);
    let first_lent_area: usize =
        if SET_SLOTS.contains(&slot.index) { FIRST_LENT_AREA } else { BULK_AREAS.end };
    TeamState::new(link, members, me, grouping, memory, slot.epoch, first_lent_area)
}

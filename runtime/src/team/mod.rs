//! Teams: ordered sets of PEs, each with a slot of scratch for its collectives.

mod active_set;
mod mailbox;
mod registry;
mod split;

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::collective::link::BlockingLink;
use crate::collective::nonblocking::Queue;
use crate::collective::schedule::{Grouping, LANE_BYTES, Lane};
use crate::collective::scratch::{Lease, Pool, slot_offset};
use crate::collective::{self, table::Table};
use crate::context::Members;
use crate::error::Routine;
use crate::fatal::fatal;
use crate::job::Job;
pub use active_set::{ActiveSet, SYNC_WORDS, active_set};
pub use registry::{check_handle, destroy, destroy_context, of_context, shared, start, stop, world};

const WORLD_SLOT: usize = 0;

/// What all teams of a PE use.
pub(crate) struct Common {
    pub table: Table,
    pub bulk_pool: Pool,
    slots: Pool,
}

/// An ordered set of PEs that includes this one. One thread at a time may be in its collectives.
pub struct Team {
    pub(crate) lane: Lane,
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

// SAFETY: the lane points only into scratch, and the standard admits one thread at a time to it.
unsafe impl Send for Team {}
// SAFETY: as above.
unsafe impl Sync for Team {}

impl Team {
    fn new(routine: Routine, job: &'static Job, common: &Arc<Common>, members: Members, slot: Lease) -> Self {
        let me: usize = members.index_of(job.pe).expect("only members make a team");
        let grouping = Arc::new(if job.settings.local_ofi {
            Grouping::Apart
        } else {
            Grouping::by_node(&members, job.layout().n_nodes(), |pe| job.layout().node_of(pe))
        });
        let memory: *mut u8 = job.memory.scratch().wrapping_add(slot_offset(slot.index));
        Self {
            lane: Lane::new(&common.link(routine, job), &members, me, &grouping, memory, slot.epoch),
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

    /// Equal on all members, and different for two live teams that share a PE.
    pub fn id(&self) -> u64 {
        self.slot.index as u64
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
    pub(crate) fn link(&self, routine: Routine) -> BlockingLink<'_> {
        self.common.link(routine, self.job)
    }

    pub(crate) fn queue(&self, routine: Routine) -> &Arc<Queue> {
        self.queue.get_or_init(|| {
            let memory: *mut u8 =
                self.job.memory.scratch().wrapping_add(slot_offset(self.slot.index) + LANE_BYTES);
            let Self { members, me, grouping, slot, .. } = self;
            Arc::new(Queue::new(Lane::new(&self.link(routine), members, *me, grouping, memory, slot.epoch)))
        })
    }

    fn mark_destroyed(&self) {
        self.destroyed.store(true, Ordering::Relaxed);
        self.guarded.store(true, Ordering::Relaxed);
    }

    /// Gives the scratch back. Collective, because mates may be reading this PE's posts until the sync.
    fn retire(&self, routine: Routine) {
        let background: Option<&Lane> = self.queue.get().map(|queue| queue.drain(routine));
        collective::sync(routine, self);
        self.mark_destroyed();
        let lanes = background.into_iter().chain([&self.lane]);
        let epoch: u64 = lanes.map(|lane| lane.retire(&self.common.bulk_pool)).fold(0, u64::max);
        self.common.slots.release(Lease { epoch, ..self.slot });
    }
}

impl Common {
    #[inline]
    fn link<'a>(&'a self, routine: Routine, job: &'a Job) -> BlockingLink<'a> {
        BlockingLink { routine, job, table: &self.table, bulk_pool: &self.bulk_pool, advanced: None }
    }
}

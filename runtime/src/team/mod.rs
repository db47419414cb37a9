//! The life of teams: the predefined ones, splits and active sets, and the contexts made on them.

mod active_set;
mod contexts;
mod registry;
mod rendezvous;
mod set_cache;
mod split;

use crate::base::error::Routine;
pub use crate::collective::Team;
use crate::collective::{barrier, sync};
pub use active_set::{SYNC_WORDS, active_set};
pub use contexts::{destroy_context, of_context};
pub use registry::{check_handle, destroy, shared, start, stop, world};

#[inline(always)]
pub fn sync_all(routine: Routine) {
    sync(routine, world(routine));
}

#[inline(always)]
pub fn barrier_all(routine: Routine) {
    barrier(routine, world(routine));
}

/// Gives a team's scratch back. Collective, because mates may be reading this PE's posts until the sync.
fn retire(routine: Routine, team: &Team) {
    let background = team.drain(routine);
    sync(routine, team);
    team.release(background);
}

//! A record of each team's collectives in the control segment, from which a hang report learns who is missing from one.

use bytemuck::{Pod, Zeroable};

use crate::memory::{LOCAL_SEGMENTS, Segment};

/// The records of the 1,024 workspaces follow the status block.
const OFFSET: usize = 1024;

/// How far this PE has come in the collectives of the team that has a workspace.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TeamProgress {
    /// Its non-blocking collectives.
    pub started: u64,
    /// Its blocking ones, in checking mode only.
    pub entered: u64,
    /// The world PE of its first member, plus one.
    leader: u64,
}

impl TeamProgress {
    pub fn new(leader: usize) -> Self {
        Self { started: 0, entered: 0, leader: leader as u64 + 1 }
    }

    pub fn is_led_by(&self, leader: usize) -> bool {
        self.leader == leader as u64 + 1
    }
}

/// The record of the team that has this workspace, at a symmetric address.
pub(crate) fn record(workspace: usize) -> *mut TeamProgress {
    LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(OFFSET).cast::<TeamProgress>().wrapping_add(workspace)
}

//! The symmetric words through which PEs signal each other about the job's end.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::context::{self, Atomic};
use crate::job::Job;

/// A word of the control segment. Other PEs set bits in it, and nobody clears them.
#[derive(Clone, Copy)]
pub(super) enum FlagWord {
    /// Written by the hub of the parent node.
    ParentNode,
    /// Written by the hub of the first or second child node.
    ChildNode(usize),
    /// Which parts of the tree of PEs have departed.
    Departures,
}

impl FlagWord {
    fn address(self, job: &Job) -> *mut u64 {
        let index = match self {
            Self::Departures => 0,
            Self::ParentNode => 1,
            Self::ChildNode(which) => 2 + which,
        };
        job.memory.liveness().cast::<u64>().wrapping_add(index)
    }

    pub(super) fn read(self, job: &Job) -> u64 {
        // SAFETY: the word is aligned, mapped while the job lasts, and only accessed atomically.
        unsafe { AtomicU64::from_ptr(self.address(job)) }.load(Ordering::Acquire)
    }

    /// Sets bits in this word of `pe`, without waiting.
    pub(super) fn post(self, job: &Job, bits: u64, pe: usize) {
        // SAFETY: the word is symmetric, and the internal context reaches it.
        unsafe { context::internal().atomic_post("exit", self.address(job), Atomic::Or(bits), pe as i32) }
    }
}

/// The parent of a vertex in a binary tree rooted at 0, and which of its children the vertex is.
pub(super) fn parent(vertex: usize) -> Option<(usize, usize)> {
    vertex.checked_sub(1).map(|before| (before / 2, before % 2))
}

pub(super) fn children(vertex: usize, n_vertices: usize) -> std::ops::Range<usize> {
    (2 * vertex + 1).min(n_vertices)..(2 * vertex + 3).min(n_vertices)
}

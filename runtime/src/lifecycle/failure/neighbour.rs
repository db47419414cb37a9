//! The tree in which PEs watch each other. The PEs of a node are children of its hub, and the hubs form a binary
//! tree.

use std::os::fd::BorrowedFd;

use super::flags::{self, FlagWord};
use crate::bootstrap::NodeSocket;
use crate::job::Job;

/// The job is ending, so flush the output. The low 32 bits hold the exit status.
pub(super) const ENDING: u64 = 1 << 32;
/// To a parent: the whole subtree has flushed.
pub(super) const FLUSHED: u64 = 1 << 33;
/// To a child: every PE has flushed.
pub(super) const ALL_FLUSHED: u64 = 1 << 34;
/// The sender has finalized, so its exit is not a failure.
pub(super) const FINALIZED: u64 = 1 << 35;

/// A PE that is adjacent in the tree. Neighbours send each other flags that are only ever set, so neither order nor
/// repetition matters.
pub(super) struct Neighbour {
    pub(super) pe: usize,
    pub(super) relation: Relation,
    /// The process has ended, or has closed its socket.
    pub(super) is_gone: bool,
    medium: Medium,
    heard: u64,
    told: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Parent,
    Child,
}

enum Medium {
    Socket(&'static NodeSocket),
    Network { here: FlagWord, there: FlagWord },
}

impl Neighbour {
    pub(super) fn all(job: &'static Job) -> Vec<Self> {
        let new = |pe, relation, medium| Self { pe, relation, is_gone: false, medium, heard: 0, told: 0 };
        let (hubs, node) = (job.exchange.hubs(), job.layout().node_of(job.pe));
        let is_hub = hubs[node] as usize == job.pe;
        let local_relation = if is_hub { Relation::Child } else { Relation::Parent };
        let mut neighbours: Vec<Self> = job
            .exchange
            .sockets()
            .iter()
            .map(|socket| new(socket.pe, local_relation, Medium::Socket(socket)))
            .collect();
        if is_hub {
            neighbours.extend(flags::parent(node).map(|(parent, which)| {
                let medium =
                    Medium::Network { here: FlagWord::ParentNode, there: FlagWord::ChildNode(which) };
                new(hubs[parent] as usize, Relation::Parent, medium)
            }));
            neighbours.extend(flags::children(node, hubs.len()).enumerate().map(|(which, child)| {
                let medium =
                    Medium::Network { here: FlagWord::ChildNode(which), there: FlagWord::ParentNode };
                new(hubs[child] as usize, Relation::Child, medium)
            }));
        }
        neighbours
    }

    pub(super) fn is_remote(&self) -> bool {
        matches!(self.medium, Medium::Network { .. })
    }

    /// The socket to poll, unless the neighbour is remote or has gone.
    pub(super) fn socket(&self) -> Option<BorrowedFd<'_>> {
        match self.medium {
            Medium::Socket(socket) if !self.is_gone => Some(socket.as_fd()),
            _ => None,
        }
    }

    /// Reads the flags that have arrived, without blocking.
    pub(super) fn listen(&mut self, job: &Job) {
        match self.medium {
            Medium::Socket(socket) => {
                let (flags, is_gone) = socket.receive_flags();
                self.heard |= flags;
                self.is_gone |= is_gone;
            }
            Medium::Network { here, .. } => self.heard = here.read(job),
        }
    }

    pub(super) fn has_said(&self, flags: u64) -> bool {
        self.heard & flags != 0
    }

    pub(super) fn ending_status(&self) -> Option<i32> {
        self.has_said(ENDING).then_some(self.heard as i32)
    }

    pub(super) fn tell(&mut self, job: &Job, flags: u64) {
        if self.told & flags != flags {
            self.told |= flags;
            match self.medium {
                Medium::Socket(socket) => socket.send_flags(flags),
                Medium::Network { there, .. } => there.post(job, flags, self.pe),
            }
        }
    }
}

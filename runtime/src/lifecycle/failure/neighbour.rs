//! The tree along which PEs watch each other: a node's PEs hang from its hub, and hubs form a binary tree.

use std::os::fd::BorrowedFd;

use super::flags::{self, Flags};
use crate::bootstrap::Link;
use crate::job::Job;

/// The job ends with the status in the low half of the word: flush.
pub(super) const ENDING: u64 = 1 << 32;
/// To a parent: the whole subtree has flushed.
pub(super) const FLUSHED: u64 = 1 << 33;
/// To a child: every PE has flushed.
pub(super) const ALL_FLUSHED: u64 = 1 << 34;
/// The sender has finalized, so its exit is no loss.
pub(super) const FAREWELL: u64 = 1 << 35;

/// An adjacent PE. News is a set of bits that only grows, so neither order nor repetition matters.
pub(super) struct Neighbour {
    pub(super) pe: usize,
    pub(super) kin: Kin,
    /// The process has ended, or has closed its socket.
    pub(super) is_gone: bool,
    route: Route,
    heard: u64,
    told: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kin {
    Parent,
    Child,
}

enum Route {
    Socket(&'static Link),
    Network { here: Flags, there: Flags },
}

impl Neighbour {
    pub(super) fn all(job: &'static Job) -> Vec<Self> {
        let new = |pe, kin, route| Self { pe, kin, is_gone: false, route, heard: 0, told: 0 };
        let (hubs, node) = (job.exchange.hubs(), job.layout().node_of(job.pe));
        let is_hub: bool = hubs[node] as usize == job.pe;
        let local_kin: Kin = if is_hub { Kin::Child } else { Kin::Parent };
        let mut neighbours: Vec<Self> =
            job.exchange.links().iter().map(|link| new(link.pe, local_kin, Route::Socket(link))).collect();
        if is_hub {
            neighbours.extend(flags::parent(node).map(|(parent, which)| {
                let route = Route::Network { here: Flags::ParentNode, there: Flags::ChildNode(which) };
                new(hubs[parent] as usize, Kin::Parent, route)
            }));
            neighbours.extend(flags::children(node, hubs.len()).enumerate().map(|(which, child)| {
                let route = Route::Network { here: Flags::ChildNode(which), there: Flags::ParentNode };
                new(hubs[child] as usize, Kin::Child, route)
            }));
        }
        neighbours
    }

    pub(super) fn is_remote(&self) -> bool {
        matches!(self.route, Route::Network { .. })
    }

    /// The socket on which more news can come.
    pub(super) fn socket(&self) -> Option<BorrowedFd<'_>> {
        match self.route {
            Route::Socket(link) if !self.is_gone => Some(link.socket()),
            _ => None,
        }
    }

    /// Takes in whatever has arrived.
    pub(super) fn listen(&mut self, job: &Job) {
        match self.route {
            Route::Socket(link) => {
                let (news, is_gone) = link.take_news();
                self.heard |= news;
                self.is_gone |= is_gone;
            }
            Route::Network { here, .. } => self.heard = here.read(job),
        }
    }

    pub(super) fn has_said(&self, news: u64) -> bool {
        self.heard & news != 0
    }

    pub(super) fn ending_status(&self) -> Option<i32> {
        self.has_said(ENDING).then_some(self.heard as i32)
    }

    pub(super) fn tell(&mut self, job: &Job, news: u64) {
        if self.told & news != news {
            self.told |= news;
            match self.route {
                Route::Socket(link) => link.send_news(news),
                Route::Network { there, .. } => there.post(job, news, self.pe),
            }
        }
    }
}

//! The algorithms. Members that share memory form a [`Node`]; the first of each is its leader, and the
//! leaders form a [`Net`].
//!
//! Both count *steps*. Nobody finishes a step before all participants have begun it, so two banks of flags
//! and buffers, used in turn, are enough for calls back to back. Flags only grow, and every message is
//! awaited by its receiver, so no collective needs a quiet or leaves anything in flight.
//!
//! The `unsafe` functions here share one contract: the arguments meet the standard's rules for the
//! collective, and every participant makes the same call.

mod alltoall;
mod broadcast;
mod collect;
mod compare;
mod grouping;
mod net;
mod node;
mod reduce;
mod scan;

use std::cell::Cell;
use std::sync::Arc;

use super::link::Messenger;
use super::pool::Pool;
use super::scratch::TEAM_STATE_BYTES;
use crate::context::Members;
pub(crate) use alltoall::Strides;
pub use broadcast::RootDest;
pub(crate) use collect::Placement;
pub(crate) use compare::{Dissenter, Words};
pub(crate) use grouping::Grouping;
pub(crate) use net::MAX_PES;
use net::{NET_BYTES, Net};
use node::{NODE_BYTES, Node};
pub use scan::Scan;

const _: () = assert!(NODE_BYTES + 2 * NET_BYTES == TEAM_STATE_BYTES);

/// The two buffers of a collective.
#[derive(Clone, Copy)]
pub(crate) struct Buffers {
    pub dest: *mut u8,
    pub source: *const u8,
}

impl Buffers {
    pub fn in_place(buffer: *mut u8) -> Self {
        Self { dest: buffer, source: buffer }
    }

    fn skip(self, bytes: usize) -> Self {
        Self { dest: self.dest.wrapping_add(bytes), source: self.source.wrapping_add(bytes) }
    }
}

/// One way to reach all members: through the nodes' leaders, or with each member a node of its own.
struct Hierarchy {
    grouping: Arc<Grouping>,
    node: Node,
    net: Net,
}

/// One member's state for a sequence of collectives on a team.
pub(crate) struct TeamState {
    me: usize,
    size: usize,
    nested: Hierarchy,
    flat: Hierarchy,
    /// Counts collectives from the epoch, to expose members that are in different ones.
    calls: Cell<u64>,
}

impl TeamState {
    /// `memory` is [`TEAM_STATE_BYTES`] of symmetric scratch in which no member's flag exceeds `epoch`.
    /// The lane keeps a bulk area until it retires only if that is below `first_lent_area`.
    pub fn new(
        link: &impl Messenger,
        members: &Members,
        me: usize,
        grouping: &Arc<Grouping>,
        memory: *mut u8,
        epoch: u64,
        first_lent_area: usize,
    ) -> Self {
        let route = |grouping: Arc<Grouping>, net_offset: usize| Hierarchy {
            node: Node::new(
                link,
                grouping.mates(me).map(|mate| members.world_pe(mate)),
                grouping.rank(me),
                memory,
                epoch,
            ),
            net: Net::new(
                grouping.leaders(members),
                grouping.group_of(me),
                memory.wrapping_add(net_offset),
                epoch,
                first_lent_area,
            ),
            grouping,
        };
        Self {
            me,
            size: members.len(),
            nested: route(grouping.clone(), NODE_BYTES),
            flat: route(Arc::new(Grouping::Apart), NODE_BYTES + NET_BYTES),
            calls: Cell::new(epoch),
        }
    }

    /// Counts one more collective; the count is equal on members that have made the same calls.
    #[inline]
    pub fn count_call(&self) {
        self.calls.set(self.calls.get() + 1);
    }

    pub fn calls(&self) -> u64 {
        self.calls.get()
    }

    /// Gives back the bulk scratch, and returns the epoch for the memory's next user.
    pub fn retire(&self, bulk_pool: &Pool) -> u64 {
        let retire = |route: &Hierarchy| route.node.steps().max(route.net.retire(bulk_pool));
        retire(&self.nested).max(retire(&self.flat)).max(self.calls())
    }

    /// The route for data that travels only through scratch.
    #[inline]
    fn route(&self, link: &impl Messenger) -> &Hierarchy {
        if self.size < link.table().nested_below { &self.nested } else { &self.flat }
    }

    /// The route for data that node mates load and store in the user's buffers.
    #[inline]
    fn direct_route(&self, link: &impl Messenger, buffers: Buffers) -> &Hierarchy {
        if link.is_shared(buffers.dest) && link.is_shared(buffers.source) {
            self.route(link)
        } else {
            &self.flat
        }
    }

    #[inline]
    pub async fn sync(&self, link: &impl Messenger) {
        let Hierarchy { node, net, .. } = self.route(link);
        if net.len() == 1 {
            node.sync(link).await;
        } else {
            node.through_leader(link, async |_| net.sync(link).await).await;
        }
    }
}

/// Consecutive pieces of at most `piece` bytes, as offset and length.
#[inline]
fn pieces(bytes: usize, piece: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next: usize = 0;
    std::iter::from_fn(move || {
        let (offset, length) = (next, piece.min(bytes - next));
        next += length;
        (length > 0).then_some((offset, length))
    })
}

/// A copy that does nothing in place.
#[inline]
unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    if dest.cast_const() != source {
        // SAFETY: the caller's promise.
        unsafe { crate::memory::copy(dest, source, bytes) }
    }
}

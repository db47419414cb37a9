//! What a member keeps between the collectives of one team, and the barrier. Other files add the other algorithms.

use std::cell::Cell;
use std::sync::Arc;

use super::buffers::UserBuffers;
use super::grouping::Grouping;
use super::net::{NET_BYTES, NetGroup};
use super::node::{NODE_BYTES, NodeGroup};
use crate::collective::messenger::Messenger;
use crate::collective::pool::ScratchPool;
use crate::collective::scratch::TEAM_STATE_BYTES;
use crate::context::Members;

const _: () = assert!(NODE_BYTES + 2 * NET_BYTES == TEAM_STATE_BYTES);

/// A division of a team into nodes and their leaders. The nested hierarchy follows the real nodes. In the flat one,
/// each member is a node of its own.
pub(super) struct Hierarchy {
    pub(super) grouping: Arc<Grouping>,
    pub(super) node: NodeGroup,
    pub(super) net: NetGroup,
}

/// One member's state for a sequence of collectives on a team.
pub(crate) struct TeamState {
    pub(super) me: usize,
    pub(super) size: usize,
    nested: Hierarchy,
    pub(super) flat: Hierarchy,
    /// The number of collectives so far, counted from the epoch. It exposes members that are in different collectives.
    calls: Cell<u64>,
}

impl TeamState {
    /// `memory` is [`TEAM_STATE_BYTES`] of symmetric scratch in which no member's flag exceeds `epoch`. A bulk area
    /// below `first_lent_area` is kept until [`Self::retire`]; any other is returned after each use.
    pub fn new(
        messenger: &impl Messenger,
        members: &Members,
        me: usize,
        grouping: &Arc<Grouping>,
        memory: *mut u8,
        epoch: u64,
        first_lent_area: usize,
    ) -> Self {
        let hierarchy = |grouping: Arc<Grouping>, net_offset: usize| Hierarchy {
            node: NodeGroup::new(
                messenger,
                grouping.local_pes(me).map(|local_pe| members.world_pe(local_pe)),
                grouping.rank(me),
                memory,
                epoch,
            ),
            net: NetGroup::new(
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
            nested: hierarchy(grouping.clone(), NODE_BYTES),
            flat: hierarchy(Arc::new(Grouping::Apart), NODE_BYTES + NET_BYTES),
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
    pub fn retire(&self, bulk_pool: &ScratchPool) -> u64 {
        let retire = |hierarchy: &Hierarchy| hierarchy.node.steps().max(hierarchy.net.retire(bulk_pool));
        retire(&self.nested).max(retire(&self.flat)).max(self.calls())
    }

    /// The hierarchy for data that travels only through scratch.
    #[inline]
    pub(super) fn hierarchy(&self, messenger: &impl Messenger) -> &Hierarchy {
        if self.size < messenger.table().nested_below { &self.nested } else { &self.flat }
    }

    /// The hierarchy for data that node-local PEs load and store directly in the user's buffers. It is the flat one
    /// unless they map both buffers.
    #[inline]
    pub(super) fn hierarchy_for(&self, messenger: &impl Messenger, buffers: UserBuffers) -> &Hierarchy {
        if messenger.is_shared(buffers.dest) && messenger.is_shared(buffers.source) {
            self.hierarchy(messenger)
        } else {
            &self.flat
        }
    }

    #[inline]
    pub async fn sync(&self, messenger: &impl Messenger) {
        let Hierarchy { node, net, .. } = self.hierarchy(messenger);
        if net.len() == 1 {
            node.sync(messenger).await;
        } else {
            node.through_leader(messenger, async |_| net.sync(messenger).await).await;
        }
    }
}

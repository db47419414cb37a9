//! Broadcasts. Between nodes the data goes straight into `dest`, which the standard requires to be ready on entry.

use super::buffers::{UserBuffers, copy, pieces};
use super::net::NetGroup;
use super::node::PAYLOAD_BYTES;
use super::state::{Hierarchy, TeamState};
use crate::collective::messenger::Messenger;

/// The size of a pipelined piece: long enough to hide a message's cost, and short enough to keep every level of the
/// tree busy.
const PIPELINE_BYTES: usize = 256 << 10;

/// What a broadcast does with the root's own `dest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootDest {
    /// Fills it too, as the team routines do.
    Written,
    /// Leaves it alone, as the active-set routines do.
    Untouched,
}

impl TeamState {
    #[inline]
    pub async unsafe fn broadcast(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        root: usize,
        root_dest: RootDest,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if bytes < messenger.table().slot_broadcast_below {
                self.hierarchy(messenger).broadcast_in_slots(messenger, buffers, bytes, root, self.me).await;
                if self.me == root && root_dest == RootDest::Written {
                    copy(buffers.dest, buffers.source, bytes);
                }
            } else {
                self.hierarchy_for(messenger, buffers)
                    .broadcast_shares(messenger, buffers, bytes, root, root_dest)
                    .await;
            }
        }
    }
}

impl Hierarchy {
    /// On each node, one member passes the data to the others in its slot. The root's `dest` is not written.
    #[inline]
    async unsafe fn broadcast_in_slots(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        root: usize,
        me: usize,
    ) {
        let Self { grouping, node, net } = self;
        let root_node = grouping.group_of(root);
        let holder = if root_node == net.rank { grouping.rank(root) } else { 0 };
        for (offset, bytes) in pieces(bytes, PAYLOAD_BYTES) {
            let UserBuffers { dest, source } = buffers.skip(offset);
            let data = if me == root { source } else { dest };
            // SAFETY: a piece fits a payload, which is read only after the step.
            unsafe {
                if node.is_leader() && holder == 0 {
                    net.broadcast(messenger, UserBuffers { dest, source: data }, bytes, root_node).await;
                }
                if node.rank == holder && node.len() > 1 {
                    copy(node.next_payload(), data, bytes);
                }
                let step = node.sync(messenger).await;
                if node.rank != holder {
                    copy(dest, node.payload(step, holder), bytes);
                    if node.is_leader() {
                        net.broadcast(messenger, UserBuffers::in_place(dest), bytes, root_node).await;
                    }
                }
            }
        }
    }

    /// On each node, every member copies its share from the buffer that holds the data.
    async unsafe fn broadcast_shares(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        root: usize,
        root_dest: RootDest,
    ) {
        let Self { grouping, node, net } = self;
        let root_node = grouping.group_of(root);
        // SAFETY: node-local PEs read a buffer only after the step that follows its filling, and before the last step.
        unsafe {
            if root_node != net.rank {
                let receive = async |_| net.broadcast(messenger, buffers, bytes, root_node).await;
                node.through_leader(messenger, receive).await;
                return node.spread_from_leader(messenger, buffers.dest, bytes).await;
            }
            let holder = grouping.rank(root);
            node.sync(messenger).await;
            let source: *const u8 = node.object(messenger, buffers.source, holder);
            if node.is_leader() {
                net.broadcast(messenger, UserBuffers { source, ..buffers }, bytes, root_node).await;
            }
            node.spread(
                messenger,
                buffers.dest,
                source,
                bytes,
                (root_dest == RootDest::Untouched).then_some(holder),
            )
            .await;
        }
    }
}

impl NetGroup {
    /// Fills `dest` on every rank but `root`.
    #[inline]
    async unsafe fn broadcast(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        root: usize,
    ) {
        if self.len() == 1 {
            return;
        }
        // A position is a rank counted from the root.
        let position = self.before(root);
        let buffers = if position == 0 { buffers } else { UserBuffers::in_place(buffers.dest) };
        // SAFETY: the caller's promise.
        unsafe {
            if bytes < messenger.table().tree_below || self.len() == 2 {
                // A binomial tree, which takes the fewest rounds.
                let parent = position.checked_ilog2().map(|round| position - (1 << round));
                let children = self
                    .rounds()
                    .filter(|&(_, distance)| distance > position)
                    .map(|(_, distance)| position + distance);
                return self.relay(messenger, buffers, bytes, root, parent, children).await;
            }
            // A binary tree, in which no rank sends the data more than twice.
            for (offset, bytes) in pieces(bytes, PIPELINE_BYTES) {
                let parent = position.checked_sub(1).map(|position| position / 2);
                self.relay(
                    messenger,
                    buffers.skip(offset),
                    bytes,
                    root,
                    parent,
                    2 * position + 1..2 * position + 3,
                )
                .await;
            }
        }
    }

    async unsafe fn relay(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        root: usize,
        parent: Option<usize>,
        children: impl Iterator<Item = usize>,
    ) {
        let flag = self.begin_broadcast(messenger).await;
        let rank = |position: usize| (position + root) % self.len();
        if let Some(parent) = parent {
            self.receive(messenger, flag, rank(parent)).await;
        }
        for child in children.filter(|&child| child < self.len()) {
            // SAFETY: the caller's promise.
            unsafe { self.send(messenger, buffers.dest, buffers.source, bytes, flag, rank(child)).await };
        }
    }
}

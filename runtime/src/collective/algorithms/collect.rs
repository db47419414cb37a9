//! Concatenation of every member's block on every member.

use super::buffers::{UserBuffers, copy};
use super::net::{NetGroup, StepFlags};
use super::state::{Hierarchy, TeamState};
use crate::collective::messenger::Messenger;

/// Where a member's block lies in the result.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub offset: usize,
    pub bytes: usize,
    pub total: usize,
    /// Whether every block has this length, so that others' offsets need not be asked for.
    pub uniform: bool,
}

impl TeamState {
    pub async unsafe fn collect(&self, messenger: &impl Messenger, buffers: UserBuffers, block: Placement) {
        let direct = self.hierarchy_for(messenger, UserBuffers::in_place(buffers.dest));
        let hierarchy = if direct.grouping.is_consecutive() { direct } else { &self.flat };
        let (Hierarchy { node, net, .. }, UserBuffers { dest, source }) = (hierarchy, buffers);
        // SAFETY: blocks are disjoint, and `dest` is ready on every member.
        unsafe {
            let give =
                |rank: usize| copy(node.object(messenger, dest, rank).add(block.offset), source, block.bytes);
            if net.len() == 1 {
                node.others().chain([node.rank]).for_each(give);
                node.sync(messenger).await;
            } else {
                give(0);
                node.through_leader(messenger, async |_| {
                    hierarchy.collect_between_nodes(messenger, dest, block).await
                })
                .await;
                node.spread_from_leader(messenger, dest, block.total).await;
            }
        }
    }
}

impl Hierarchy {
    /// Bruck's all-gather, in place. A leader holds the blocks of a run of nodes that starts at its own and continues
    /// round the ring, and each round doubles that run. A run that wraps round travels as two messages.
    async unsafe fn collect_between_nodes(
        &self,
        messenger: &impl Messenger,
        dest: *mut u8,
        block: Placement,
    ) {
        let net = &self.net;
        let step = net.begin();
        for (round, distance) in net.rounds() {
            let run = distance.min(net.len() - distance);
            let end = if block.uniform {
                self.grouping.leader(net.after(run)) * block.bytes
            } else {
                net.offset_after(messenger, run, block.offset, step, round).await.min(block.total)
            };
            let (to, from) = (net.before(distance), net.after(distance));
            let before_wrap =
                if net.rank + run < net.len() { end } else { block.total }.saturating_sub(block.offset);
            // SAFETY: the run lies in `dest`, and what arrives meanwhile lies outside it.
            unsafe {
                let start = dest.add(block.offset);
                net.send(messenger, start, start, before_wrap, step.flag(round, 0), to).await;
                if net.rank + run > net.len() {
                    net.send(messenger, dest, dest, end, step.flag(round, 1), to).await;
                }
            }
            net.receive(messenger, step.flag(round, 0), from).await;
            if from + run > net.len() {
                net.receive(messenger, step.flag(round, 1), from).await;
            }
        }
    }
}

impl NetGroup {
    /// Exchanges offsets, and returns that of the rank `distance` after this one.
    async fn offset_after(
        &self,
        messenger: &impl Messenger,
        distance: usize,
        offset: usize,
        step: StepFlags,
        round: usize,
    ) -> usize {
        let staged = self.inbox().bank(step).cast::<usize>().wrapping_add(round);
        // SAFETY: the inbox has an aligned word for each round, which is read after its flag.
        unsafe {
            let mine = (&raw const offset).cast();
            self.send(
                messenger,
                staged.cast(),
                mine,
                size_of::<usize>(),
                step.flag(round, 2),
                self.before(distance),
            )
            .await;
            self.receive(messenger, step.flag(round, 2), self.after(distance)).await;
            crate::memory::load(staged.cast())
        }
    }
}

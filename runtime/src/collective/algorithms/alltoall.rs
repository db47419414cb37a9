//! All-to-all. Each member puts every block straight into its `dest`, so each byte moves once, except that
//! tiny blocks among many members are bundled to save messages.

use std::ops::Range;

use super::buffers::{UserBuffers, copy};
use super::net::{NetGroup, Staging};
use super::state::{Hierarchy, TeamState};
use crate::collective::messenger::Messenger;
use crate::context::Strided;

/// The layout of a strided all-to-all, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Strides {
    pub element: usize,
    pub dest: usize,
    pub source: usize,
    /// Elements for each pair of members.
    pub count: usize,
}

impl TeamState {
    #[inline]
    pub async unsafe fn alltoall(&self, messenger: &impl Messenger, buffers: UserBuffers, bytes: usize) {
        let Hierarchy { node, net, .. } = self.hierarchy_for(messenger, UserBuffers::in_place(buffers.dest));
        // SAFETY: both buffers hold a block for each member, and `dest` is ready on all of them.
        unsafe {
            if net.len() > 1 {
                return self.flat.net.alltoall(messenger, buffers, bytes).await;
            }
            let dest = buffers.dest.add(self.me * bytes);
            let give = |rank: usize| {
                copy(node.object(messenger, dest, rank), buffers.source.add(rank * bytes), bytes)
            };
            node.others().for_each(give);
            node.sync_while(messenger, || give(node.rank)).await;
        }
    }

    pub async unsafe fn alltoall_strided(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        strides: Strides,
    ) {
        let Strides { element, count, .. } = strides;
        let (net, step) = (&self.flat.net, self.flat.net.begin());
        let shape =
            Strided { dest_stride: strides.dest, source_stride: strides.source, block: element, count };
        // SAFETY: as in `alltoall`.
        unsafe {
            let dest = buffers.dest.add(self.me * count * strides.dest);
            for member in (1..=self.size).map(|distance| net.after(distance)) {
                messenger.put_strided(
                    dest,
                    buffers.source.add(member * count * strides.source),
                    shape,
                    net.pe(member),
                );
                if member != self.me {
                    net.start_counted(messenger, dest, buffers.source, 0, step, member);
                }
            }
        }
        net.receive_from_all(messenger, step).await;
    }
}

impl NetGroup {
    async unsafe fn alltoall(&self, messenger: &impl Messenger, buffers: UserBuffers, bytes: usize) {
        let rounds = self.rounds().len();
        // SAFETY: the caller's promise.
        unsafe {
            // Bruck's rounds cannot overlap, so bundling pays only if it at least halves the number of messages.
            if bytes < messenger.table().bruck_below && 2 * rounds < self.len() {
                let wanted = (self.len() / 2 * bytes).saturating_mul(rounds + 1);
                let (staging, _borrowed) = self.staging(messenger, wanted).await;
                if wanted <= staging.bytes {
                    return self.bundle(messenger, buffers, bytes, staging, 0..self.len()).await;
                }
            }
            let (step, dest) = (self.begin(), buffers.dest.add(self.rank * bytes));
            for rank in (1..self.len()).map(|distance| self.after(distance)) {
                self.start_counted(messenger, dest, buffers.source.add(rank * bytes), bytes, step, rank);
            }
            copy(dest, buffers.source.add(self.rank * bytes), bytes);
            messenger.finish_sends().await;
            self.receive_from_all(messenger, step).await;
        }
    }

    /// Bruck's all-to-all. A block makes one hop for each set bit of the distance to its destination. Between hops, a
    /// block that travels `distance` in all is kept in `dest`, at the position that finally holds the block from
    /// `distance` ranks before. One call moves the blocks of `distances`.
    pub(super) async unsafe fn bundle(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        staging: Staging,
        distances: Range<usize>,
    ) {
        let (step, most_hopping) = (self.begin(), distances.len().min(self.len() / 2));
        let bundle = |round: usize| staging.bank(step).wrapping_add(round * most_hopping * bytes);
        let position = |distance: usize| buffers.dest.wrapping_add(self.before(distance) * bytes);
        let outgoing = bundle(self.rounds().len());
        // SAFETY: at most half of the blocks hop in a round, and the bank has room for one bundle more than rounds.
        unsafe {
            for distance in distances.clone() {
                copy(position(distance), buffers.source.add(self.after(distance) * bytes), bytes);
            }
            for (round, hop) in self.rounds() {
                let hopping =
                    distances.clone().filter(|distance| distance & hop != 0).map(position).enumerate();
                let mut packed = 0;
                for (index, block) in hopping.clone() {
                    copy(outgoing.add(index * bytes), block, bytes);
                    packed += bytes;
                }
                self.send(messenger, bundle(round), outgoing, packed, step.flag(round, 0), self.after(hop))
                    .await;
                self.receive(messenger, step.flag(round, 0), self.before(hop)).await;
                hopping.for_each(|(index, block)| copy(block, bundle(round).add(index * bytes), bytes));
            }
        }
    }
}

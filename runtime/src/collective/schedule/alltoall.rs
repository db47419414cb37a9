//! All-to-all. Each member puts every block straight into its `dest`, so each byte moves once, except that
//! tiny blocks among many members are bundled to save messages.

use super::net::{Net, Staging, Step};
use super::{Buffers, Hierarchy, Messenger, TeamState, copy};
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
    pub async unsafe fn alltoall(&self, link: &impl Messenger, buffers: Buffers, bytes: usize) {
        let Hierarchy { node, net, .. } = self.direct_route(link, Buffers::in_place(buffers.dest));
        // SAFETY: both buffers hold a block for each member, and `dest` is ready on all of them.
        unsafe {
            if net.len() > 1 {
                return self.flat.net.alltoall(link, buffers, bytes).await;
            }
            let dest: *mut u8 = buffers.dest.add(self.me * bytes);
            let give =
                |rank: usize| copy(node.object(link, dest, rank), buffers.source.add(rank * bytes), bytes);
            node.others().for_each(give);
            node.sync_while(link, || give(node.rank)).await;
        }
    }

    pub async unsafe fn alltoall_strided(&self, link: &impl Messenger, buffers: Buffers, strides: Strides) {
        let Strides { element, count, .. } = strides;
        let (net, step): (&Net, Step) = (&self.flat.net, self.flat.net.begin());
        let shape =
            Strided { dest_stride: strides.dest, source_stride: strides.source, block: element, count };
        // SAFETY: as in `alltoall`.
        unsafe {
            let dest: *mut u8 = buffers.dest.add(self.me * count * strides.dest);
            for member in (1..=self.size).map(|distance| net.after(distance)) {
                link.put_strided(
                    dest,
                    buffers.source.add(member * count * strides.source),
                    shape,
                    net.pe(member),
                );
                if member != self.me {
                    net.start_counted(link, dest, buffers.source, 0, step, member);
                }
            }
        }
        net.receive_from_all(link, step).await;
    }
}

impl Net {
    async unsafe fn alltoall(&self, link: &impl Messenger, buffers: Buffers, bytes: usize) {
        let rounds: usize = self.rounds().len();
        // SAFETY: the caller's promise.
        unsafe {
            // Bundling has to halve the messages to pay for its rounds, which cannot overlap.
            if bytes < link.table().bruck_below && 2 * rounds < self.len() {
                let wanted: usize = (self.len() / 2 * bytes).saturating_mul(rounds + 1);
                let (staging, _loan) = self.staging(link, wanted).await;
                if wanted <= staging.bytes {
                    return self.bundle(link, buffers, bytes, staging).await;
                }
            }
            let (step, dest) = (self.begin(), buffers.dest.add(self.rank * bytes));
            for rank in (1..self.len()).map(|distance| self.after(distance)) {
                self.start_counted(link, dest, buffers.source.add(rank * bytes), bytes, step, rank);
            }
            copy(dest, buffers.source.add(self.rank * bytes), bytes);
            link.finish_sends().await;
            self.receive_from_all(link, step).await;
        }
    }

    /// Bruck's all-to-all: a block makes one hop for each bit of its journey's length. Wherever it is, it waits
    /// in the place in `dest` of the block that ends a journey of that length there.
    async unsafe fn bundle(&self, link: &impl Messenger, buffers: Buffers, bytes: usize, staging: Staging) {
        let step: Step = self.begin();
        let bundle = |round: usize| staging.bank(step).wrapping_add(round * (self.len() / 2) * bytes);
        let place = |journey: usize| buffers.dest.wrapping_add(self.before(journey) * bytes);
        let outgoing: *mut u8 = bundle(self.rounds().len());
        // SAFETY: at most half of the blocks hop in a round, and the bank has room for one bundle more than rounds.
        unsafe {
            for journey in 0..self.len() {
                copy(place(journey), buffers.source.add(self.after(journey) * bytes), bytes);
            }
            for (round, hop) in self.rounds() {
                let hopping = (hop..self.len()).filter(|journey| journey & hop != 0).map(place).enumerate();
                let mut packed: usize = 0;
                for (index, block) in hopping.clone() {
                    copy(outgoing.add(index * bytes), block, bytes);
                    packed += bytes;
                }
                self.send(link, bundle(round), outgoing, packed, step.flag(round, 0), self.after(hop)).await;
                self.receive(link, step.flag(round, 0), self.before(hop)).await;
                hopping.for_each(|(index, block)| copy(block, bundle(round).add(index * bytes), bytes));
            }
        }
    }
}

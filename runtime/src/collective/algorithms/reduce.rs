//! Reductions. Each element of the result is either computed once and copied, or computed everywhere from
//! the same operands in the same order, so all members get the same bits.

use super::buffers::{UserBuffers, copy, pieces};
use super::net::{BorrowedArea, INBOX_BYTES, NetGroup, Staging, StepFlags};
use super::node::{NodeGroup, PAYLOAD_BYTES};
use super::state::{Hierarchy, TeamState};
use crate::base::log;
use crate::collective::Reduction;
use crate::collective::messenger::Messenger;
use crate::collective::pool::Bid;
use crate::collective::scratch::BULK_AREAS;

impl TeamState {
    #[inline]
    pub async unsafe fn reduce(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
    ) {
        let halving = bytes >= messenger.table().doubling_below;
        // SAFETY: the caller's promise.
        unsafe {
            if bytes < messenger.table().slot_reduce_below {
                let hierarchy @ Hierarchy { node, net, .. } = self.hierarchy(messenger);
                let is_one_exchange =
                    bytes <= PAYLOAD_BYTES && net.len() == 1 && node.len() > 1 && node.exchanges(messenger);
                if !is_one_exchange || messenger.is_oversubscribed(node.len()) {
                    return hierarchy.reduce_in_slots(messenger, buffers, bytes, reduction, halving).await;
                }
                // This is `reduce_in_slots` for a single exchange, without its nested futures. They are slow enough
                // that another PE would take back the prefetched slot, which costs a cache miss.
                copy(node.next_payload(), buffers.source, bytes);
                let step = match node.try_exchange(messenger, || ()) {
                    Ok(step) => step,
                    Err(step) => node.finish_exchange(messenger, step).await,
                };
                node.fold_slots(step, buffers, bytes, reduction);
            } else {
                self.hierarchy_for(messenger, buffers)
                    .reduce_shares(messenger, buffers, bytes, reduction, halving)
                    .await;
            }
        }
    }

    /// Reduces in place in memory that need not be symmetric.
    #[inline]
    pub async unsafe fn reduce_private(
        &self,
        messenger: &impl Messenger,
        buffer: *mut u8,
        bytes: usize,
        reduction: &Reduction,
    ) {
        // SAFETY: slots and recursive doubling move data only through scratch.
        unsafe {
            self.hierarchy(messenger)
                .reduce_in_slots(messenger, UserBuffers::in_place(buffer), bytes, reduction, false)
                .await
        }
    }

    /// Reduces a value that is made of the reduction's elements.
    #[inline]
    pub async unsafe fn reduce_value<T: Copy>(
        &self,
        messenger: &impl Messenger,
        mut value: T,
        reduction: &Reduction,
    ) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.reduce_private(messenger, (&raw mut value).cast(), size_of::<T>(), reduction).await };
        value
    }
}

impl Hierarchy {
    /// Node-local PEs pass their vectors in their slots.
    #[inline]
    async unsafe fn reduce_in_slots(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        halving: bool,
    ) {
        let Self { node, net, .. } = self;
        let piece = if bytes <= PAYLOAD_BYTES { bytes } else { reduction.round_down(PAYLOAD_BYTES) };
        // SAFETY: a piece fits a payload, which is read only after its owner's flag.
        unsafe {
            for (offset, bytes) in pieces(bytes, piece) {
                let UserBuffers { dest, source } = buffers.skip(offset);
                if node.len() == 1 {
                    net.reduce(messenger, UserBuffers { dest, source }, bytes, reduction, halving).await;
                    continue;
                }
                copy(node.next_payload(), source, bytes);
                if net.len() == 1 && node.exchanges(messenger) {
                    node.fold_slots(
                        node.exchange(messenger, || ()).await,
                        UserBuffers { dest, source },
                        bytes,
                        reduction,
                    );
                    continue;
                }
                let lead = async |step: u64| {
                    node.fold_slots(step, UserBuffers { dest, source }, bytes, reduction);
                    net.reduce(messenger, UserBuffers::in_place(dest), bytes, reduction, halving).await;
                    copy(node.payload(step, 0), dest, bytes);
                };
                let step = node.through_leader(messenger, lead).await;
                if !node.is_leader() {
                    copy(dest, node.payload(step, 0), bytes);
                }
            }
        }
    }

    /// Each node-local PE reduces its share straight from the others' sources.
    async unsafe fn reduce_shares(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        halving: bool,
    ) {
        let Self { node, net, .. } = self;
        // SAFETY: node-local PEs use each other's buffers only between the first step and the last.
        unsafe {
            if node.len() == 1 {
                return net.reduce(messenger, buffers, bytes, reduction, halving).await;
            }
            node.sync(messenger).await;
            if net.len() == 1 {
                node.reduce_share(messenger, buffers, bytes, reduction, node.others());
                node.sync(messenger).await;
            } else {
                node.reduce_share(messenger, buffers, bytes, reduction, 0..1);
                let partial = UserBuffers::in_place(buffers.dest);
                node.through_leader(messenger, async |_| {
                    net.reduce(messenger, partial, bytes, reduction, halving).await
                })
                .await;
                node.spread_from_leader(messenger, buffers.dest, bytes).await;
            }
        }
    }
}

impl NodeGroup {
    #[inline(always)]
    unsafe fn fold_slots(&self, step: u64, buffers: UserBuffers, bytes: usize, reduction: &Reduction) {
        let UserBuffers { dest, source } = buffers;
        // Read this member's vector from `source` if that is still intact, because another PE's read may have taken the
        // slot's cache line away.
        let is_source_kept = self.rank < 2 || dest.cast_const() != source;
        let vector =
            |rank: usize| if rank == self.rank && is_source_kept { source } else { self.payload(step, rank) };
        let mut sum = vector(0);
        for rank in 1..self.len() {
            // SAFETY: the caller has seen every flag of the step.
            unsafe { reduction.apply(dest, sum, vector(rank), bytes) };
            sum = dest;
        }
    }

    /// Leaves this member's share of the node's result in its own `dest` and in those of `receivers`.
    unsafe fn reduce_share(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        receivers: impl Iterator<Item = usize> + Clone,
    ) {
        for (offset, bytes) in self.share(bytes, reduction.element_bytes) {
            let UserBuffers { dest, source } = buffers.skip(offset);
            // SAFETY: no other member touches this share, and each source is read before a dest overwrites it.
            unsafe {
                let mut sum = source;
                for rank in self.others() {
                    reduction.apply(dest, sum, self.object(messenger, source, rank), bytes);
                    sum = dest;
                }
                for rank in receivers.clone() {
                    copy(self.object(messenger, dest, rank), dest, bytes);
                }
            }
        }
    }
}

/// The ranks below the largest power of two form a hypercube, which does the rounds. Each *extra rank* above that sends
/// its vector to a rank of the cube, and gets the result back from it.
struct Cube {
    rounds: usize,
    size: usize,
    /// For an extra rank, its rank in the cube. For a rank of the cube, its extra rank, if it has one.
    paired: Option<usize>,
    has_extra_ranks: bool,
}

impl NetGroup {
    #[inline]
    fn cube(&self) -> Cube {
        let rounds = self.len().ilog2() as usize;
        let size = 1 << rounds;
        let paired = Some(self.rank ^ size).filter(|&paired| paired < self.len());
        Cube { rounds, size, paired, has_extra_ranks: size < self.len() }
    }

    #[inline]
    async unsafe fn reduce(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        halving: bool,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.len() == 1 {
                return copy(buffers.dest, buffers.source, bytes);
            }
            let Cube { rounds, has_extra_ranks, .. } = self.cube();
            // The halves that arrive add up to one vector, plus one element of rounding for each round.
            let (vectors, slack) = if halving { (1, rounds * reduction.element_bytes) } else { (rounds, 0) };
            let vectors = vectors + usize::from(has_extra_ranks);
            let (staging, _borrowed) = self.staging(messenger, bytes.saturating_mul(vectors) + slack).await;
            for (offset, bytes) in pieces(bytes, reduction.round_down((staging.bytes - slack) / vectors)) {
                if halving {
                    self.halve(messenger, buffers.skip(offset), bytes, reduction, staging).await;
                } else {
                    self.double(messenger, buffers.skip(offset), bytes, reduction, staging).await;
                }
            }
        }
    }

    /// Finds room to receive `wanted` bytes: the inbox if they fit, and otherwise a bulk area. If some participant has
    /// no area free, this returns the inbox anyway, and the caller must work in smaller pieces. Keep the borrowed area
    /// for as long as the staging is in use.
    #[inline]
    pub(super) async fn staging<'a>(
        &self,
        messenger: &'a impl Messenger,
        wanted: usize,
    ) -> (Staging, Option<BorrowedArea<'a>>) {
        if wanted <= INBOX_BYTES {
            return (self.inbox(), None);
        }
        if let Some(area) = self.bulk.get() {
            return (Staging::bulk(messenger, area), None);
        }
        let merge = async |mut bid: Bid| {
            let buffers = UserBuffers::in_place((&raw mut bid).cast());
            // SAFETY: doubling moves data only through scratch, and a bid for each round fits the inbox.
            unsafe { self.double(messenger, buffers, size_of::<Bid>(), &Bid::MERGE, self.inbox()).await };
            bid
        };
        let pool = messenger.bulk_pool();
        let Some(area) = pool.negotiate(BULK_AREAS, true, merge).await else {
            if !self.reported_no_bulk.replace(true) {
                log::debug("a member of a team has no bulk scratch free, so the team uses smaller messages");
            }
            return (self.inbox(), None);
        };
        let is_lent = area.index >= self.first_lent_area;
        self.bulk.set((!is_lent).then_some(area));
        (Staging::bulk(messenger, area), is_lent.then(|| BorrowedArea { pool, area }))
    }

    /// Adds in the vector of this rank's extra rank, if it has one. Returns the address of the sum so far.
    #[inline]
    async unsafe fn absorb_extra_rank(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        step: StepFlags,
        staged: *mut u8,
    ) -> *const u8 {
        let Some(paired) = self.cube().paired else { return buffers.source };
        self.receive(messenger, step.extra_flag(), paired).await;
        // SAFETY: the extra rank's vector has arrived.
        unsafe { reduction.apply(buffers.dest, buffers.source, staged, bytes) };
        buffers.dest
    }

    /// Recursive doubling: one exchange of the whole vector in each round.
    #[inline]
    async unsafe fn double(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        staging: Staging,
    ) {
        let (cube, step, dest) = (self.cube(), self.begin(), buffers.dest);
        let staged = |round: usize| staging.bank(step).wrapping_add(round * bytes);
        // SAFETY: the bank has room for a vector for each round and one from the extra rank.
        unsafe {
            if let Some(paired) = cube.paired.filter(|_| self.rank >= cube.size) {
                self.send(messenger, staged(cube.rounds), buffers.source, bytes, step.extra_flag(), paired)
                    .await;
                self.receive(messenger, step.extra_flag(), paired).await;
                return copy(dest, staged(0), bytes);
            }
            let mut sum =
                self.absorb_extra_rank(messenger, buffers, bytes, reduction, step, staged(cube.rounds)).await;
            for round in 0..cube.rounds {
                let (partner, theirs) = (self.rank ^ (1 << round), staged(round));
                self.send(messenger, theirs, sum, bytes, step.flag(round, 0), partner).await;
                self.receive(messenger, step.flag(round, 0), partner).await;
                let (left, right) =
                    if self.rank < partner { (sum, theirs.cast_const()) } else { (theirs.cast_const(), sum) };
                reduction.apply(dest, left, right, bytes);
                sum = dest;
            }
            if let Some(paired) = cube.paired {
                self.send(messenger, staged(0), dest, bytes, step.extra_flag(), paired).await;
            }
        }
    }

    /// Rabenseifner's algorithm: a reduce-scatter by recursive halving, then an all-gather straight into `dest`.
    async unsafe fn halve(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        staging: Staging,
    ) {
        let (cube, step, dest) = (self.cube(), self.begin(), buffers.dest);
        let (unit, count) = (reduction.element_bytes, bytes / reduction.element_bytes);
        // The offset and length of what `rank` is still responsible for after `rounds` rounds.
        let part = |rank: usize, rounds: usize| {
            let (start, length) = (0..rounds).fold((0, count), |(start, length): (usize, usize), round| {
                if rank & (1 << round) == 0 {
                    (start, length / 2)
                } else {
                    (start + length / 2, length.div_ceil(2))
                }
            });
            (start * unit, length * unit)
        };
        // SAFETY: the bank has room for the extra rank's vector and the larger half of each round. Another PE writes a
        // part of `dest` only after it has received what this rank held there.
        unsafe {
            let mut staged = staging.bank(step);
            if let Some(paired) = cube.paired.filter(|_| self.rank >= cube.size) {
                self.send(messenger, staged, buffers.source, bytes, step.extra_flag(), paired).await;
                return self.receive(messenger, step.extra_flag(), paired).await;
            }
            let mut sum = self.absorb_extra_rank(messenger, buffers, bytes, reduction, step, staged).await;
            staged = staged.add(if cube.has_extra_ranks { bytes } else { 0 });
            for round in 0..cube.rounds {
                let partner = self.rank ^ (1 << round);
                let ((kept, kept_bytes), (given, given_bytes)) =
                    (part(self.rank, round + 1), part(partner, round + 1));
                self.send(messenger, staged, sum.add(given), given_bytes, step.flag(round, 0), partner).await;
                self.receive(messenger, step.flag(round, 0), partner).await;
                reduction.apply(dest.add(kept), sum.add(kept), staged, kept_bytes);
                sum = dest;
                staged = staged.add(count.div_ceil(2 << round) * unit);
            }
            for round in (0..cube.rounds).rev() {
                let partner = self.rank ^ (1 << round);
                let (held, held_bytes) = part(self.rank, round + 1);
                self.send(
                    messenger,
                    dest.add(held),
                    dest.add(held),
                    held_bytes,
                    step.flag(round, 1),
                    partner,
                )
                .await;
                self.receive(messenger, step.flag(round, 1), partner).await;
            }
            if let Some(paired) = cube.paired {
                self.send(messenger, dest, dest, bytes, step.extra_flag(), paired).await;
            }
        }
    }
}

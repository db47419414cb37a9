//! Reductions. Each element of the result is either computed once and copied, or computed everywhere from
//! the same operands in the same order, so all members get the same bits.

use super::net::{INBOX_BYTES, Loan, Net, Staging, Step};
use super::node::{Node, PAYLOAD_BYTES};
use super::{Buffers, Hierarchy, Messenger, TeamState, copy, pieces};
use crate::base::log;
use crate::collective::Reduction;
use crate::collective::pool::{Bid, Pool};
use crate::collective::scratch::BULK_AREAS;

impl TeamState {
    #[inline]
    pub async unsafe fn reduce(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
    ) {
        let halving: bool = bytes >= link.table().doubling_below;
        // SAFETY: the caller's promise.
        unsafe {
            if bytes < link.table().posted_reduce_below {
                let route @ Hierarchy { node, net, .. } = self.route(link);
                let is_one_exchange: bool =
                    bytes <= PAYLOAD_BYTES && net.len() == 1 && node.len() > 1 && node.exchanges(link);
                if !is_one_exchange || link.is_crowd(node.len()) {
                    return route.reduce_posted(link, buffers, bytes, reduction, halving).await;
                }
                // The same without its nested futures. Work that outlasts the reclaiming of a post costs another transfer.
                copy(node.next_payload(), buffers.source, bytes);
                let step: u64 = match node.try_exchange(link, || ()) {
                    Ok(step) => step,
                    Err(step) => node.finish_exchange(link, step).await,
                };
                node.fold_posts(step, buffers, bytes, reduction);
            } else {
                self.direct_route(link, buffers)
                    .reduce_shares(link, buffers, bytes, reduction, halving)
                    .await;
            }
        }
    }

    /// Reduces in place in memory that need not be symmetric.
    #[inline]
    pub async unsafe fn reduce_private(
        &self,
        link: &impl Messenger,
        buffer: *mut u8,
        bytes: usize,
        reduction: &Reduction,
    ) {
        // SAFETY: posts and doubling move data only through scratch.
        unsafe {
            self.route(link).reduce_posted(link, Buffers::in_place(buffer), bytes, reduction, false).await
        }
    }

    /// Reduces a value that is made of the reduction's elements.
    #[inline]
    pub async unsafe fn reduce_value<T: Copy>(
        &self,
        link: &impl Messenger,
        mut value: T,
        reduction: &Reduction,
    ) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.reduce_private(link, (&raw mut value).cast(), size_of::<T>(), reduction).await };
        value
    }
}

impl Hierarchy {
    /// Node mates pass their vectors in their posts.
    #[inline]
    async unsafe fn reduce_posted(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
        halving: bool,
    ) {
        let Self { node, net, .. } = self;
        let piece: usize = if bytes <= PAYLOAD_BYTES { bytes } else { reduction.round_down(PAYLOAD_BYTES) };
        // SAFETY: a piece fits a payload, which is read only after its owner's flag.
        unsafe {
            for (offset, bytes) in pieces(bytes, piece) {
                let Buffers { dest, source } = buffers.skip(offset);
                if node.len() == 1 {
                    net.reduce(link, Buffers { dest, source }, bytes, reduction, halving).await;
                    continue;
                }
                copy(node.next_payload(), source, bytes);
                if net.len() == 1 && node.exchanges(link) {
                    node.fold_posts(
                        node.exchange(link, || ()).await,
                        Buffers { dest, source },
                        bytes,
                        reduction,
                    );
                    continue;
                }
                let lead = async |step: u64| {
                    node.fold_posts(step, Buffers { dest, source }, bytes, reduction);
                    net.reduce(link, Buffers::in_place(dest), bytes, reduction, halving).await;
                    copy(node.payload(step, 0), dest, bytes);
                };
                let step: u64 = node.through_leader(link, lead).await;
                if !node.is_leader() {
                    copy(dest, node.payload(step, 0), bytes);
                }
            }
        }
    }

    /// Each node mate reduces its share straight from the others' sources.
    async unsafe fn reduce_shares(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
        halving: bool,
    ) {
        let Self { node, net, .. } = self;
        // SAFETY: the steps fence the time in which mates use each other's buffers.
        unsafe {
            if node.len() == 1 {
                return net.reduce(link, buffers, bytes, reduction, halving).await;
            }
            node.sync(link).await;
            if net.len() == 1 {
                node.reduce_share(link, buffers, bytes, reduction, node.others());
                node.sync(link).await;
            } else {
                node.reduce_share(link, buffers, bytes, reduction, 0..1);
                let partial = Buffers::in_place(buffers.dest);
                node.through_leader(link, async |_| {
                    net.reduce(link, partial, bytes, reduction, halving).await
                })
                .await;
                node.spread_from_leader(link, buffers.dest, bytes).await;
            }
        }
    }
}

impl Node {
    #[inline(always)]
    unsafe fn fold_posts(&self, step: u64, buffers: Buffers, bytes: usize, reduction: &Reduction) {
        let Buffers { dest, source } = buffers;
        // A mate's read may have taken the line of this member's own post away.
        let is_source_kept: bool = self.rank < 2 || dest.cast_const() != source;
        let vector =
            |rank: usize| if rank == self.rank && is_source_kept { source } else { self.payload(step, rank) };
        let mut sum: *const u8 = vector(0);
        for rank in 1..self.len() {
            // SAFETY: the caller has seen every flag of the step.
            unsafe { reduction.apply(dest, sum, vector(rank), bytes) };
            sum = dest;
        }
    }

    /// Leaves this member's share of the node's result in its own `dest` and in those of `receivers`.
    unsafe fn reduce_share(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
        receivers: impl Iterator<Item = usize> + Clone,
    ) {
        for (offset, bytes) in self.share(bytes, reduction.element_bytes) {
            let Buffers { dest, source } = buffers.skip(offset);
            // SAFETY: no other mate touches this share, and each source is read before a dest overwrites it.
            unsafe {
                let mut sum: *const u8 = source;
                for rank in self.others() {
                    reduction.apply(dest, sum, self.object(link, source, rank), bytes);
                    sum = dest;
                }
                for rank in receivers.clone() {
                    copy(self.object(link, dest, rank), dest, bytes);
                }
            }
        }
    }
}

/// The ranks below the largest power of two take part in the rounds; each other rank has one of them
/// stand in for it.
struct Cube {
    rounds: usize,
    size: usize,
    /// The rank that stands in for this one, or that this one stands in for.
    twin: Option<usize>,
    has_twins: bool,
}

impl Net {
    #[inline]
    fn cube(&self) -> Cube {
        let rounds = self.len().ilog2() as usize;
        let size: usize = 1 << rounds;
        let twin: Option<usize> = Some(self.rank ^ size).filter(|&twin| twin < self.len());
        Cube { rounds, size, twin, has_twins: size < self.len() }
    }

    #[inline]
    async unsafe fn reduce(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
        halving: bool,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.len() == 1 {
                return copy(buffers.dest, buffers.source, bytes);
            }
            let Cube { rounds, has_twins, .. } = self.cube();
            // Halves add up to one vector, plus an element of rounding in each round.
            let (vectors, slack) = if halving { (1, rounds * reduction.element_bytes) } else { (rounds, 0) };
            let vectors: usize = vectors + usize::from(has_twins);
            let (staging, _loan) = self.staging(link, bytes.saturating_mul(vectors) + slack).await;
            for (offset, bytes) in pieces(bytes, reduction.round_down((staging.bytes - slack) / vectors)) {
                if halving {
                    self.halve(link, buffers.skip(offset), bytes, reduction, staging).await;
                } else {
                    self.double(link, buffers.skip(offset), bytes, reduction, staging).await;
                }
            }
        }
    }

    /// The inbox if `wanted` bytes fit in it, else a bulk area, else, when some participant has none free,
    /// the inbox after all, for the caller to use in more pieces. Keep the loan for as long as the staging.
    #[inline]
    pub(super) async fn staging<'a>(
        &self,
        link: &'a impl Messenger,
        wanted: usize,
    ) -> (Staging, Option<Loan<'a>>) {
        if wanted <= INBOX_BYTES {
            return (self.inbox(), None);
        }
        if let Some(area) = self.bulk.get() {
            return (Staging::bulk(link, area), None);
        }
        let merge = async |mut bid: Bid| {
            let buffers = Buffers::in_place((&raw mut bid).cast());
            // SAFETY: doubling moves data only through scratch, and a bid for each round fits the inbox.
            unsafe { self.double(link, buffers, size_of::<Bid>(), &Bid::MERGE, self.inbox()).await };
            bid
        };
        let pool: &Pool = link.bulk_pool();
        let Some(area) = pool.negotiate(BULK_AREAS, true, merge).await else {
            if !self.reported_no_bulk.replace(true) {
                log::debug("a member of a team has no bulk scratch free, so the team uses smaller messages");
            }
            return (self.inbox(), None);
        };
        let is_lent: bool = area.index >= self.first_lent_area;
        self.bulk.set((!is_lent).then_some(area));
        (Staging::bulk(link, area), is_lent.then(|| Loan { pool, area }))
    }

    /// Adds the twin's vector, if this rank stands in for one. Returns the sum so far.
    #[inline]
    async unsafe fn absorb_twin(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
        step: Step,
        staged: *mut u8,
    ) -> *const u8 {
        let Some(twin) = self.cube().twin else { return buffers.source };
        self.receive(link, step.extra_flag(), twin).await;
        // SAFETY: the twin's vector has arrived.
        unsafe { reduction.apply(buffers.dest, buffers.source, staged, bytes) };
        buffers.dest
    }

    /// Recursive doubling: one exchange of the whole vector in each round.
    #[inline]
    async unsafe fn double(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
        bytes: usize,
        reduction: &Reduction,
        staging: Staging,
    ) {
        let (cube, step, dest) = (self.cube(), self.begin(), buffers.dest);
        let staged = |round: usize| staging.bank(step).wrapping_add(round * bytes);
        // SAFETY: the bank has room for a vector for each round and one for the twin.
        unsafe {
            if let Some(twin) = cube.twin.filter(|_| self.rank >= cube.size) {
                self.send(link, staged(cube.rounds), buffers.source, bytes, step.extra_flag(), twin).await;
                self.receive(link, step.extra_flag(), twin).await;
                return copy(dest, staged(0), bytes);
            }
            let mut sum: *const u8 =
                self.absorb_twin(link, buffers, bytes, reduction, step, staged(cube.rounds)).await;
            for round in 0..cube.rounds {
                let (partner, theirs) = (self.rank ^ (1 << round), staged(round));
                self.send(link, theirs, sum, bytes, step.flag(round, 0), partner).await;
                self.receive(link, step.flag(round, 0), partner).await;
                let (left, right) =
                    if self.rank < partner { (sum, theirs.cast_const()) } else { (theirs.cast_const(), sum) };
                reduction.apply(dest, left, right, bytes);
                sum = dest;
            }
            if let Some(twin) = cube.twin {
                self.send(link, staged(0), dest, bytes, step.extra_flag(), twin).await;
            }
        }
    }

    /// Rabenseifner's algorithm: a reduce-scatter by recursive halving, then an all-gather straight into `dest`.
    async unsafe fn halve(
        &self,
        link: &impl Messenger,
        buffers: Buffers,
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
        // SAFETY: the bank has room for the twin's vector and the larger half of each round. A part of `dest`
        // is written remotely only by someone who has received what this rank held there.
        unsafe {
            let mut staged: *mut u8 = staging.bank(step);
            if let Some(twin) = cube.twin.filter(|_| self.rank >= cube.size) {
                self.send(link, staged, buffers.source, bytes, step.extra_flag(), twin).await;
                return self.receive(link, step.extra_flag(), twin).await;
            }
            let mut sum: *const u8 = self.absorb_twin(link, buffers, bytes, reduction, step, staged).await;
            staged = staged.add(if cube.has_twins { bytes } else { 0 });
            for round in 0..cube.rounds {
                let partner: usize = self.rank ^ (1 << round);
                let ((kept, kept_bytes), (given, given_bytes)) =
                    (part(self.rank, round + 1), part(partner, round + 1));
                self.send(link, staged, sum.add(given), given_bytes, step.flag(round, 0), partner).await;
                self.receive(link, step.flag(round, 0), partner).await;
                reduction.apply(dest.add(kept), sum.add(kept), staged, kept_bytes);
                sum = dest;
                staged = staged.add(count.div_ceil(2 << round) * unit);
            }
            for round in (0..cube.rounds).rev() {
                let partner: usize = self.rank ^ (1 << round);
                let (held, held_bytes) = part(self.rank, round + 1);
                self.send(link, dest.add(held), dest.add(held), held_bytes, step.flag(round, 1), partner)
                    .await;
                self.receive(link, step.flag(round, 1), partner).await;
            }
            if let Some(twin) = cube.twin {
                self.send(link, dest, dest, bytes, step.extra_flag(), twin).await;
            }
        }
    }
}

//! The requests of one connection: which to signal, when to post, and when each is done. No I/O.
//!
//! A write completes when the other adapter has it, which may be before that node's CPUs can see it.
//! A later read on the connection pushes it to memory, so a write is done when such a read completes.
//! One read confirms all the writes before it.
//!
//! Requests reach the adapter in the order in which they were pushed, and it lets nothing pass a write.

use std::collections::VecDeque;

use tally_rdma_core_sys::ibv_sge;

use super::buffers::{Backing, Local};
use super::sizes::PACKET_BYTES;
use crate::fabric::{NicAtomic, Remote};

/// The most requests in one post, and the longest run without a signalled one.
pub(super) const BATCH: usize = 16;
/// Behind this many small transfers in flight, further ones wait for the next completion and leave together.
const LOADED: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) enum WorkKind {
    Send,
    /// With its immediate, if it has one.
    Write(Remote, Option<u32>),
    Read(Remote),
    Atomic(Remote, NicAtomic),
}

pub(super) struct WorkRequest {
    pub work: WorkKind,
    pub local: Local,
    pub signalled: bool,
    work_id: Option<u32>,
}

impl WorkRequest {
    pub(super) fn is_inline(&self) -> bool {
        matches!(self.local.backing, Backing::Inline)
    }

    fn is_bulk(&self) -> bool {
        self.local.span.length as usize > PACKET_BYTES
    }

    /// Whether the request must be signalled. A small write need not be, since the read that confirms it is.
    fn needs_completion(&self) -> bool {
        match self.work {
            WorkKind::Send => !self.is_inline(),
            WorkKind::Write(..) => self.is_bulk(),
            WorkKind::Read(_) | WorkKind::Atomic(..) => true,
        }
    }
}

/// What a finished request gives back. Its local bytes are always released before its work ID is reported.
pub(super) enum Retired {
    Bytes(Local),
    WorkId(u32),
}

pub(super) struct SendQueue {
    requests: VecDeque<WorkRequest>,
    depth: usize,
    /// The sequence number of the first request.
    first: u32,
    /// Requests at the end that are not posted yet.
    unposted: usize,
    unsignalled_run: usize,
    signalled: usize,
    reads: usize,
    /// A read beyond this many would hold up the requests behind it for a round trip.
    pub most_reads: usize,
    work_ids: usize,
    /// How many small transfers have been pushed since the last bulk one.
    small_run: usize,
    /// The last byte of the last write, if no read follows it.
    unconfirmed: Option<Remote>,
    is_bulk_unconfirmed: bool,
    /// The work IDs of writes that have completed and wait for a read.
    acknowledged: Vec<u32>,
    sink: ibv_sge,
}

impl SendQueue {
    /// Confirming reads go to `sink`, one registered byte.
    pub(super) fn new(depth: usize, sink: ibv_sge) -> Self {
        Self {
            requests: VecDeque::new(),
            depth,
            first: 0,
            unposted: 0,
            unsignalled_run: 0,
            signalled: 0,
            reads: 0,
            most_reads: 1,
            work_ids: 0,
            small_run: 0,
            unconfirmed: None,
            is_bulk_unconfirmed: false,
            acknowledged: Vec::new(),
            sink,
        }
    }

    /// Whether a request fits, with a confirming read behind it.
    pub(super) fn has_room(&self) -> bool {
        self.requests.len() + 2 <= self.depth
    }

    /// How many signalled requests are in flight.
    pub(super) fn signalled(&self) -> usize {
        self.signalled
    }

    /// Whether a request should wait to be posted with later ones. One that its target may be waiting for does not: a
    /// message, a write with an immediate, or a flag behind bulk data.
    pub(super) fn would_batch(&self, work: WorkKind, bytes: usize) -> bool {
        let is_stream = bytes <= PACKET_BYTES && self.work_ids.min(self.small_run) >= LOADED;
        // The batch keeps room for a last request and its confirming read.
        let can_wait = self.signalled > 0 && self.unposted + 4 <= BATCH;
        is_stream && can_wait && !matches!(work, WorkKind::Send | WorkKind::Write(_, Some(_)))
    }

    pub(super) fn push(&mut self, work: WorkKind, local: Local, work_id: Option<u32>) {
        let request = WorkRequest { work, local, signalled: false, work_id };
        let (bytes, is_bulk) = (request.local.span.length, request.is_bulk());
        self.requests.push_back(request);
        self.unposted += 1;
        if work_id.is_some() {
            self.work_ids += 1;
            self.small_run = if is_bulk { 0 } else { self.small_run + 1 };
        }
        match work {
            WorkKind::Write(remote, _) => {
                let address = remote.address + u64::from(bytes.saturating_sub(1));
                self.unconfirmed = Some(Remote { address, ..remote });
                self.is_bulk_unconfirmed |= is_bulk;
                self.confirm_if_due();
            }
            WorkKind::Read(_) => {
                self.reads += 1;
                (self.unconfirmed, self.is_bulk_unconfirmed) = (None, false);
            }
            WorkKind::Send | WorkKind::Atomic(..) => {}
        }
    }

    /// Small writes share one confirming read at a time. Beside a bulk write, the cost of another is negligible.
    fn confirm_if_due(&mut self) {
        let most_reads = if self.is_bulk_unconfirmed { self.most_reads } else { 1 };
        if let Some(remote) = self.unconfirmed.filter(|_| self.reads < most_reads) {
            self.push(WorkKind::Read(remote), Local { span: self.sink, backing: Backing::Registered }, None);
        }
    }

    /// The requests to post now, if any, with their sequence numbers. Only the last is ever signalled.
    pub(super) fn take_batch(
        &mut self,
        must_signal: bool,
    ) -> Option<impl DoubleEndedIterator<Item = (u32, &WorkRequest)>> {
        if self.unposted == 0 {
            return None;
        }
        let start = self.requests.len() - self.unposted;
        self.unsignalled_run += std::mem::take(&mut self.unposted);
        if must_signal
            || self.unsignalled_run >= BATCH
            || self.requests.range(start..).any(WorkRequest::needs_completion)
        {
            self.requests.back_mut()?.signalled = true;
            self.signalled += 1;
            self.unsignalled_run = 0;
        }
        let first = self.first.wrapping_add(start as u32);
        Some(
            self.requests
                .range(start..)
                .enumerate()
                .map(move |(i, request)| (first.wrapping_add(i as u32), request)),
        )
    }

    /// Takes the completion of request `sequence`, which implies that all earlier ones are complete.
    pub(super) fn complete(&mut self, sequence: u32, mut retire: impl FnMut(Retired)) {
        let count = sequence.wrapping_sub(self.first) as usize + 1;
        self.first = sequence.wrapping_add(1);
        self.signalled -= 1;
        for WorkRequest { work, local, work_id, .. } in self.requests.drain(..count) {
            retire(Retired::Bytes(local));
            let mut done = |work_id: u32| {
                self.work_ids -= 1;
                retire(Retired::WorkId(work_id));
            };
            match work {
                WorkKind::Write(..) => self.acknowledged.extend(work_id),
                WorkKind::Read(_) => {
                    self.reads -= 1;
                    self.acknowledged.drain(..).chain(work_id).for_each(done);
                }
                WorkKind::Send | WorkKind::Atomic(..) => work_id.into_iter().for_each(&mut done),
            }
        }
        self.confirm_if_due();
    }

    /// Gives up every request.
    pub(super) fn abandon(&mut self, mut retire: impl FnMut(Retired)) {
        let Self { requests, mut acknowledged, .. } =
            std::mem::replace(self, Self::new(self.depth, self.sink));
        for WorkRequest { local, work_id, .. } in requests {
            retire(Retired::Bytes(local));
            acknowledged.extend(work_id);
        }
        acknowledged.into_iter().map(Retired::WorkId).for_each(retire);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const REMOTE: Remote = Remote { address: 4096, key: 1 };
    const DEPTH: usize = 32;
    const MOST_READS: usize = 4;

    /// An adapter whose writes become visible only when a read follows them.
    struct Model {
        queue: SendQueue,
        posted: VecDeque<(u32, WorkKind, Option<u32>, bool)>,
        /// Requests keep their place in the adapter's queue until a later completion is taken.
        occupied: usize,
        invisible: Vec<u32>,
        effective: BTreeSet<u32>,
        open_work_ids: BTreeSet<u32>,
        doorbells: usize,
        completions: usize,
    }

    impl Model {
        fn new() -> Self {
            let mut queue = SendQueue::new(DEPTH, ibv_sge::default());
            queue.most_reads = MOST_READS;
            queue.first = u32::MAX - 100;
            let (posted, invisible, effective, open_work_ids) = Default::default();
            Self {
                queue,
                posted,
                occupied: 0,
                invisible,
                effective,
                open_work_ids,
                doorbells: 0,
                completions: 0,
            }
        }

        fn ring(&mut self) {
            let Some(batch) = self.queue.take_batch(false) else { return };
            let before = self.posted.len();
            self.posted.extend(batch.map(|(number, r)| (number, r.work, r.work_id, r.signalled)));
            self.occupied += self.posted.len() - before;
            self.doorbells += 1;
            assert!(self.posted.len() - before <= BATCH && self.occupied <= DEPTH);
        }

        fn submit(&mut self, work: WorkKind, bytes: usize, work_id: u32) {
            while !self.queue.has_room() {
                assert!(self.complete_one(), "a full queue awaits no completion");
            }
            let work_id = (!matches!(work, WorkKind::Send)).then_some(work_id);
            let batch = self.queue.would_batch(work, bytes);
            self.open_work_ids.extend(work_id);
            self.queue.push(work, Local::inline(std::ptr::null(), bytes), work_id);
            if !batch {
                self.ring();
            }
        }

        fn complete_one(&mut self) -> bool {
            let Some(last) = self.posted.iter().position(|request| request.3) else { return false };
            let sequence = self.posted[last].0;
            for (_, work, work_id, _) in self.posted.drain(..=last) {
                match work {
                    WorkKind::Write(..) => self.invisible.extend(work_id),
                    WorkKind::Read(_) => self.effective.extend(self.invisible.drain(..).chain(work_id)),
                    _ => self.effective.extend(work_id),
                }
            }
            self.occupied -= last + 1;
            self.completions += 1;
            self.queue.complete(sequence, |retired| {
                if let Retired::WorkId(work_id) = retired {
                    assert!(self.effective.contains(&work_id), "{work_id} is done before it took effect");
                    assert!(self.open_work_ids.remove(&work_id), "{work_id} is done twice");
                }
            });
            self.ring();
            true
        }
    }

    #[test]
    fn every_work_id_returns_once_and_only_after_its_effect_is_visible() {
        let kinds = [
            WorkKind::Send,
            WorkKind::Write(REMOTE, None),
            WorkKind::Write(REMOTE, Some(1)),
            WorkKind::Read(REMOTE),
            WorkKind::Atomic(REMOTE, NicAtomic::FetchAdd(1)),
        ];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut model, favourite, pace) = (Model::new(), random.usize(..5), random.u32(1..80));
            for work_id in 0..random.u32(1..300) {
                let work = kinds[if random.u8(..4) == 0 { random.usize(..5) } else { favourite }];
                model.submit(work, if random.u8(..20) == 0 { 1 << 20 } else { 8 }, work_id);
                if random.u32(..pace) == 0 {
                    model.complete_one();
                }
            }
            if random.bool() {
                while model.complete_one() {}
            } else {
                model.queue.abandon(|retired| {
                    assert!(
                        !matches!(retired, Retired::WorkId(work_id) if !model.open_work_ids.remove(&work_id))
                    );
                });
            }
            assert!(model.open_work_ids.is_empty(), "seed {seed} leaves {:?}", model.open_work_ids);
        }
    }

    #[test]
    fn a_flag_behind_bulk_writes_waits_for_no_completion_and_no_read() {
        let mut model = Model::new();
        (0..20).for_each(|work_id| model.submit(WorkKind::Write(REMOTE, None), 1 << 20, work_id));
        model.submit(WorkKind::Write(REMOTE, None), 8, 20);
        assert!(model.posted.iter().filter_map(|request| request.2).eq(0..=20) && model.completions == 0);
        let reads = model.posted.iter().filter(|request| matches!(request.1, WorkKind::Read(_)));
        assert_eq!(reads.count(), MOST_READS);
    }

    #[test]
    fn a_lone_write_leaves_at_once_and_a_stream_shares_doorbells_and_completions() {
        let mut model = Model::new();
        model.submit(WorkKind::Write(REMOTE, None), 8, 0);
        assert!(matches!(
            model.posted.make_contiguous(),
            [(_, WorkKind::Write(..), _, false), (_, WorkKind::Read(_), _, true)]
        ));
        (1..1000).for_each(|work_id| model.submit(WorkKind::Write(REMOTE, None), 8, work_id));
        assert!(
            model.doorbells < 200 && model.completions < 200,
            "{} {}",
            model.doorbells,
            model.completions
        );
    }
}

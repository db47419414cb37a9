//! What the channels of one protocol instance share. Senders, receivers and RDMA lanes never see it.

use std::sync::atomic::{Ordering, fence};

use slab::Slab;

use super::config::Config;
use super::detours::Detours;
use super::extent::{Extent, Purpose};
use super::packet_pool::PacketPool;
use super::rdma::Piece;
use super::windows::{Window, Windows};
use super::wire::{Header, OFFSET_BITS, Urgency};
use crate::base::error::Error;
use crate::fabric::{Address, Endpoint, Limits, Posted};
use crate::memory::SymmetricAddress;
use crate::peer::counter::PeerCounter;

/// A channel whose backlog is this long applies back-pressure, until half of that is left.
const LONGEST_BACKLOG: usize = 1024;
/// Bounds the replies that a channel's reads make their target remember.
const MOST_READS: usize = 8192;
/// Many channels share about this many of each, but none gets fewer than the smallest share.
const QUEUED_OPERATIONS: usize = 32 << 10;
const SMALLEST_SHARE: usize = 8;

/// What the user should hear of.
pub enum Notice {
    /// A window could not be registered, and is left to the packed lane.
    Unregistered(Error),
    /// An operation failed, and no counter of the user's shows that.
    Failure { pe: Option<usize>, cause: Error },
}

/// An RDMA request: its channel, and its index in that channel's lane.
pub type RequestId = (Address, usize);

/// The most demanding of some packets.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Traffic {
    #[default]
    None,
    OneWay,
    /// Its sender is likely to be waiting for the answer.
    Request,
}

/// What the channels and the thread that drives them tell each other.
#[derive(Default)]
pub struct Hints {
    /// Counts the ends of bursts of operations. Each poll that flushes is one.
    pub flushes: u64,
    /// The polling thread waits for its own operations to be counted.
    pub is_awaiting_completion: bool,
    /// The progress thread is polling, because the program has left the library.
    pub is_serving: bool,
    /// It will poll again soon, so acknowledgements without urgency can wait.
    pub may_rest: bool,
    /// A packet filled or an operation stalled, so there may be credit to collect.
    pub wants_poll: bool,
    /// A put has sent one packet and has more to send, unless a poll finds that it can take the RDMA lane.
    pub is_pacing: bool,
    /// The endpoint said "not now", and will not signal when to try again.
    pub was_refused: bool,
    /// What the progress thread's latest poll has brought.
    pub traffic: Traffic,
}

pub struct Shared {
    pub config: Config,
    pub packets: PacketPool,
    /// How many operations one channel may hold in its backlog, and how many reads it may have unanswered.
    pub longest_backlog: usize,
    pub most_reads: usize,
    /// This PE's windows on each rail.
    registered: Vec<Windows>,
    /// By work ID, the pieces that are in the endpoint's hands.
    pub pieces: Slab<Piece>,
    /// The bytes of those on each rail.
    pub loads: Vec<usize>,
    /// Adapter atomics whose next attempt has yet to be posted.
    pub retries: Vec<RequestId>,
    /// How many other endpoints have transfers under way that need this one to poll.
    pub origins: usize,
    pub detours: Detours,
    pub notices: Vec<Notice>,
    pub hints: Hints,
    /// The bytes of the user's operations that have taken the RDMA lane.
    pub rdma_bytes: u64,
}

impl Shared {
    pub fn new(config: Config) -> Self {
        Self {
            packets: PacketPool::new(config.limits.packet),
            longest_backlog: LONGEST_BACKLOG,
            most_reads: MOST_READS,
            registered: (0..config.rails()).map(|_| Windows::default()).collect(),
            pieces: Slab::new(),
            loads: vec![0; config.rails()],
            retries: Vec::new(),
            origins: 0,
            detours: Detours::default(),
            notices: Vec::new(),
            hints: Hints::default(),
            rdma_bytes: 0,
            config,
        }
    }

    /// Lowers each channel's limits as there come to be more channels, which bounds their sum.
    pub fn share_among(&mut self, channels: usize) {
        let share = (QUEUED_OPERATIONS >> channels.max(1).ilog2()).max(SMALLEST_SHARE);
        (self.longest_backlog, self.most_reads) = (share.min(LONGEST_BACKLOG), share.min(MOST_READS));
    }

    /// Writes a packet's header, with its channel's acknowledgement, and sends it.
    pub fn transmit(
        &mut self,
        (packet, sequence, urgency): (&mut [u8], u64, Urgency),
        to: Address,
        (acknowledged, refusal): (u64, bool),
        endpoint: &mut dyn Endpoint,
    ) -> Posted {
        let Config { token, address: source, .. } = self.config;
        Header { token, source, sequence, acknowledged, urgency, refusal }.write(packet);
        // What was applied must be visible here before its sender learns of it.
        fence(Ordering::Release);
        let posted = endpoint.send(to, packet);
        if sequence > 0
            && matches!(posted, Posted::Yes)
            && let Some(relay) = endpoint.relay_for(to)
        {
            self.detours.keep(to, sequence, packet, relay);
        }
        posted
    }

    pub fn count_failures(&mut self, pe: usize, cause: &Error, counter: &PeerCounter, operations: u64) {
        if counter.is_watched() {
            counter.fail(operations);
        } else {
            // They stay uncounted, so that no quiet returns as if all were well before the job has ended.
            self.notices.push(Notice::Failure { pe: Some(pe), cause: cause.clone() });
        }
    }

    pub fn add_piece(&mut self, piece: Piece) {
        self.loads[piece.rail] += piece.bytes;
        self.pieces.insert(piece);
    }

    pub fn take_piece(&mut self, work_id: u32) -> Option<Piece> {
        self.pieces.try_remove(work_id as usize).inspect(|piece| self.loads[piece.rail] -= piece.bytes)
    }

    pub fn rail(endpoint: &mut dyn Endpoint, rail: usize) -> &mut dyn Endpoint {
        if rail == 0 { endpoint } else { endpoint.further_rail(rail) }
    }

    /// This PE's window over an address that is within its segments. It is registered on first use.
    fn register(&mut self, at: SymmetricAddress, rail: usize, endpoint: &mut dyn Endpoint) -> Window {
        let (windows, segments) = (&mut self.registered[rail], self.config.segments);
        windows.find(at).unwrap_or_else(|| {
            let (start, bytes) = windows.plan(at, self.config.window_bytes, segments);
            // SAFETY: the range is part of a segment, and the segments outlive the endpoint.
            let remote = unsafe { Self::rail(endpoint, rail).register(segments.buffer(start), bytes) };
            let remote = remote.map_err(|cause| self.notices.push(Notice::Unregistered(cause))).ok();
            let window = Window { start, bytes, remote };
            windows.insert(window);
            window
        })
    }

    /// # Safety
    /// No transfer of any PE is using the registered buffer that starts at `start`.
    pub unsafe fn withdraw(&mut self, start: SymmetricAddress, endpoint: &mut dyn Endpoint) {
        let segments = self.config.segments;
        for (rail, windows) in self.registered.iter_mut().enumerate() {
            if windows.forget(start) {
                // SAFETY: passed on from our caller, and the buffer is still in its slot.
                unsafe {
                    Self::rail(endpoint, rail).withdraw(segments.buffer(start), segments.region_of(start).1)
                };
            }
        }
    }

    /// The answer to `asker`, who wants the window over `at`. A refusal covers the whole segment.
    pub fn grant(
        &mut self,
        asker: Address,
        at: SymmetricAddress,
        rail: usize,
        endpoint: &mut dyn Endpoint,
    ) -> Window {
        if rail < self.config.rails() && endpoint.admits_rdma(asker) {
            return self.register(at, rail, endpoint);
        }
        Window { start: SymmetricAddress { offset: 0, ..at }, bytes: (1 << OFFSET_BITS) - 1, remote: None }
    }

    /// How much of the local side of `rest` one piece may take. Symmetric memory is registered, so that bulk transfers
    /// need no copy. Other memory may be freed at any time, so it never is. `None` for device memory that could not be
    /// registered, which the endpoint has no way to copy.
    pub fn local_share(&mut self, rest: Extent, rail: usize, endpoint: &mut dyn Endpoint) -> Option<usize> {
        let Limits { pins_memory, bounce_bytes, .. } = self.config.limits;
        let is_on_device = self.config.segments.holds_on_device(rest.local, rest.bytes);
        let registers =
            rest.purpose == Purpose::Bulk && (pins_memory || bounce_bytes.is_some() || is_on_device);
        let symmetric = registers.then(|| self.config.segments.locate(rest.local, rest.bytes)).flatten();
        match symmetric.map(|at| self.register(at, rail, endpoint).from(at)) {
            Some((room, Some(_))) => Some(rest.bytes.min(room)),
            _ => (!is_on_device).then(|| rest.bytes.min(bounce_bytes.unwrap_or(usize::MAX))),
        }
    }
}

//! The path table: for each PE and kind of access, which peer carries it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::device_paths::{DeviceNetwork, DevicePaths, SHARED_MEMORY};
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::router::RelayDuty;
use crate::memory::{Mapping, Segment};
use crate::peer::cross_memory::CrossMemory;
use crate::peer::{Access, Operation, Peer, Wakeups, Worker};

/// How long a relay stays for PEs that have not left the job's last barrier.
const RELAY_PATIENCE: Duration = Duration::from_secs(20);

/// A bit for each peer, by its index.
type PeerSet = u8;
type Peers = Box<[Arc<dyn Peer>]>;

const ACCESSES: [Access; 5] = [
    Access::plain(Segment::Heap),
    Access::plain(Segment::Globals),
    Access::plain(Segment::Control),
    Access { segment: Segment::Heap, is_wide_atomic: true },
    Access { segment: Segment::Globals, is_wide_atomic: true },
];

/// An access's index in [`ACCESSES`], if it is to host memory.
#[inline(always)]
fn column(access: Access) -> usize {
    access.segment as usize + 3 * usize::from(access.is_wide_atomic)
}

pub struct Paths {
    /// In order of preference.
    peers: Peers,
    /// Those whose operations outlive their posts, and which must therefore be polled.
    asynchronous: Peers,
    /// The same, after each of the two occasions on which peers are added: for devices, and for cross-memory copies.
    extended: [OnceLock<Peers>; 2],
    own_pe: usize,
    cross_memory: OnceLock<Arc<CrossMemory>>,
    /// By world PE and by access, the peers that can carry it.
    table: Box<[[PeerSet; ACCESSES.len()]]>,
    has_split_paths: AtomicBool,
    device: OnceLock<DevicePaths>,
    /// Set if packets pass through relays, of which this PE is one.
    relay_duty: Option<Arc<RelayDuty>>,
}

impl Paths {
    /// An operation takes the first of `peers` that carries all of its accesses.
    pub(super) fn new(
        peers: Vec<Arc<dyn Peer>>,
        (own_pe, n_pes): (usize, usize),
        relay_duty: Option<Arc<RelayDuty>>,
    ) -> Result<Self> {
        if peers.len() > PeerSet::BITS as usize {
            let message = format!("a job has at most {} peers, not {}", PeerSet::BITS, peers.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let carriers = |pe: usize, access: Access| {
            peers
                .iter()
                .enumerate()
                .map(|(index, peer)| PeerSet::from(peer.carries(pe, access)) << index)
                .sum()
        };
        let table: Box<[_]> = (0..n_pes).map(|pe| ACCESSES.map(|access| carriers(pe, access))).collect();
        let is_split = |row: &[PeerSet; ACCESSES.len()]| {
            row.iter().any(|&set| set != 0 && set.trailing_zeros() != row[0].trailing_zeros())
        };
        Ok(Self {
            asynchronous: peers.iter().filter(|peer| !peer.is_synchronous()).cloned().collect(),
            peers: peers.into(),
            has_split_paths: table.iter().any(is_split).into(),
            device: OnceLock::new(),
            extended: Default::default(),
            own_pe,
            cross_memory: OnceLock::new(),
            table,
            relay_duty,
        })
    }

    #[inline]
    pub fn peers(&self) -> &[Arc<dyn Peer>] {
        &self.peers
    }

    /// The peers that need progress.
    #[inline]
    pub fn asynchronous(&self) -> &[Arc<dyn Peer>] {
        self.extended[0].get().map_or(&self.asynchronous, |first| self.extended[1].get().unwrap_or(first))
    }

    fn add_asynchronous(&self, peers: impl Iterator<Item = Arc<dyn Peer>>) {
        let all = self.asynchronous().iter().cloned().chain(peers).collect();
        self.extended
            .iter()
            .find(|list| list.get().is_none())
            .expect("there is a list for each occasion")
            .get_or_init(|| all);
    }

    /// The index that contexts give the cross-memory peer, which comes after the staging peer.
    #[inline]
    pub(crate) fn cross_memory_index(&self) -> usize {
        self.staging_index() + 1
    }

    pub(crate) fn has_cross_memory(&self) -> bool {
        self.cross_memory.get().is_some()
    }

    pub(crate) fn cross_memory(&self) -> Option<&CrossMemory> {
        self.cross_memory.get().map(|peer| &**peer)
    }

    pub(crate) fn cross_memory_worker(&self) -> Arc<dyn Worker> {
        self.cross_memory.get().expect("an operation has been given to the cross-memory peer").worker(false)
    }

    /// `loopback` is a network that has been opened for that peer. With `is_split`, operations on the heap of a node-local PE
    /// may outlive their calls.
    pub(crate) fn add_cross_memory(
        &self,
        peer: Arc<CrossMemory>,
        loopback: Option<Arc<dyn Peer>>,
        is_split: bool,
    ) {
        self.has_split_paths.fetch_or(is_split, Relaxed);
        self.add_asynchronous(loopback.into_iter().chain([peer.clone() as Arc<dyn Peer>]));
        self.cross_memory.get_or_init(|| peer);
    }

    /// The index that contexts give the staging peer, which comes after all of [`Self::peers`].
    #[inline]
    pub(crate) fn staging_index(&self) -> usize {
        self.peers.len()
    }

    /// A new worker of the staging peer. `worker_on` gives the same context's worker on another peer.
    #[cold]
    pub(crate) fn staging_worker(&self, worker_on: impl FnOnce(usize) -> Arc<dyn Worker>) -> Arc<dyn Worker> {
        let network = self.device.get().and_then(|device| device.network.as_ref());
        let DeviceNetwork { staging, index } =
            network.expect("an operation has been given to the staging peer");
        index.map_or_else(|| staging.worker(false), |index| staging.worker_over(worker_on(index)))
    }

    /// `loopback` is a network that has been opened for the devices. With `is_split`, some accesses to the device of a
    /// node-local PE take a network.
    pub(crate) fn add_device(
        &self,
        mapping: Arc<Mapping>,
        network: Option<DeviceNetwork>,
        loopback: Option<Arc<dyn Peer>>,
        is_split: bool,
    ) {
        let staging = network.as_ref().map(|network| network.staging.clone() as Arc<dyn Peer>);
        self.add_asynchronous(loopback.into_iter().chain(staging));
        self.has_split_paths.fetch_or(is_split, Relaxed);
        self.device.get_or_init(|| DevicePaths { mapping, network });
    }

    /// The index of the peer that carries `operation` to world PE `pe`, if any does.
    #[inline(always)]
    pub fn index_for(&self, pe: usize, operation: &Operation) -> Option<usize> {
        let accesses = operation.accesses();
        match self.device.get() {
            _ if accesses[0].segment.is_registered() | accesses[1].segment.is_registered() => None,
            None => self.first_for(pe, accesses),
            Some(device) => self.index_with_device(device, pe, *operation),
        }
    }

    /// The same for an operation on memory that is not in the table. `network` is the index of the one between nodes.
    #[cold]
    pub(crate) fn index_beyond_table(
        &self,
        pe: usize,
        operation: &Operation,
        is_on_node: bool,
        network: Option<usize>,
    ) -> Option<usize> {
        let staged = self.device.get().and_then(|device| device.network.as_ref());
        let is_staged = staged.is_some_and(|network| network.staging.takes(operation))
            && !self.cross_memory().is_some_and(|peer| peer.maps(pe, operation));
        match is_on_node {
            _ if pe == self.own_pe => Some(SHARED_MEMORY),
            _ if is_staged => Some(self.staging_index()),
            true => self.has_cross_memory().then(|| self.cross_memory_index()),
            false => network,
        }
    }

    #[inline(always)]
    fn first_for(&self, pe: usize, [first, second]: [Access; 2]) -> Option<usize> {
        let carriers = self.table[pe][column(first)] & self.table[pe][column(second)];
        (carriers != 0).then(|| carriers.trailing_zeros() as usize)
    }

    #[cold]
    #[inline(never)]
    fn index_with_device(&self, device: &DevicePaths, pe: usize, operation: Operation) -> Option<usize> {
        let on_host =
            match operation.accesses().map(|access| (access.segment != Segment::Device).then_some(access)) {
                [Some(first), Some(second)] => self.first_for(pe, [first, second]),
                [first, second] => first.or(second).and_then(|only| self.first_for(pe, [only; 2])),
            };
        device.index_for(pe, &operation, on_host, self.staging_index())
    }

    /// The peer that carries plain accesses to a host segment of world PE `pe`, if any does.
    pub fn peer_to(&self, pe: usize, segment: Segment) -> Option<&dyn Peer> {
        let carriers = self.table[pe][column(Access::plain(segment))];
        self.peers.get(carriers.trailing_zeros() as usize).map(|peer| &**peer)
    }

    /// Whether two peers carry operations to one PE. No peer can order those, so a fence must then wait.
    pub(crate) fn has_split_paths(&self) -> bool {
        self.has_split_paths.load(Relaxed)
    }

    /// Whether other PEs' packets may pass through this one.
    pub(crate) fn has_relays(&self) -> bool {
        self.relay_duty.is_some()
    }

    /// Relays packets until no PE needs that any more. Call it after the job's last barrier.
    pub(crate) fn finish_relaying(&self) {
        let Some(duty) = &self.relay_duty else { return };
        let (start, mut wakeups) = (Instant::now(), Wakeups::default());
        let mut serve_until = |is_done: &dyn Fn() -> bool| {
            while !is_done() && start.elapsed() < RELAY_PATIENCE {
                wakeups.begin(Duration::from_millis(1));
                if !self.asynchronous.iter().any(|peer| peer.prepare_sleep(&mut wakeups)) {
                    wakeups.sleep();
                }
            }
        };
        serve_until(&|| self.asynchronous.iter().all(|peer| peer.awaited_pes().is_empty()));
        duty.finish();
        serve_until(&|| duty.is_over());
    }
}

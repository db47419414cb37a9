//! The path table: for each PE and kind of access, which peer carries it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::router::RelayDuty;
use crate::memory::Segment;
use crate::peer::{Access, Operation, Peer, Wakeups};

/// How long a relay stays for PEs that have not left the job's last barrier.
const RELAY_PATIENCE: Duration = Duration::from_secs(20);

/// A bit for each peer, by its index.
type PeerSet = u8;

const ACCESSES: [Access; 5] = [
    Access::plain(Segment::Heap),
    Access::plain(Segment::Globals),
    Access::plain(Segment::Control),
    Access { segment: Segment::Heap, is_wide_atomic: true },
    Access { segment: Segment::Globals, is_wide_atomic: true },
];

/// An access's index in [`ACCESSES`].
#[inline(always)]
fn column(access: Access) -> usize {
    access.segment as usize + 3 * usize::from(access.is_wide_atomic)
}

pub struct Paths {
    /// In order of preference.
    peers: Box<[Arc<dyn Peer>]>,
    /// Those whose operations outlive their posts, and which must therefore be polled.
    asynchronous: Box<[Arc<dyn Peer>]>,
    /// By world PE and by access, the peers that can carry it.
    table: Box<[[PeerSet; ACCESSES.len()]]>,
    has_split_paths: bool,
    /// Set if packets pass through relays, of which this PE is one.
    relay_duty: Option<Arc<RelayDuty>>,
}

impl Paths {
    /// An operation takes the first of `peers` that carries all of its accesses.
    pub(super) fn new(
        peers: Vec<Arc<dyn Peer>>,
        n_pes: usize,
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
            has_split_paths: table.iter().any(is_split),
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
        &self.asynchronous
    }

    /// The index of the peer that carries `operation` to world PE `pe`, if any does.
    #[inline(always)]
    pub fn index_for(&self, pe: usize, operation: &Operation) -> Option<usize> {
        let (row, [first, second]) = (&self.table[pe], operation.accesses());
        let carriers = row[column(first)] & row[column(second)];
        (carriers != 0).then(|| carriers.trailing_zeros() as usize)
    }

    /// The peer that carries plain accesses to a segment of world PE `pe`, if any does.
    pub fn peer_to(&self, pe: usize, segment: Segment) -> Option<&dyn Peer> {
        let carriers = self.table[pe][column(Access::plain(segment))];
        self.peers.get(carriers.trailing_zeros() as usize).map(|peer| &**peer)
    }

    /// Whether two peers carry operations to one PE. No peer can order those, so a fence must then wait.
    pub(crate) fn has_split_paths(&self) -> bool {
        self.has_split_paths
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
                    wakeups.sleep(None);
                }
            }
        };
        serve_until(&|| self.asynchronous.iter().all(|peer| peer.awaited_pes().is_empty()));
        duty.finish();
        serve_until(&|| duty.is_over());
    }
}

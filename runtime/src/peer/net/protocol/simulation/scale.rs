//! What one PE holds in all-to-all traffic among 65,536 PEs, with 128 on each node. `docs/scale.md` quotes the output.
//!
//! The protocol and the router are the real ones. The network stalls until they apply back-pressure, so that they hold
//! as much as they ever will for the PE's own operations.

use std::sync::Arc;

use parking_lot::Mutex;
use tally_rdma_core_sys::ibv_device_attr;

use super::super::config::Config;
use super::super::driver::Protocol;
use super::super::wire::Header;
use super::pe::{TOKEN, heap_address};
use crate::base::counting_allocator::{measure, uncounted, usage};
use crate::fabric::router::simulation::mirror::Mirror;
use crate::fabric::router::simulation::plans::CONNECTX_QUEUE_PAIRS;
use crate::fabric::verbs::sizes::{BOUNCE_BYTES, PACKET_BYTES, Sizes};
use crate::fabric::{Address, Endpoint};
use crate::memory::{Atomic, Buffer, Segment, Segments, Strided};
use crate::peer::counter::{Counter, PeerCounter};
use crate::peer::{CompletionHandle, Drive, Operation};

const PES: usize = 65_536;
const PES_ON_NODE: usize = 128;
const ME: usize = 40_000;
const BULK_BYTES: usize = 32 << 10;
const MIB: usize = 1 << 20;
/// The job's tables, which `job/scale.rs` bounds, and the scratch of the world team's long reductions.
const REST_OF_RUNTIME: usize = 3 * MIB + 9 * MIB / 2;

fn reflect(packet: &mut [u8], from: usize) {
    let (header, _) = Header::read(packet).unwrap();
    Header { source: Address::new(from, 0), ..header }.write(packet);
}

struct Pe {
    protocol: Protocol,
    endpoint: Box<dyn Endpoint>,
    mirror: Arc<Mutex<Mirror>>,
    completed: Counter,
    counter: Arc<PeerCounter>,
    posted: u64,
    /// The first word counts signals. Puts land in the first half, and come from the second.
    heap: Vec<u64>,
}

impl Pe {
    fn new((endpoint, mirror): (Box<dyn Endpoint>, Arc<Mutex<Mirror>>)) -> Self {
        let mut heap = uncounted(|| vec![0; 1 + 2 * BULK_BYTES / 8]);
        let segments: &Segments = Box::leak(Box::new(Segments::empty()));
        segments.set(Segment::Heap, heap.as_mut_ptr().cast(), 8 * heap.len());
        let protocol = Protocol::new(Config {
            address: Address::new(ME, 0),
            n_pes: PES,
            token: TOKEN,
            segments,
            limits: endpoint.limits(),
            adapter_atomics: false,
            reaches_device: Default::default(),
            window_bytes: 32 * MIB,
            shortest_stripe: MIB,
            misses_for_window: 64,
            dropped_rule: None,
        });
        let completed = Counter::new();
        let counter = PeerCounter::new(Arc::default(), Some(completed.clone()));
        mirror.lock().is_stalled = true;
        Self { protocol, endpoint, mirror, completed, counter, posted: 0, heap }
    }

    fn buffer(&mut self) -> Buffer {
        Buffer::at(self.heap.as_mut_ptr().wrapping_add(1 + BULK_BYTES / 8).cast()).unwrap()
    }

    fn put(&mut self, bytes: usize) -> Operation {
        let (to, signal) = (heap_address(8), heap_address(0));
        Operation::PutSignal { to, from: self.buffer(), bytes, signal, update: Atomic::Add(1) }
    }

    /// Returns false on back-pressure.
    fn post(&mut self, pe: usize, operation: Operation) -> bool {
        self.counter.issue();
        self.posted += 1;
        // SAFETY: the buffers are in the heap, which outlives the protocol's use of them.
        unsafe {
            self.protocol.post(&mut *self.endpoint, pe, operation, &self.counter, CompletionHandle::ABSENT)
        }
    }

    fn progress(&mut self) -> bool {
        self.protocol.progress(&mut *self.endpoint, Drive::Complete)
    }

    /// Lets the network run until all is quiet, and stalls it again.
    fn quiet(&mut self) {
        self.mirror.lock().is_stalled = false;
        while self.progress() | self.progress() {}
        assert_eq!((self.completed.read(), self.mirror.lock().unrelayed), (self.posted, 0));
        assert!(!self.protocol.has_back_pressure(ME));
        self.mirror.lock().is_stalled = true;
    }

    /// Puts to each of the next `targets` PEs, some of it in bulk, and gets from some. Returns the number of puts.
    fn spread(&mut self, targets: usize) -> u64 {
        for distance in 1..=targets {
            let pe = (ME + distance) % PES;
            if distance % 61 == 0 {
                let get = Operation::Get {
                    to: self.buffer(),
                    from: heap_address(8),
                    shape: Strided::contiguous(1024),
                };
                self.post(pe, get);
            }
            let put = self.put(if distance % 251 == 0 { BULK_BYTES } else { 8 });
            if !self.post(pe, put) {
                self.quiet();
            }
        }
        self.quiet();
        targets as u64
    }

    /// Fills the relay, and then the backlogs of as many channels as may wait at once. Returns the number of puts.
    fn pile_up(&mut self) -> u64 {
        self.mirror.lock().fill_relay();
        let (before, put) = (self.posted, self.put(1500));
        let mut has_room = true;
        while has_room {
            has_room = (0..2000).fold(true, |has_room, pe| self.post(pe * 31, put) & has_room);
            self.progress();
        }
        assert!(self.posted - before > 16_000, "back-pressure came before the backlogs had filled");
        self.quiet();
        self.posted - before
    }
}

/// The most private memory that the protocol and the endpoint held, and the PE's connections.
fn run(targets: usize, open: impl FnOnce() -> (Box<dyn Endpoint>, Arc<Mutex<Mirror>>)) -> (usize, usize) {
    let (pe, used) = measure(|| {
        let mut pe = Pe::new(open());
        let spread = pe.spread(targets);
        println!("after one put to each of {targets} PEs: {:?}", usage());
        assert_eq!(spread + pe.pile_up(), pe.heap[0], "each put has come back, and signalled once");
        pe
    });
    let connections = pe.mirror.lock().connections.len();
    println!("with full queues: {used:?}; {connections} PEs met");
    (used.peak as usize, connections)
}

#[test]
#[cfg_attr(miri, ignore = "the job is too large")]
fn with_relays_a_pe_fits_64_mib_and_its_node_fits_a_connectx_adapter() {
    let (private, connections) =
        run(PES - 1, || Mirror::routed(ME, TOKEN, 4096, reflect, (PES as u32, PES_ON_NODE as u32)));
    assert!(
        connections > PES / PES_ON_NODE + PES_ON_NODE,
        "no bulk transfer has had a connection of its own"
    );
    assert!(connections * PES_ON_NODE < CONNECTX_QUEUE_PAIRS);
    for (fabric, below) in [("verbs", held_by_verbs(connections)), ("tcp", held_by_tcp(connections))] {
        let total = private + below + REST_OF_RUNTIME;
        println!("{fabric}: {below} bytes in the back end, {total} in all");
        assert!(total < 64 * MIB);
    }
}

/// The peak does not depend on how many PEs are met, so a part of them is enough here.
#[test]
#[cfg_attr(miri, ignore = "the job is too large")]
fn without_connections_a_pe_fits_64_mib() {
    let (private, _) = run(8192, || Mirror::direct(ME, TOKEN, 8192, reflect));
    let total = private + HELD_BY_LIBFABRIC_BACK_END + REST_OF_RUNTIME;
    println!("libfabric: {total} in all");
    assert!(total < 64 * MIB);
}

/// Every pool at its largest, the queue pairs, and an address and a pointer for each PE.
fn held_by_verbs(connections: usize) -> usize {
    let connectx = ibv_device_attr { max_cqe: 4_194_303, max_srq_wr: 32_767, ..Default::default() };
    let sizes = Sizes::of_first_worker(&connectx, PES);
    let locked = (sizes.most_receive_slots + sizes.small_slots + connections) * PACKET_BYTES
        + sizes.bounce_slots * BOUNCE_BYTES
        + 64 * (sizes.completion_entries + sizes.most_receive_slots)
        + connections * sizes.connection_bytes();
    println!("verbs locks {locked} bytes");
    // A connection's record of its requests, and the driver's, get an allowance of one page.
    locked + connections * 4096 + PES * (32 + 8)
}

/// A partly read buffer and an unsent window for each connection, and an address and a pointer for each PE.
fn held_by_tcp(connections: usize) -> usize {
    connections * ((12 << 10) + 2 * (10 << 10)) + PES * (32 + 8)
}

/// Every pool of `ofi/quotas.rs` at its largest, and an EFA name and a route for each PE. Sends and small transfers can each
/// hold 256 packet buffers.
const HELD_BY_LIBFABRIC_BACK_END: usize = MIB + 512 * 8192 + 192 * (64 << 10) + PES * (32 + 4 + 4 + 16);

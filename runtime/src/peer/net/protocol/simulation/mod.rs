//! The real protocol on a simulated network.

mod hostile_packets;
mod model;
mod network;

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Config, Drive, Protocol, Rule};
use crate::fabric::Fabric;
use crate::memory::{Atomic, Segment, Segments, SymmetricAddress};
use crate::peer::counter::{Counter, Ledger, PeerCounter};
use crate::peer::{CompletionHandle, Operation};
use network::{Endpoint, Network};

const TOKEN: u64 = 0x5EC2_E7ED_70CE_2000;
/// Bytes on each side of a heap that nothing may touch.
const MARGIN: usize = 256;

struct Pe {
    protocol: Protocol,
    endpoint: Endpoint,
    memory: Vec<u64>,
    ledger: Arc<Ledger>,
    bound: Counter,
    counter: Arc<PeerCounter>,
    epoch: u64,
}

fn heap_address(offset: usize) -> SymmetricAddress {
    SymmetricAddress { segment: Segment::Heap, offset }
}

impl Pe {
    fn new(
        pe: usize,
        n_pes: usize,
        heap_bytes: usize,
        network: &Arc<Mutex<Network>>,
        adapter_atomics: bool,
    ) -> Self {
        let mut memory: Vec<u64> = vec![0; (heap_bytes + 2 * MARGIN) / 8];
        let segments: &Segments = Box::leak(Box::new(Segments::empty()));
        segments.set(Segment::Heap, memory.as_mut_ptr().cast::<u8>().wrapping_add(MARGIN), heap_bytes);
        let endpoint = Endpoint { pe, network: network.clone() };
        let config = Config { pe, n_pes, token: TOKEN, segments, adapter_atomics, window_bytes: 2048 };
        let (ledger, bound): (Arc<Ledger>, Counter) = Default::default();
        let counter = PeerCounter::new(ledger.clone(), Some(bound.clone()));
        Self {
            protocol: Protocol::new(config, endpoint.limits()),
            endpoint,
            memory,
            ledger,
            bound,
            counter,
            epoch: 0,
        }
    }

    fn heap(&self) -> &[u8] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.memory);
        &bytes[MARGIN..bytes.len() - MARGIN]
    }

    /// The test keeps the operation's buffers alive.
    fn post(&mut self, pe: usize, operation: Operation, caller: CompletionHandle) {
        self.counter.issue();
        // SAFETY: see above.
        unsafe {
            self.protocol.post(
                &mut self.endpoint,
                pe,
                operation.by_value(),
                &self.counter,
                caller,
                self.epoch,
            )
        };
    }

    /// While an operation is queued its thread may fence, and another context's then reach the protocol first.
    fn overtake_with_next_epoch(&mut self, pe: usize) {
        let counter = PeerCounter::new(Arc::default(), Some(Counter::new()));
        let look = Operation::Atomic {
            at: heap_address(0),
            width: 4,
            update: Atomic::Fetch,
            fetch: std::ptr::null_mut(),
        };
        // SAFETY: it has no buffer.
        unsafe {
            self.protocol.post(
                &mut self.endpoint,
                pe,
                look,
                &counter,
                CompletionHandle::ABSENT,
                self.epoch + 1,
            )
        };
    }

    fn progress(&mut self, drive: Drive) {
        self.protocol.progress(&mut self.endpoint, drive);
    }
}

#[test]
fn every_run_agrees_with_the_sequential_model() {
    let direct: usize = (0..2000)
        .map(|seed| model::run(seed, None, false).unwrap_or_else(|fault| panic!("seed {seed}: {fault}")))
        .sum();
    assert!(direct > 10_000, "the direct lane was hardly used");
}

#[test]
fn every_operation_is_counted_once_when_links_are_cut() {
    for seed in 0..1000 {
        model::run(seed, None, true).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
}

#[test]
fn the_simulator_notices_each_ordering_rule_being_dropped() {
    for rule in
        [Rule::PacketsInSequence, Rule::FenceAwaitsWrites, Rule::DirectAwaitsFence, Rule::SignalAwaitsData]
    {
        let faults = (0..200).filter_map(|seed| model::run(seed, Some(rule), false).err());
        assert!(faults.into_iter().any(|fault| fault.starts_with("wrong")), "no wrong data without {rule:?}");
    }
}

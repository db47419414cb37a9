//! One simulated PE: its memory, and its two workers.

use std::sync::Arc;

use parking_lot::Mutex;

use super::super::config::{Config, Rule};
use super::super::driver::Protocol;
use super::network::{Network, SimulatedEndpoint, WORKERS};
use crate::fabric::{Address, Endpoint};
use crate::memory::{Segment, Segments, Strided, SymmetricAddress};
use crate::peer::counter::{Counter, Ledger, PeerCounter};
use crate::peer::{CompletionHandle, Drive, Operation};

pub const TOKEN: u64 = 0x5EC2_E7ED_70CE_2000;
/// Bytes on each side of a heap that nothing may touch.
pub const MARGIN: usize = 256;

pub fn heap_address(offset: usize) -> SymmetricAddress {
    SymmetricAddress { segment: Segment::Heap, offset }
}

/// A worker with the counters of the one context that uses it.
pub struct Worker {
    pub protocol: Protocol,
    endpoint: SimulatedEndpoint,
    pub ledger: Arc<Ledger>,
    pub bound: Counter,
    counter: Arc<PeerCounter>,
    /// How many operations have only continued a stream.
    pub streamed: usize,
}

pub struct Pe {
    pub workers: [Worker; WORKERS],
    pub memory: Vec<u64>,
}

/// What the PEs of one simulation have in common.
pub struct Setup {
    pub n_pes: usize,
    pub heap_bytes: usize,
    pub network: Arc<Mutex<Network>>,
    pub adapter_atomics: bool,
    pub window_bytes: usize,
    pub shortest_stripe: usize,
    pub misses_for_window: u32,
    pub dropped_rule: Option<Rule>,
}

impl Setup {
    pub fn new(n_pes: usize, heap_bytes: usize, network: Arc<Mutex<Network>>) -> Self {
        Self {
            n_pes,
            heap_bytes,
            network,
            adapter_atomics: false,
            window_bytes: 2048,
            shortest_stripe: 128,
            misses_for_window: 1,
            dropped_rule: None,
        }
    }
}

impl Pe {
    pub fn new(pe: usize, setup: &Setup) -> Self {
        let Setup {
            n_pes, heap_bytes, adapter_atomics, window_bytes, misses_for_window, dropped_rule, ..
        } = *setup;
        let mut memory = vec![0u64; (heap_bytes + 2 * MARGIN) / 8];
        let segments: &Segments = Box::leak(Box::new(Segments::empty()));
        segments.set(Segment::Heap, memory.as_mut_ptr().cast::<u8>().wrapping_add(MARGIN), heap_bytes);
        let workers = std::array::from_fn(|worker| {
            let address = Address::new(pe, worker);
            let endpoint = SimulatedEndpoint::new(address, &setup.network);
            let (limits, token) = (endpoint.limits(), TOKEN);
            let config = Config {
                address,
                n_pes,
                token,
                segments,
                limits,
                adapter_atomics,
                reaches_device: Default::default(),
                window_bytes,
                shortest_stripe: setup.shortest_stripe,
                misses_for_window,
                dropped_rule,
            };
            let (ledger, bound): (Arc<Ledger>, Counter) = Default::default();
            let counter = PeerCounter::new(ledger.clone(), Some(bound.clone()));
            Worker { protocol: Protocol::new(config), endpoint, ledger, bound, counter, streamed: 0 }
        });
        Self { workers, memory }
    }

    pub fn heap(&self) -> &[u8] {
        let bytes = bytemuck::cast_slice(&self.memory);
        &bytes[MARGIN..bytes.len() - MARGIN]
    }
}

impl Worker {
    /// The test keeps the operation's buffers alive.
    pub fn post(&mut self, pe: usize, operation: Operation, completion: CompletionHandle) {
        self.counter.issue();
        // SAFETY: see above.
        unsafe {
            let operation = match operation {
                Operation::Put { to, from, shape: Strided { block: bytes @ 1..=8, count: 1, .. } } => {
                    Operation::PutWord { to, value: from.load_word(bytes), bytes }
                }
                other => other,
            };
            let is_word = operation.bytes() <= 8;
            if is_word && self.protocol.continue_stream(pe, operation, &self.counter, completion) {
                self.streamed += 1;
            } else {
                self.protocol.post(&mut self.endpoint, pe, operation, &self.counter, completion);
            }
        };
        while self.protocol.wants_poll() {
            self.progress(Drive::Reap);
        }
    }

    /// Treats the heap as a buffer that is unregistered. The test has completed the operations of all PEs.
    pub fn forget_heap(&mut self) {
        // SAFETY: see above.
        unsafe { self.protocol.forget_buffer(heap_address(0), &mut self.endpoint) }
    }

    pub fn look_for_detours(&mut self) {
        self.protocol.look_for_detours(&mut self.endpoint);
    }

    pub fn serve(&mut self, may_rest: bool) {
        self.protocol.serve(&mut self.endpoint, may_rest);
    }

    pub fn progress(&mut self, drive: Drive) {
        self.protocol.progress(&mut self.endpoint, drive);
    }
}

//! Counts the trips across the network that ordered operations take, on a network that moves in lockstep.

use super::super::config::Rule;
use super::network::Network;
use super::pe::{Pe, Setup, heap_address};
use crate::fabric::{Limits, NicAtomics};
use crate::memory::{Atomic, Buffer, Strided};
use crate::peer::{CompletionHandle, Drive, Operation};

const BLOCK: usize = if cfg!(miri) { 4 << 10 } else { 128 << 10 };
const BLOCKS: usize = 16;
const FLAG: usize = BLOCKS * BLOCK;

fn verbs(rails: usize) -> Limits {
    Limits {
        packet: BLOCK / 16,
        rdma_from: BLOCK / 16,
        rdma_max: 1 << 30,
        rdma_small: 64,
        pins_memory: true,
        atomics: NicAtomics::None,
        is_ordered: true,
        reports_arrivals: true,
        needs_target_polling: false,
        bounce_bytes: Some(BLOCK / 2),
        connections: None,
        rails,
    }
}

fn efa(rails: usize) -> Limits {
    Limits { is_ordered: false, ..verbs(rails) }
}

/// PE 0 sends to PE 1, whose window it already has.
struct Pair {
    pes: [Pe; 2],
    setup: Setup,
    source: Vec<u8>,
}

impl Pair {
    fn new(limits: Limits) -> Self {
        Self::without(None, limits)
    }

    fn without(dropped_rule: Option<Rule>, limits: Limits) -> Self {
        let setup = Setup {
            window_bytes: 2 * FLAG,
            shortest_stripe: BLOCK / 4,
            dropped_rule,
            ..Setup::new(2, FLAG + 8, Network::in_lockstep(limits, 2))
        };
        let mut pair = Self { pes: [0, 1].map(|pe| Pe::new(pe, &setup)), setup, source: vec![0; BLOCK] };
        pair.put(0);
        pair.trips_until(Self::is_quiet);
        pair.source.fill(1);
        pair
    }

    fn post(&mut self, operation: Operation) {
        self.pes[0].workers[0].post(1, operation, CompletionHandle::ABSENT);
    }

    fn source(&mut self) -> Buffer {
        Buffer::at(self.source.as_mut_ptr()).unwrap()
    }

    fn put(&mut self, block: usize) {
        let from = self.source();
        self.post(Operation::Put {
            to: heap_address(block * BLOCK),
            from,
            shape: Strided::contiguous(BLOCK),
        });
    }

    fn put_with_signal(&mut self, block: usize) {
        let (to, from, signal) = (heap_address(block * BLOCK), self.source(), heap_address(FLAG));
        self.post(Operation::PutSignal { to, from, bytes: BLOCK, signal, update: Atomic::Add(1) });
    }

    fn fence_and_flag(&mut self, value: u64) {
        self.pes[0].workers[0].protocol.fence();
        self.post(Operation::PutWord { to: heap_address(FLAG), value, bytes: 8 });
    }

    fn is_quiet(&self) -> bool {
        self.pes[0].workers[0].ledger.is_drained()
    }

    /// Whether the flag has reached `blocks`, in which case their data must be there too.
    fn has_flagged(&self, blocks: usize) -> bool {
        let heap = self.pes[1].heap();
        let is_flagged = usize::from(heap[FLAG]) == blocks;
        assert!(!is_flagged || heap[..blocks * BLOCK].chunks(BLOCK).all(|block| block == self.source));
        is_flagged
    }

    /// One-way trips. The origin is not driven before the first, so that trip carries only what its calls have sent.
    fn trips_until(&mut self, is_over: impl Fn(&Self) -> bool) -> usize {
        (1..100)
            .find(|_| {
                self.setup.network.lock().move_everything();
                for pe in &mut self.pes {
                    (0..2).for_each(|_| pe.workers[0].progress(Drive::Complete));
                }
                is_over(self)
            })
            .expect("it hangs")
    }
}

fn fabrics() -> [Limits; 4] {
    [verbs(1), verbs(4), efa(1), efa(4)]
}

#[test]
fn a_flag_behind_bulk_data_and_a_fence_arrives_with_the_data() {
    for limits in fabrics() {
        let mut pair = Pair::new(limits.clone());
        pair.put(0);
        pair.fence_and_flag(1);
        assert_eq!(pair.trips_until(|pair| pair.has_flagged(1)), 1, "{limits:?}");
    }
}

#[test]
fn a_stream_of_signalled_puts_is_complete_after_one_round_trip() {
    for limits in fabrics() {
        let mut pair = Pair::new(limits.clone());
        (0..BLOCKS).for_each(|block| pair.put_with_signal(block));
        assert_eq!(pair.trips_until(|pair| pair.has_flagged(BLOCKS)), 1, "{limits:?}");
        assert_eq!(pair.trips_until(Pair::is_quiet), 1, "{limits:?}");
    }
}

#[test]
fn bulk_data_behind_a_fence_leaves_at_once() {
    for limits in fabrics() {
        let mut pair = Pair::new(limits.clone());
        pair.put(0);
        pair.fence_and_flag(1);
        pair.pes[0].workers[0].protocol.fence();
        pair.put(1);
        pair.fence_and_flag(2);
        assert_eq!(pair.trips_until(|pair| pair.has_flagged(2)), 1, "{limits:?}");
    }
}

#[test]
fn a_striped_put_does_not_overtake_a_write_on_the_first_rail() {
    for (dropped_rule, survivor) in [(None, 1), (Some(Rule::RailsAwaitFence), 7)] {
        let mut pair = Pair::without(dropped_rule, verbs(4));
        pair.post(Operation::PutWord { to: heap_address(0), value: 7, bytes: 8 });
        pair.pes[0].workers[0].protocol.fence();
        pair.put(0);
        pair.trips_until(Pair::is_quiet);
        assert_eq!(pair.pes[1].heap()[0], survivor);
    }
}

#[test]
fn without_order_or_immediate_data_a_whole_stream_waits_for_one_round_trip() {
    let mut pair = Pair::new(Limits { reports_arrivals: false, ..efa(1) });
    (0..BLOCKS).for_each(|block| pair.put_with_signal(block));
    assert_eq!(pair.trips_until(|pair| pair.has_flagged(BLOCKS)), 3);
}

#[test]
fn more_writes_than_there_are_numbers_stay_ordered() {
    for reports_arrivals in [true, false] {
        let mut pair = Pair::new(Limits { reports_arrivals, bounce_bytes: Some(BLOCK / 64), ..efa(2) });
        (0..BLOCKS).for_each(|block| pair.put_with_signal(block));
        pair.trips_until(|pair| (1..=BLOCKS).filter(|&blocks| pair.has_flagged(blocks)).eq([BLOCKS]));
    }
}

#[test]
fn bulk_data_is_spread_evenly_over_the_rails() {
    for limits in [verbs(4), efa(4)] {
        let mut pair = Pair::new(limits);
        (0..BLOCKS).for_each(|block| pair.put(block));
        assert_eq!(pair.setup.network.lock().bytes_by_rail, [(BLOCKS + 1) * BLOCK / 4; 4]);
    }
}

#[test]
fn a_target_polls_for_as_long_as_a_transfer_needs_that() {
    let mut pair = Pair::new(Limits { needs_target_polling: true, ..efa(1) });
    let polls = |pair: &Pair| pair.pes[1].workers[0].protocol.is_polled_target();
    pair.trips_until(|pair| !polls(pair));
    pair.put(0);
    assert_eq!(pair.trips_until(polls), 1);
    assert_eq!(pair.trips_until(|pair| !polls(pair)), 2);
}

#[test]
fn only_many_small_transfers_make_their_target_pin_memory() {
    let setup = Setup { misses_for_window: 10, ..Setup::new(2, FLAG + 8, Network::in_lockstep(verbs(1), 2)) };
    let mut pair = Pair { pes: [0, 1].map(|pe| Pe::new(pe, &setup)), setup, source: Vec::new() };
    let windows = (0..12).map(|value| {
        pair.fence_and_flag(value);
        pair.trips_until(Pair::is_quiet);
        pair.setup.network.lock().registrations()
    });
    assert_eq!(windows.collect::<Vec<_>>(), [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1]);
}

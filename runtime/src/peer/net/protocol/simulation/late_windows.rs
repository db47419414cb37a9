//! A small put asks for a window and goes ahead in a packet, so the answer can outlive the put, and with it the buffer.

use super::network::Network;
use super::pe::{Pe, Setup, heap_address};
use crate::memory::Atomic;
use crate::peer::{CompletionHandle, Drive, Operation};

#[test]
fn no_window_outlives_its_buffer() {
    for seed in 0..if cfg!(miri) { 1 } else { 300 } {
        let mut random = fastrand::Rng::with_seed(seed);
        let network = Network::new(&mut random, 2);
        network.lock().limits.rdma_small = 32;
        let setup = Setup { misses_for_window: 0, ..Setup::new(2, 64, network.clone()) };
        let mut pes = [0, 1].map(|pe| Pe::new(pe, &setup));
        let step = |pes: &mut [Pe], random: &mut fastrand::Rng| match random.usize(..3) {
            2 => network.lock().tick(),
            pe => pes[pe].workers[0].progress(Drive::Complete),
        };
        for round in 0..if cfg!(miri) { 2 } else { 20 } {
            // Another thread's stream fills the target's packets, which keeps the answer in its queue.
            for _ in 0..random.u8(..2) as usize * 600 {
                let add =
                    Operation::Atomic { at: heap_address(8), width: 8, update: Atomic::Add(1), fetch: None };
                pes[1].workers[0].post(0, add, CompletionHandle::ABSENT);
            }
            for _ in 0..random.u8(1..4) {
                let put = Operation::PutWord { to: heap_address(0), value: round, bytes: 8 };
                pes[0].workers[0].post(1, put, CompletionHandle::ABSENT);
                (0..random.u8(..30)).for_each(|_| step(&mut pes, &mut random));
            }
            while !pes[0].workers[0].ledger.is_drained() {
                step(&mut pes, &mut random);
            }
            let first = random.usize(..2);
            for pe in [first, 1 - first] {
                pes[pe].workers[0].forget_heap();
                (0..random.u8(..10)).for_each(|_| step(&mut pes, &mut random));
            }
            assert_eq!(pes[1].heap()[..8], round.to_le_bytes(), "seed {seed}");
            assert_eq!(network.lock().registrations(), 0, "seed {seed}");
        }
    }
}

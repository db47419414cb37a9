//! No update is lost when a word's owner, node-local PEs and remote PEs all do atomics on it.

use std::sync::atomic::Ordering::SeqCst;

use tally::raw::context::{Atomic, Options, Signal, SignalOp, default_context};

use crate::rig::{GLOBAL_WORDS, ROUTINE, Rig, atomic, pattern, post};

const ROUNDS: u64 = 100;

pub fn on_one_word(rig: &Rig) {
    let (context, pes) = (default_context(), rig.n_pes as u64);
    for word in
        [&(|index: usize| rig.word(index)) as &dyn Fn(usize) -> _, &|index: usize| &GLOBAL_WORDS[index]]
    {
        rig.reset_words();
        let mut work_ids = 0;
        for round in 0..ROUNDS {
            (0..20).for_each(|_| post(context, word(0), Atomic::Add(3), 0));
            work_ids += atomic(context, word(1).as_ptr(), Atomic::Add(1), 0);
            atomic(context, word(2).as_ptr().cast::<u32>(), Atomic::Add(u32::MAX), 0);
            let mut expected = 0;
            loop {
                let seen =
                    atomic(context, word(3).as_ptr(), Atomic::CompareSwap { expected, new: expected + 1 }, 0);
                if std::mem::replace(&mut expected, seen) == seen {
                    break;
                }
            }
            let bit = 1 << rig.pe;
            assert_eq!(atomic(context, word(4).as_ptr(), Atomic::Or(bit), 0) & bit, 0);
            let clear = if round % 2 == 0 { Atomic::And(!bit) } else { Atomic::Xor(bit) };
            assert_eq!(atomic(context, word(4).as_ptr(), clear, 0) & bit, bit);
            // The word's owner empties it with swaps while the other PEs add to it.
            post(context, word(5), Atomic::Add(1), 0);
            if rig.pe == 0 {
                word(6).fetch_add(atomic(context, word(5).as_ptr(), Atomic::Swap(0), 0), SeqCst);
            }
            // SAFETY: the operation has no local buffer.
            unsafe {
                context.signal(ROUTINE, Signal { address: word(8).as_ptr(), value: 2, op: SignalOp::Add }, 0)
            };
        }
        post(context, word(7), Atomic::Add(work_ids), 0);
        // More at once than a lane lets race, if they become compare-swaps of the adapter.
        (0..2 * ROUNDS).for_each(|_| post(context, word(9), Atomic::FloatAdd(0.5_f64.to_bits()), 0));
        for step in 1..=2 * ROUNDS {
            post(context, word(10), Atomic::SignedMin((step * pes + rig.pe as u64).wrapping_neg()), 0);
            // Each maximum is what the word holds at least, so it changes nothing and must undo no addition.
            let before = atomic(context, word(11).as_ptr(), Atomic::Add(1), 0);
            post(context, word(11), Atomic::UnsignedMax(before + 1), 0);
        }
        rig.barrier();
        let total = ROUNDS * pes;
        let [sum, least, count] =
            [9, 10, 11].map(|index| atomic(context, word(index).as_ptr(), Atomic::Fetch, 0));
        assert_eq!(
            (f64::from_bits(sum), least.wrapping_neg(), count),
            (total as f64, 2 * total + pes - 1, 2 * total)
        );
        let mut seen = [0u64; 9];
        for (index, seen) in seen.iter_mut().enumerate() {
            // SAFETY: the results outlive the quiet.
            unsafe { context.atomic_nbi(ROUTINE, seen, word(index).as_ptr(), Atomic::Fetch, 0) };
        }
        context.quiet(ROUTINE);
        let wrapped = u64::from((total as u32).wrapping_neg());
        assert_eq!(
            seen,
            [
                60 * total,
                total,
                wrapped,
                total,
                0,
                seen[5],
                total - seen[5],
                total * (total - 1) / 2,
                2 * total
            ]
        );
    }
}

/// Threads use the default context and private ones at the same time. Each quiet returns although others keep posting.
pub fn from_threads(rig: &Rig) {
    const THREADS: usize = 4;
    const ADDS: u64 = 500;
    rig.reset_words();
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                let private = rig.context(Options { private: true, ..Options::default() });
                let context = if thread < 2 { default_context() } else { &private };
                for round in 1..=10 {
                    (0..ADDS).for_each(|_| post(context, rig.word(thread), Atomic::Add(1), rig.right(1)));
                    if round % 2 == 0 {
                        context.quiet(ROUTINE)
                    } else {
                        context.fence(ROUTINE)
                    }
                    assert_eq!(
                        atomic(context, rig.word(thread).as_ptr(), Atomic::Fetch, rig.right(1)),
                        round * ADDS
                    );
                    // Blocking transfers must finish with their buffers, even if another thread is using the worker.
                    let (data, at) = (pattern(round as usize, 100 << round), thread << 17);
                    let mut back = vec![0; data.len()];
                    rig.put(context, at, &data, rig.right(1));
                    context.quiet(ROUTINE);
                    rig.get(context, &mut back, at, rig.right(1));
                    assert!(back == data);
                }
            });
        }
    });
}

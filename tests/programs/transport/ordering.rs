//! Fence, put-with-signal and quiet, at every size class.

use std::sync::atomic::Ordering::SeqCst;

use tally::raw::context::{Atomic, Signal, SignalOp, default_context};
use tally::raw::wait_until::{Comparison, wait_until};

use crate::rig::{GLOBAL_WORDS, ROUTINE, Rig, await_at_least, boundary_sizes, pattern, put_word};

/// A flag never overtakes its data, even if the two take different lanes or lie in different segments.
pub fn fence_and_signal(rig: &Rig) {
    let (context, pe) = (default_context(), rig.right(1));
    rig.reset_words();
    rig.write(rig.last_word().addr() - rig.at(0).addr(), &[0; 8]);
    rig.barrier();
    let (flags, mut turn) = ([rig.word(0).as_ptr(), GLOBAL_WORDS[0].as_ptr(), rig.last_word()], 0);
    for (round, bytes) in boundary_sizes(rig.largest.min(1 << 20)).into_iter().enumerate() {
        for form in 0..4 {
            turn += 1;
            let (data, flag) = (pattern(turn as usize, bytes), flags[(round + form) % flags.len()]);
            let (mut source, signal) =
                (rig.local(0, data.clone()), Signal { address: flag, value: turn, op: SignalOp::Set });
            // SAFETY: the source outlives the barrier.
            unsafe {
                match form {
                    0 | 1 => {
                        context.put_nbi(ROUTINE, rig.at(0), source.as_ptr(), bytes, pe);
                        context.fence(ROUTINE);
                        if form == 0 {
                            context.put_value(ROUTINE, flag, turn, pe)
                        } else {
                            context.atomic_post(ROUTINE, flag, Atomic::Swap(turn), pe)
                        }
                    }
                    2 => context.put_signal_nbi(ROUTINE, rig.at(0), source.as_ptr(), bytes, signal, pe),
                    _ => {
                        // A small put, then a fence, then a large one over it.
                        rig.put(context, 0, &[0xEE; 8][..bytes.min(8)], pe);
                        context.fence(ROUTINE);
                        context.put_signal(ROUTINE, rig.at(0), source.as_ptr(), bytes, signal, pe);
                    }
                }
            }
            wait_until(ROUTINE, flag.cast_const(), Comparison::Ge, turn);
            assert!(rig.read(0, bytes) == data, "form {form} with {bytes} bytes");
            rig.barrier();
        }
    }
}

/// PE A puts to B, calls quiet and sets a flag on C. C must then find the data on B, which makes no library call.
pub fn quiet_reaches_third_parties(rig: &Rig) {
    let (context, holder, reader) = (
        default_context(),
        rig.n_pes - 1,
        rig.n_pes / 2 - usize::from(rig.n_pes > 1 && rig.n_pes.is_multiple_of(2)),
    );
    let sizes = boundary_sizes(rig.largest.min(1 << 20));
    rig.reset_words();
    for (turn, &bytes) in (1..).zip(&sizes) {
        let data = pattern(turn as usize, bytes);
        if rig.pe == 0 {
            await_at_least(rig.word(1), turn - 1);
            rig.put(context, 0, &data, holder as i32);
            context.quiet(ROUTINE);
            put_word(context, rig.word(0), turn, reader as i32);
        }
        if rig.pe == reader {
            await_at_least(rig.word(0), turn);
            let mut seen = vec![0; bytes];
            rig.get(context, &mut seen, 0, holder as i32);
            assert!(seen == data, "{bytes} bytes were not visible after a quiet");
            [0, holder].into_iter().for_each(|pe| put_word(context, rig.word(1), turn, pe as i32));
        }
    }
    if rig.pe == holder {
        crate::progress::sleep_until(|| rig.word(1).load(SeqCst) == sizes.len() as u64);
    }
}

pub fn scalars_do_not_tear(rig: &Rig) {
    rig.reset_words();
    let last = (rig.n_pes - 1) as i32;
    if rig.pe == 0 {
        (0..20_000u64)
            .for_each(|round| put_word(default_context(), rig.word(0), (round % 2).wrapping_neg(), last));
        default_context().fence(ROUTINE);
        put_word(default_context(), rig.word(1), 1, last);
    }
    while rig.pe as i32 == last && rig.word(1).load(SeqCst) == 0 {
        (0..1000).for_each(|_| assert!([0, u64::MAX].contains(&rig.word(0).load(SeqCst))));
        std::thread::yield_now();
    }
}

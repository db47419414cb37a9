//! Streams of small operations from several threads at once, each on a private context.

use std::sync::Barrier;
use std::sync::atomic::AtomicU64;

use tally::raw::context::{Atomic, Context, Options};

use crate::progress::sleep_until;
use crate::rig::{ROUTINE, Rig, atomic, pattern, post, put_word};

const THREADS: usize = 3;
const ROUNDS: u64 = 12;
/// The size of each thread's part of the area. A put of this size takes the RDMA lane.
const BYTES: usize = 1 << 18;
/// The operations in a stream. This is not a multiple of a batch, so each stream ends with operations still queued.
const LENGTH: u64 = 4999;

pub fn keep_order_and_counts(rig: &Rig) {
    let together = Barrier::new(THREADS);
    rig.reset_words();
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let together = &together;
            scope.spawn(move || {
                // Each round makes new contexts, which also tests workers that earlier contexts have used.
                for round in 1..=ROUNDS {
                    together.wait();
                    stream_before_bulk(rig, thread, round);
                    together.wait();
                    counted_stream(rig, thread, round);
                }
            });
        }
    });
}

fn put_words(rig: &Rig, context: &Context, thread: usize, value: u64) {
    // SAFETY: an aligned word of the area, which is never freed.
    let word =
        |index: u64| unsafe { AtomicU64::from_ptr(rig.at(thread * BYTES + 8 * index as usize).cast()) };
    (0..LENGTH).for_each(|index| put_word(context, word(index), value, rig.right(1)));
}

/// A stream before a fence never overwrites the stream or the bulk put that follows the fence.
fn stream_before_bulk(rig: &Rig, thread: usize, round: u64) {
    let context = rig.context(Options { private: true, ..Options::default() });
    let (data, mut back) = (pattern(round as usize, BYTES), vec![0; BYTES]);
    put_words(rig, &context, thread, u64::MAX);
    context.fence(ROUTINE);
    rig.put(&context, thread * BYTES, &data, rig.right(1));
    context.quiet(ROUTINE);
    rig.get(&context, &mut back, thread * BYTES, rig.right(1));
    assert!(back == data, "a stream overtook the bulk put after its fence");

    for value in [u64::MAX, 0] {
        put_words(rig, &context, thread, value);
        context.fence(ROUTINE);
    }
    context.quiet(ROUTINE);
    rig.get(&context, &mut back, thread * BYTES, rig.right(1));
    assert!(back[..8 * LENGTH as usize].iter().all(|&byte| byte == 0), "two streams changed places");
}

/// Each kind of call raises its own counter, even though no thread calls the library after its stream.
fn counted_stream(rig: &Rig, thread: usize, round: u64) {
    let counted = rig.counted_with(Options { private: true, ..Options::default() });
    let (context, sum, pe) = (&counted.context, rig.word(thread), rig.right(1));
    for index in 0..LENGTH {
        post(context, sum, Atomic::Add(1), pe);
        (0..index % 2).for_each(|_| put_word(context, rig.word(THREADS + thread), index, pe));
    }
    sleep_until(|| counted.counters[0].read() >= LENGTH / 2 && counted.counters[2].read() >= LENGTH);
    context.quiet(ROUTINE);
    counted.assert_counts([LENGTH / 2, 0, LENGTH]);
    assert_eq!(atomic(context, sum.as_ptr(), Atomic::Fetch, pe), round * LENGTH);
}

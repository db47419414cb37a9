//! Checks data between pairs of PEs, within nodes too, and times each kind of path as a program would see it.

use std::slice;
use std::time::{Duration, Instant};

use anyhow::Result;
use tally::raw::context::{Context, default_context};
use tally::raw::job::Job;
use tally::raw::memory::Atomic;
use tally::raw::{heap, team};

use super::SELF_TEST;
use super::pairs::{CHECKED_SIZES, pattern};

const BULK_BYTES: usize = 1 << 20;
const TIME_PER_FIGURE: Duration = Duration::from_millis(50);
/// How many targets each PE checks. The time of the test must not grow with the PEs of a node.
const MOST_TARGETS: usize = 128;

struct Bench {
    job: &'static Job,
    context: &'static Context,
    /// A symmetric block of `BULK_BYTES`, for puts and gets.
    block: *mut u8,
    /// A symmetric word, for atomics.
    word: *mut u64,
}

/// Collective. Returns this PE's first fault, and on PE 0 what to tell if no PE has one.
pub fn test(job: &'static Job) -> Result<(Vec<String>, String)> {
    let bench = Bench {
        job,
        context: default_context(),
        block: heap::try_allocate(SELF_TEST, BULK_BYTES, 4096, true)?.as_ptr(),
        word: heap::try_allocate(SELF_TEST, 8, 8, true)?.as_ptr().cast(),
    };
    let targets = job.n_pes.min(MOST_TARGETS);
    let fault = bench.check_pairs(targets);
    let all = if targets == job.n_pes { "all " } else { "" };
    let mut text = format!(
        "\nPuts, gets and atomics are correct for {all}{} pairs of source and target PE.",
        job.n_pes * targets
    );
    if job.pe == 0 {
        text.extend(bench.timed_pes().into_iter().map(|pe| bench.time(pe)));
    }
    Ok((fault.into_iter().collect(), text))
}

impl Bench {
    /// In round `shift`, each PE is the only one to touch the PE that many places after it.
    fn check_pairs(&self, rounds: usize) -> Option<String> {
        let (me, n_pes, mut fault) = (self.job.pe, self.job.n_pes, None);
        let mut expect = |is_right: bool, what: &str, pe: usize| {
            if !is_right {
                let path = self.job.describe_path(pe);
                fault.get_or_insert(format!("on PE {me}, {what} PE {pe} over {path} gave wrong data"));
            }
        };
        for shift in 0..rounds {
            let (to, from) = ((me + shift) % n_pes, (me + n_pes - shift) % n_pes);
            for bytes in CHECKED_SIZES {
                let (sent, mut fetched) = (pattern(me * n_pes + to, bytes), vec![0u8; bytes]);
                // SAFETY: every buffer has `bytes`. The block is read after the barrier that completes the put to
                // it, and `received` is last used before the barrier that lets the next put start.
                let received = unsafe {
                    self.context.put(SELF_TEST, self.block, sent.as_ptr(), bytes, to as i32);
                    team::barrier_all(SELF_TEST);
                    self.context.get(SELF_TEST, fetched.as_mut_ptr(), self.block, bytes, to as i32);
                    slice::from_raw_parts(self.block, bytes)
                };
                expect(
                    received == pattern(from * n_pes + me, bytes),
                    &format!("a put of {bytes} bytes from"),
                    from,
                );
                expect(fetched == sent, &format!("a get of {bytes} bytes from"), to);
                team::barrier_all(SELF_TEST);
            }
            // SAFETY: `word` is an aligned, symmetric `u64` that only atomics touch.
            let earlier = unsafe { self.context.atomic(SELF_TEST, self.word, Atomic::Add(1), to as i32) };
            expect(earlier == shift as u64, "an atomic add on", to);
        }
        team::barrier_all(SELF_TEST);
        fault
    }

    /// The targets to time from PE 0: another PE on its node, and one on the next node.
    fn timed_pes(&self) -> Vec<usize> {
        let layout = self.job.layout();
        let others = (1..layout.n_nodes()).take(1).map(|node| &layout.members(node)[0]);
        layout.members(0).get(1).into_iter().chain(others).map(|&pe| pe as usize).collect()
    }

    fn time(&self, pe: usize) -> String {
        let (context, target) = (self.context, pe as i32);
        // SAFETY: the block and the word are symmetric, and nobody else uses them now.
        let [put, get, add, bulk_put, bulk_get] = unsafe {
            let put = |bytes: usize| {
                context.put_nbi(SELF_TEST, self.block, self.block, bytes, target);
                context.quiet(SELF_TEST);
            };
            let get = |bytes: usize| context.get(SELF_TEST, self.block, self.block, bytes, target);
            [
                microseconds(|| put(8)),
                microseconds(|| get(8)),
                microseconds(|| _ = context.atomic(SELF_TEST, self.word, Atomic::Add(1), target)),
                microseconds(|| put(BULK_BYTES)),
                microseconds(|| get(BULK_BYTES)),
            ]
        };
        let [put_rate, get_rate] = [bulk_put, bulk_get].map(|time| BULK_BYTES as f64 / time);
        format!(
            "\nPE 0 to PE {pe}: {}\n  8 bytes: put and quiet {put:.3} us, get {get:.3} us, fetch-add {add:.3} us\n  \
             1 MiB: put {put_rate:.0} MB/s, get {get_rate:.0} MB/s",
            self.job.describe_path(pe)
        )
    }
}

/// The mean time of `operation`. It runs in batches of doubling size, so that reading the clock adds almost nothing.
fn microseconds(operation: impl Fn()) -> f64 {
    operation();
    let (started, mut count) = (Instant::now(), 0u64);
    while started.elapsed() < TIME_PER_FIGURE {
        (0..=count).for_each(|_| operation());
        count = 2 * count + 1;
    }
    started.elapsed().as_secs_f64() * 1e6 / count as f64
}

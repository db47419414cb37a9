//! The atomic benchmarks. Every iteration moves each target word on by a known step, so both the fetched
//! values and the final ones can be checked.

use std::cell::Cell;

use anyhow::Result;
use tally::domain::Domain;
use tally::{Atomic, Event, Integer};

use crate::method::{Bench, Completions, Sample};
use crate::placement::{holds, with_array};
use crate::report::Column;

const STEP: u64 = 3;

/// `u32` or `u64`.
trait Word: Integer + PartialEq {
    fn wrap(value: u64) -> Self;
}

impl Word for u32 {
    fn wrap(value: u64) -> Self {
        value as u32
    }
}

impl Word for u64 {
    fn wrap(value: u64) -> Self {
        value
    }
}

/// The target words, and what an initiator knows of them.
struct Targets<'a, T, D> {
    bench: &'a Bench<'a>,
    words: &'a [Atomic<T, D>],
    step: u64,
}

impl<T: Word, D: Domain> Targets<'_, T, D> {
    /// `iteration(words, base)` updates the words, which hold `base + index`, and says whether it fetched that.
    fn measure(self, mut iteration: impl FnMut(&[Atomic<T, D>], u64) -> bool) -> Sample<()> {
        let (base, fetched_right) = (Cell::new(0), Cell::new(true));
        let start = |seed: u64| 1000 * (seed + 1);
        let prepare = |seed: u64| {
            base.set(start(seed));
            // A counter that is bound to the default context must not count these.
            let context = self.bench.world.private_context();
            for (word, value) in self.words.iter().zip(base.get()..) {
                context.store(word, T::wrap(value), self.bench.world.pe());
            }
            context.quiet();
        };
        let body = |iterations: u64| {
            for _ in 0..if self.bench.initiates() { iterations } else { 0 } {
                fetched_right
                    .set(iteration(self.words, base.replace(base.get() + self.step)) & fetched_right.get());
            }
        };
        let check = |seed: u64, iterations: u64| {
            let moved = if self.bench.initiates() { 0 } else { iterations * self.step };
            fetched_right.get() && holds(self.words, |index| T::wrap(start(seed) + moved + index as u64))
        };
        self.bench.measure(size_of_val(self.words), prepare, body, check)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Accumulate,
    GetAccumulate,
    FetchAdd,
    CompareSwap,
}

/// OpenSHMEM has no vector atomics, so a message is one operation on each of its 64-bit words.
pub fn latency(bench: &mut Bench, update: Update) -> Result<()> {
    let is_vector = matches!(update, Update::Accumulate | Update::GetAccumulate);
    let sizes = if is_vector { bench.sizes(8, 4 << 20)? } else { vec![8] };
    let (world, [_, placement]) = (bench.world, bench.options.placements());
    bench.report.begin_one_sided("u64", Column::LATENCY);
    for size in sizes {
        let sample = with_array!(placement, world.(alloc_atomic | alloc_device_atomic)::<u64>(size / 8), |words| {
            time_update(bench, words, update)
        });
        bench.report.row(size, &[sample.latency()], sample.run);
    }
    Ok(())
}

fn time_update(bench: &Bench, words: &[Atomic<u64, impl Domain>], update: Update) -> Sample<()> {
    let (world, partner) = (bench.world, bench.partner());
    let completions = Completions::bind(world, Event::Atomic);
    let mut fetched = vec![0; words.len()];
    let checks_fetched = bench.options.validate && update != Update::Accumulate;
    let sample = Targets { bench, words, step: STEP }.measure(|words, base| {
        world.scope(|scope| {
            for (word, before) in words.iter().zip(&mut fetched) {
                match update {
                    Update::Accumulate => world.add(word, STEP, partner),
                    Update::GetAccumulate | Update::FetchAdd => scope.fetch_add(before, word, STEP, partner),
                    Update::CompareSwap => scope.compare_swap(before, word, base, base + STEP, partner),
                }
            }
            completions.wait_for(words.len());
        });
        !checks_fetched || fetched.iter().zip(base..).all(|(&before, expected)| before == expected)
    });
    completions.confirm(sample)
}

pub fn rates(bench: &mut Bench) -> Result<()> {
    let columns = [Column::figure("Million ops/s", "million_ops_per_s"), Column::LATENCY];
    bench.report.begin_paired("", Column::label("# Operation", "operation", 20), &columns);
    let (world, [_, placement]) = (bench.world, bench.options.placements());
    let window = bench.options.window_size.unwrap_or(500);
    with_array!(placement, world.(alloc_atomic | alloc_device_atomic)::<u32>(window), |words| {
        rates_of(bench, words, "shmem_int")
    });
    with_array!(placement, world.(alloc_atomic | alloc_device_atomic)::<u64>(window), |words| {
        rates_of(bench, words, "shmem_longlong")
    });
    Ok(())
}

fn rates_of<T: Word>(bench: &mut Bench, words: &[Atomic<T, impl Domain>], prefix: &str) {
    let (world, pe) = (bench.world, bench.partner());
    let name = |operation: &str| format!("{prefix}_{operation}");
    let (one, step) = (T::wrap(1), T::wrap(STEP));
    rate(bench, words, name("fadd"), STEP, |word, _, _| Some(world.fetch_add(word, step, pe)));
    rate(bench, words, name("finc"), 1, |word, _, _| Some(world.fetch_add(word, one, pe)));
    rate(bench, words, name("add"), STEP, |word, _, _| nothing(|| world.add(word, step, pe)));
    rate(bench, words, name("inc"), 1, |word, _, _| nothing(|| world.add(word, one, pe)));
    rate(bench, words, name("cswap"), STEP, |word, now, next| Some(world.compare_swap(word, now, next, pe)));
    rate(bench, words, name("swap"), STEP, |word, _, next| Some(world.swap(word, next, pe)));
    rate(bench, words, name("set"), STEP, |word, _, next| nothing(|| world.store(word, next, pe)));
    rate(bench, words, name("fetch"), 0, |word, _, _| Some(world.load(word, pe)));
}

/// What an operation that does not fetch returns.
fn nothing<T>(operation: impl FnOnce()) -> Option<T> {
    operation();
    None
}

/// `operation(word, now, next)` takes a word from one value to the next.
fn rate<T: Word, D: Domain>(
    bench: &mut Bench,
    words: &[Atomic<T, D>],
    name: String,
    step: u64,
    operation: impl Fn(&Atomic<T, D>, T, T) -> Option<T>,
) {
    let sample = Targets { bench, words, step }.measure(|words, base| {
        let mut fetched_right = true;
        for (word, now) in words.iter().zip(base..) {
            fetched_right &=
                operation(word, T::wrap(now), T::wrap(now + step)).is_none_or(|got| got == T::wrap(now));
        }
        bench.world.quiet();
        fetched_right
    });
    let latency = sample.latency() / words.len() as f64;
    let figures =
        [bench.sum_over_initiators(1.0 / latency), bench.sum_over_initiators(latency) / bench.pairs() as f64];
    bench.report.row(name, &figures, sample.run);
}

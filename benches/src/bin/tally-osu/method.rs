//! What all ports share: message sizes, partners, warming up, timing and validation.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tally::{Counter, Event, Reduction, World};

use crate::options::{Options, SizeRange};
use crate::report::{Report, Run};

/// Above this many bytes OSU takes fewer iterations.
pub const LARGE_MESSAGE: usize = 8192;
/// Long enough to resolve a fraction of a nanosecond in the fastest operation.
const LEAST_TIME: Duration = Duration::from_millis(50);
const LEAST_ITERATIONS: u64 = 5;

pub struct Bench<'a> {
    pub world: &'a World,
    pub options: &'a Options,
    pub report: Report<'a>,
}

/// One row's timed iterations on this PE.
pub struct Sample<T> {
    pub run: Run,
    pub elapsed: Duration,
    /// What the timed call of the body returned.
    pub result: T,
}

impl<T> Sample<T> {
    /// The microseconds of `total` that fall to one iteration.
    pub fn each(&self, total: Duration) -> f64 {
        total.as_secs_f64() * 1e6 / self.run.iterations as f64
    }

    pub fn latency(&self) -> f64 {
        self.each(self.elapsed)
    }
}

impl Bench<'_> {
    /// The sizes that `-m` selects, in whole elements of `unit` bytes.
    pub fn sizes(&self, unit: usize, usual_most: usize) -> Result<Vec<usize>> {
        let SizeRange { least, most } = self.options.message_size.unwrap_or_default();
        let least = least.unwrap_or(1).next_multiple_of(unit);
        let most = most.unwrap_or(usual_most.max(least));
        ensure!(least <= most, "-m selects no size: the least is {least} bytes and the greatest {most}");
        let doubling = std::iter::successors(Some(least), |size| Some(unit.max(2 * size)));
        Ok(doubling.take_while(|&size| size <= most).collect())
    }

    /// The lower half of the PEs initiate, each to its partner in the upper half.
    pub fn initiates(&self) -> bool {
        self.world.pe() < self.pairs()
    }

    pub fn partner(&self) -> usize {
        (self.world.pe() + self.pairs()) % self.world.n_pes()
    }

    pub fn pairs(&self) -> usize {
        self.world.n_pes() / 2
    }

    pub fn sum_over_initiators(&self, value: f64) -> f64 {
        self.world.reduce_value(if self.initiates() { value } else { 0.0 }, Reduction::SUM)
    }

    /// Collectively measures `body(iterations)`, one of which moves about `bytes`.
    ///
    /// `prepare(seed)` gives the buffers fresh contents. `check(seed, iterations)` says whether they are right
    /// after that many iterations.
    pub fn measure<T>(
        &self,
        bytes: usize,
        prepare: impl Fn(u64),
        mut body: impl FnMut(u64) -> T,
        check: impl Fn(u64, u64) -> bool,
    ) -> Sample<T> {
        let (world, options) = (self.world, self.options);
        let mut timed = |iterations: u64| {
            world.barrier();
            let start = Instant::now();
            let result = body(iterations);
            let elapsed = start.elapsed();
            // Not a barrier, which would complete whatever the body had left unfinished.
            world.sync();
            Sample { run: Run { iterations, is_valid: true }, elapsed, result }
        };
        prepare(0);
        let mut done = options.warmup.unwrap_or(if bytes > LARGE_MESSAGE { 10 } else { 100 });
        timed(done);
        let mut iterations = options.iterations.unwrap_or(LEAST_ITERATIONS);
        let mut sample = loop {
            let sample = timed(iterations);
            done += iterations;
            let share = world.reduce_value(sample.elapsed.div_duration_f64(LEAST_TIME), Reduction::MAX);
            if options.iterations.is_some() || share >= 1.0 {
                break sample;
            }
            iterations = (iterations as f64 * (1.2 / share).min(100.0)).ceil() as u64;
        };
        if options.validate {
            let mut is_valid = check(0, done);
            // Repeated iterations carry the same bytes, so one more has to succeed alone.
            prepare(1);
            timed(1);
            is_valid &= check(1, 1);
            sample.run.is_valid = holds_everywhere(world, is_valid);
        }
        sample
    }
}

/// A counter bound to the default context, and the number of operations that it should reach.
pub struct Completions<'a> {
    world: &'a World,
    event: Event,
    counter: Counter<'a>,
    issued: Cell<u64>,
}

impl<'a> Completions<'a> {
    pub fn bind(world: &'a World, event: Event) -> Self {
        let counter = world.counter();
        world.bind(&[event], &counter);
        Self { world, event, counter, issued: Cell::new(0) }
    }

    /// Waits for the `operations` that were just issued.
    #[inline]
    pub fn wait_for(&self, operations: usize) {
        self.issued.set(self.issued.get() + operations as u64);
        // The other PEs could not be told of a returned error; a panic ends the job.
        self.counter.wait(self.issued.get()).unwrap_or_else(|error| panic!("{error}"));
    }

    /// Collectively unbinds; the sample is valid only if every PE counted exactly what it issued.
    pub fn confirm<T>(self, mut sample: Sample<T>) -> Sample<T> {
        self.world.unbind(&[self.event]);
        sample.run.is_valid &= holds_everywhere(self.world, self.counter.read() == self.issued.get());
        sample
    }
}

fn holds_everywhere(world: &World, holds_here: bool) -> bool {
    world.reduce_value(u32::from(holds_here), Reduction::MIN) == 1
}

/// Contents that differ between neighbouring and distant positions, between PEs and between seeds.
pub fn pattern(seed: u64, pe: usize, index: usize) -> u8 {
    let scrambled = ((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
    scrambled.wrapping_add((pe as u8).wrapping_mul(3)).wrapping_add((seed as u8).wrapping_mul(101))
}

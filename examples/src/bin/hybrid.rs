//! Threads inside each PE: a histogram in which every rayon worker has a private context.
#![forbid(unsafe_code)]

use rayon::prelude::*;
use tally::{Atomic, Distributed, Distribution, Slot};

const SAMPLES: usize = 50_000;
const BINS: usize = 64;

fn sample(index: usize) -> u64 {
    fastrand::Rng::with_seed(index as u64).u64(..)
}

fn bin(sample: u64) -> usize {
    sample.count_ones() as usize % BINS
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let samples = Distributed::<Slot<u64>>::new(&world, SAMPLES, Distribution::Block)?;
    let histogram = Distributed::<Atomic<u64>>::new(&world, BINS, Distribution::Cyclic)?;

    samples
        .local()
        .par_iter()
        .enumerate()
        .for_each(|(position, slot)| slot.set(sample(samples.global_index(position))));

    world.with_workers(|workers| {
        samples.local().par_iter().for_each(|slot| {
            let (count, pe) = histogram.at(bin(slot.get()));
            workers.context().add(count, 1, pe);
        });
    });
    world.barrier();

    if world.pe() == 0 {
        let mut expected = [0; BINS];
        (0..SAMPLES).for_each(|index| expected[bin(sample(index))] += 1);
        assert_eq!(histogram.gather(&Vec::from_iter(0..BINS)), expected);
        println!("hybrid: ok");
    }
    world.finalize();
    Ok(())
}

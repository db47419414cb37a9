//! Random-access updates (GUPS): every PE XORs random values into a table that is spread over all of them.
#![forbid(unsafe_code)]

use std::time::Instant;

use tally::{Atomic, Distributed, Distribution, World};

const TABLE_WORDS: usize = 1 << 16;
const UPDATES_PER_PE: usize = 1 << 15;

/// The updates of one PE, as index and value.
fn updates(pe: usize) -> impl Iterator<Item = (usize, u64)> {
    let mut random = fastrand::Rng::with_seed(pe as u64);
    (0..UPDATES_PER_PE).map(move |_| (random.usize(..TABLE_WORDS), random.u64(..)))
}

fn update(world: &World, table: &Distributed<Atomic<u64>>) {
    for (index, value) in updates(world.pe()) {
        let (word, pe) = table.at(index);
        // This does not wait, so updates to another node share packets.
        world.xor(word, value, pe);
    }
    world.barrier();
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let table = Distributed::new(&world, TABLE_WORDS, Distribution::Block)?;

    let start = Instant::now();
    update(&world, &table);
    let rate = (UPDATES_PER_PE * world.n_pes()) as f64 / start.elapsed().as_secs_f64();

    let mut expected = vec![0; TABLE_WORDS];
    (0..world.n_pes()).flat_map(updates).for_each(|(index, value)| expected[index] ^= value);
    for (position, word) in table.local().iter().enumerate() {
        assert_eq!(word.get(), expected[table.global_index(position)]);
    }

    world.barrier();
    if world.pe() == 0 {
        println!("{:.4} billion updates a second\ngups: ok", rate / 1e9);
    }
    world.finalize();
    Ok(())
}

//! A distributed hash table that counts keys, with open addressing and no lock.
#![forbid(unsafe_code)]

use std::collections::HashMap;

use tally::{Atomic, Distributed, Distribution, World};

const CAPACITY: usize = 1024;
const KEYS_PER_PE: usize = 400;
/// No key is zero, so a new table is empty.
const VACANT: u64 = 0;

struct Table<'w> {
    world: &'w World,
    keys: Distributed<'w, Atomic<u64>>,
    counts: Distributed<'w, Atomic<u64>>,
}

impl<'w> Table<'w> {
    fn new(world: &'w World) -> tally::Result<Self> {
        let column = || Distributed::new(world, CAPACITY, Distribution::Cyclic);
        Ok(Self { world, keys: column()?, counts: column()? })
    }

    /// The bucket of `key`, which claims a vacant one if no PE has inserted it yet.
    fn bucket(&self, key: u64) -> usize {
        let home = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        let mut probes = (home..home + CAPACITY).map(|bucket| bucket % CAPACITY);
        let claim = |&bucket: &usize| {
            let (word, pe) = self.keys.at(bucket);
            [VACANT, key].contains(&self.world.compare_swap(word, VACANT, key, pe))
        };
        probes.find(claim).expect("the table is full")
    }
}

fn keys_of(pe: usize) -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(pe as u64);
    (0..KEYS_PER_PE).map(move |_| random.u64(1..500).pow(3))
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let table = Table::new(&world)?;

    let buckets: Vec<usize> = keys_of(world.pe()).map(|key| table.bucket(key)).collect();
    table.counts.scatter_add(&buckets, &[1; KEYS_PER_PE]);
    world.barrier();

    if world.pe() == 0 {
        let all: Vec<usize> = (0..CAPACITY).collect();
        let entries = table.keys.gather(&all).into_iter().zip(table.counts.gather(&all));
        let mut expected = HashMap::new();
        (0..world.n_pes()).flat_map(keys_of).for_each(|key| *expected.entry(key).or_default() += 1);
        assert_eq!(entries.filter(|&(key, _)| key != VACANT).collect::<HashMap<_, _>>(), expected);
        println!("hash_table: ok");
    }
    world.finalize();
    Ok(())
}

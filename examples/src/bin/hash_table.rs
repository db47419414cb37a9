//! A distributed hash table that counts keys. Each PE owns the keys that hash to it, in an ordinary `HashMap`, and the
//! others reach them through mailboxes.
#![forbid(unsafe_code)]

use std::collections::HashMap;

use tally::{Batch, World};

const KEYS_PER_PE: usize = 20_000;

fn owner(world: &World, key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % world.n_pes()
}

fn keys_of(pe: usize) -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(pe as u64);
    (0..KEYS_PER_PE).map(move |_| random.u64(1..5000).pow(3))
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;

    let mut table: HashMap<u64, u64> = HashMap::new();
    world.mailbox(
        |keys: Batch<u64>| keys.iter().for_each(|&key| *table.entry(key).or_default() += 1),
        |inserts| keys_of(world.pe()).for_each(|key| inserts.send(key, owner(&world, key))),
    )?;

    // A look-up is a request and a reply. The mailbox for replies is the outer one, so that it outlasts the requests.
    let mut found = HashMap::new();
    let note = |replies: Batch<[u64; 2]>| found.extend(replies.iter().map(|&[key, count]| (key, count)));
    world.mailbox(note, |replies| {
        world.mailbox(
            |keys: Batch<u64>| keys.iter().for_each(|&key| replies.send([key, table[&key]], keys.sender())),
            |requests| keys_of(world.pe()).for_each(|key| requests.send(key, owner(&world, key))),
        )
    })??;

    let mut expected: HashMap<u64, u64> = keys_of(world.pe()).map(|key| (key, 0)).collect();
    for key in (0..world.n_pes()).flat_map(keys_of) {
        expected.entry(key).and_modify(|count| *count += 1);
    }
    assert_eq!(found, expected);
    world.barrier();
    if world.pe() == 0 {
        println!("hash_table: ok");
    }
    world.finalize();
    Ok(())
}

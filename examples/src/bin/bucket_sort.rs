//! A bucket sort: each PE owns a range of keys, receives those from all PEs, and sorts them as a plain slice.
#![forbid(unsafe_code)]

use tally::Reduction;

const KEYS_PER_PE: usize = 10_000;
const KEY_LIMIT: u32 = 1 << 20;

fn keys_of(pe: usize) -> impl Iterator<Item = u32> {
    let mut random = fastrand::Rng::with_seed(pe as u64);
    (0..KEYS_PER_PE).map(move |_| random.u32(..KEY_LIMIT))
}

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let (me, n_pes) = (world.pe(), world.n_pes());
    let owner = |key: u32| key as usize * n_pes / KEY_LIMIT as usize;
    let mut buckets = vec![Vec::new(); n_pes];
    keys_of(me).for_each(|key| buckets[owner(key)].push(key));

    // Reserve room at each owner, and so learn how much the fullest one needs.
    let filled = world.alloc_atomic::<usize>(1)?;
    let starts: Vec<usize> =
        (0..n_pes).map(|pe| world.fetch_add(&filled[0], buckets[pe].len(), pe)).collect();
    world.barrier();
    let received = filled[0].get();
    let inbox = world.alloc::<u32>(world.reduce_value(received, Reduction::MAX))?;

    world.scope(|scope| {
        for (pe, bucket) in buckets.iter().enumerate() {
            scope.put(&inbox[starts[pe]..][..bucket.len()], bucket, pe);
        }
    });

    // Once no PE can write to it, the inbox is an ordinary slice.
    let mut inbox = inbox.into_exclusive();
    let sorted = &mut inbox[..received];
    sorted.sort_unstable();

    let mut expected: Vec<u32> = (0..n_pes).flat_map(keys_of).filter(|&key| owner(key) == me).collect();
    expected.sort_unstable();
    assert_eq!(sorted, expected);
    world.finalize();
    if me == 0 {
        println!("bucket_sort: ok");
    }
    Ok(())
}

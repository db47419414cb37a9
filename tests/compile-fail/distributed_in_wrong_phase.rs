use tally::{Atomic, Distributed, Distribution};

fn main() {
    let world = tally::init().unwrap();
    let array = Distributed::<Atomic<u64>>::new(&world, 9, Distribution::Block).unwrap();
    let (word, pe) = array.at(0);
    let frozen = array.into_frozen();
    world.add(word, 1, pe);
    let part = frozen.local();
    let _open = frozen.into_shared();
    println!("{part:?}");
}

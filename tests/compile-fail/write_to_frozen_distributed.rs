use tally::{Distributed, Distribution, Slot};

fn main() {
    let world = tally::init().unwrap();
    let frozen = Distributed::<Slot<u64>>::new(&world, 9, Distribution::Block).unwrap().into_frozen();
    frozen.scatter(&[0], &[1]);
    frozen.into_exclusive().gather(&[0]);
}

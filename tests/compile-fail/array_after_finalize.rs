fn main() {
    let world = tally::init().unwrap();
    let data = world.alloc::<u8>(1).unwrap();
    world.finalize();
    data[0].get();
}

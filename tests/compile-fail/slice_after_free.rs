fn main() {
    let world = tally::init().unwrap();
    let data = world.alloc::<u8>(8).unwrap();
    let half = &data[..4];
    data.free();
    world.put(half, &[0; 4], 0);
}

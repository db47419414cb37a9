fn main() {
    let world = tally::init().unwrap();
    let own = world.alloc::<u32>(1).unwrap().into_exclusive();
    world.put(&own, &[1], 0);
}

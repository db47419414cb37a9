fn main() {
    let world = tally::init().unwrap();
    let flags = world.alloc::<bool>(8);
}

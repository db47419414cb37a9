fn main() {
    let world = tally::init().unwrap();
    let arrived = world.alloc_atomic::<u64>(1).unwrap();
    let arrivals = arrived[0].counter();
    arrived.free();
    arrivals.read();
}

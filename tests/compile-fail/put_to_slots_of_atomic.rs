fn main() {
    let world = tally::init().unwrap();
    let tickets = world.alloc_atomic::<u64>(1).unwrap();
    world.put(tickets.slots(), &[1], 0);
}

fn main() {
    let world = tally::init().unwrap();
    let table = world.alloc::<u32>(1).unwrap().into_frozen();
    world.put(table.slots(), &[1], 0);
}

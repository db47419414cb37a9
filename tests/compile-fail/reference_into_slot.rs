fn main() {
    let world = tally::init().unwrap();
    let data = world.alloc::<u32>(8).unwrap();
    let reference: &u32 = &*data[0];
}

fn main() {
    let world = tally::init().unwrap();
    let level = world.alloc_atomic::<f64>(1).unwrap();
    world.fetch_add(&level[0], 0.5, 0);
}

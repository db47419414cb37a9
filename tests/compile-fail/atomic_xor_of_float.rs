fn main() {
    let world = tally::init().unwrap();
    let level = world.alloc_atomic::<f64>(1).unwrap();
    world.xor(&level[0], 1.0, 0);
}

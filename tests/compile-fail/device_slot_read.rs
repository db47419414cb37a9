fn main() {
    let world = tally::init().unwrap();
    let field = world.alloc_device::<f32>(1).unwrap();
    field[0].get();
}

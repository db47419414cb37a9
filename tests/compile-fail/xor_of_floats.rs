fn main() {
    let world = tally::init().unwrap();
    world.reduce_value(1.5_f64, tally::Reduction::XOR);
}

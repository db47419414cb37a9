fn main() {
    let world = tally::init().unwrap();
    let mut kept = None;
    world.scope(|scope| kept = Some(scope));
}

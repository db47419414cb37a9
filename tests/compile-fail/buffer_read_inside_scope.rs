fn main() {
    let world = tally::init().unwrap();
    let data = world.alloc::<u64>(1).unwrap();
    let mut local = [0];
    world.scope(|scope| {
        scope.get(&mut local, &data, 0);
        let early = local[0];
    });
}

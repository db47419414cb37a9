fn main() {
    let world = tally::init().unwrap();
    let data = world.alloc::<u64>(1).unwrap();
    let mut local = [0];
    world.scope(|scope| {
        let buffer = scope.start_get(&mut local, &data, 0).wait().unwrap();
        std::mem::forget(scope.start_get(buffer, &data, 0));
        buffer[0]
    });
}

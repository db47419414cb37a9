fn main() {
    let world = tally::init().unwrap();
    let data = world.alloc::<u64>(1).unwrap();
    world.scope(|scope| {
        let short_lived = vec![1];
        scope.put(&data, &short_lived, 0);
    });
}

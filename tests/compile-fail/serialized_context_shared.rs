fn main() {
    let world = tally::init().unwrap();
    let context = world.serialized_context();
    std::thread::scope(|threads| drop(threads.spawn(|| context.quiet())));
}

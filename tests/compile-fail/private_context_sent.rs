fn main() {
    let world = tally::init().unwrap();
    let context = world.private_context();
    std::thread::scope(|threads| drop(threads.spawn(move || context.quiet())));
}

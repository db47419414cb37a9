fn main() {
    let world = tally::init().unwrap();
    world.with_workers(|workers| {
        let context = workers.context();
        tally::rayon::join(|| context.quiet(), || ());
    });
}

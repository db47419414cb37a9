fn main() {
    let world = tally::init().unwrap();
    let lock = tally::Lock::new(&world, 0_u32).unwrap();
    let mut guard = lock.lock();
    let value: &mut u32 = &mut guard;
    drop(guard);
    *value = 1;
}

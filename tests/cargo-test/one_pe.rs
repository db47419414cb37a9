//! Tests of a downstream project that call `init` themselves. They run in the order of their names, and one fails.

#[test]
#[should_panic(expected = "index out of bounds")]
fn a_should_panic() {
    let world = tally::init().unwrap();
    let (data, context) = (world.alloc::<u8>(1).unwrap(), world.private_context());
    std::mem::forget(world.start_sync());
    context.put_value(&data[1], 1, 0);
}

#[test]
fn b_fails() {
    let world = tally::init().unwrap();
    assert_eq!(world.n_pes(), 2);
}

#[test]
fn c_catches() {
    let world = tally::init().unwrap();
    assert!(std::panic::catch_unwind(|| panic!("handled")).is_err());
    world.finalize();
}

#[test]
fn d_passes() {
    let world = tally::init().unwrap();
    assert_eq!(world.alloc::<u8>(1).unwrap()[0].get(), 0);
    world.finalize();
}

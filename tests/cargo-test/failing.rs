//! Tests of a downstream project, which all fail but one.

use std::time::Duration;

use tally::TestJob;

#[test]
fn wrong_on_one_pe() {
    TestJob::new(2).run(|world| world.barrier());
    TestJob::new(3).run(|world| {
        assert_ne!(world.pe(), 2, "the last PE objects");
        world.barrier();
    });
}

#[test]
fn returns_an_error() {
    TestJob::new(2).run(|world| world.counter().wait_timeout(world.pe() as u64, Duration::ZERO));
}

#[test]
fn hangs() {
    TestJob::new(2).time_limit(Duration::from_secs(2)).run(|world| world.counter().wait(1));
}

#[test]
fn on_another_thread() {
    std::thread::spawn(|| TestJob::new(2).run(|world| world.barrier())).join().unwrap();
}

#[test]
fn is_undisturbed() {
    TestJob::new(2).run(|world| world.barrier());
}

//! When a PE has exited without finalizing, the others are judged stuck only if none of their threads can act.

use tally_tests::{Job, Running, compile_c};

/// Starts the scenarios side by side, on one node and on two, since each mostly sleeps.
fn start(scenarios: &[&str]) -> Vec<Running> {
    let job = Job::new(compile_c("departure/waiters.c", &["-pthread"]));
    scenarios.iter().flat_map(|name| [1, 2].map(|nodes| job.clone().nodes(nodes).arg(name).start())).collect()
}

#[test]
fn another_thread_may_still_end_the_wait() {
    for job in start(&["beside_a_sleeper", "beside_a_computer", "beside_a_timed_wait"]) {
        job.finish().assert_success();
    }
}

#[test]
fn a_pe_whose_threads_all_wait_is_stuck() {
    for job in start(&["alone", "beside_a_waiter", "while_joined"]) {
        job.finish().assert_failure_with("PE 0 exited without calling shmem_finalize, while PE 1 waits");
    }
}

#[test]
fn a_wait_that_cannot_be_judged_is_not_silent() {
    for mut job in start(&["beside_an_unknown"]) {
        job.wait_for_output("another thread there may end that wait", 1);
    }
}

//! Seeded random programs in real jobs, in which every pair of features meets, against a sequential model.

use tally_tests::{Job, compile_c, has_libfabric};

/// `TEST_MODEL_SEEDS` asks for a longer search.
fn model(first_seed: usize) -> Job {
    model_with(first_seed, 16)
}

fn model_with(first_seed: usize, seeds: usize) -> Job {
    let seeds = std::env::var("TEST_MODEL_SEEDS").unwrap_or(seeds.to_string());
    let program = compile_c("model/model.c", &["-O2", "-pthread"]);
    Job::new(program).arg((first_seed * 1_000_000).to_string()).arg(seeds)
}

#[test]
fn on_one_node() {
    model(0).pes(1).run().assert_success();
    model(1).pes(3).run().assert_success();
}

#[test]
fn over_tcp() {
    model(2).nodes(2).run().assert_success();
    model(3).pes(4).nodes(2).run().assert_success();
}

#[test]
fn where_a_fence_has_to_wait_because_a_pe_is_reached_in_two_ways() {
    model(4).pes(3).nodes(2).env("TALLY_SHARE_GLOBALS", "off").run().assert_success();
}

#[test]
fn over_libfabric() {
    if has_libfabric() {
        model(5).nodes(2).env("TALLY_FABRIC", "ofi:tcp").run().assert_success();
    }
}

#[test]
fn under_the_checker_the_hang_reporter_and_the_profiler() {
    let directory = tempfile::tempdir().unwrap();
    let job = model(6).pes(3).nodes(2).env("TALLY_CHECK", "1").env("TALLY_HANG_TIMEOUT", "60");
    job.env("TALLY_PROFILE", directory.path().join("run")).run().assert_success();
}

#[test]
fn in_registered_buffers() {
    let job = Job::new(compile_c("model/model.c", &["-O2", "-pthread", "-DREGISTERED"])).pes(3);
    job.clone().args(["12000000", "6"]).run().assert_success();
    job.clone().args(["13000000", "6"]).nodes(2).run().assert_success();
    job.args(["14000000", "4"]).nodes(2).env("TALLY_SHARE_BUFFERS", "on").run().assert_success();
}

/// Two PEs have a core each, so they help each other with long copies.
#[test]
fn in_long_registered_buffers() {
    let program = compile_c("model/model.c", &["-O2", "-pthread", "-DREGISTERED", "-DLONG_SLOTS"]);
    Job::new(program).pes(2).args(["15000000", "4"]).run().assert_success();
}

#[test]
fn under_chaos() {
    model_with(8, 8).pes(3).env("TALLY_CHAOS", "8").run().assert_success();
    model_with(9, 8).pes(3).nodes(2).env("TALLY_CHAOS", "9").run().assert_success();
}

#[test]
fn under_the_race_detector() {
    let program = compile_c("model/model.c", &["--races", "-g", "-O2", "-pthread"]);
    Job::new(program).args(["10000000", "8"]).pes(3).nodes(2).run().assert_success();
    model_with(11, 8).pes(3).env("TALLY_RACES", "1").run().assert_success();
}

#[test]
fn through_relays() {
    // The nodes have two PEs, one, one and one. A budget of 4 would connect every pair.
    let outcome = model_with(7, 4)
        .env("TALLY_MAILBOX_ROUTING", "on")
        .pes(5)
        .nodes(4)
        .env("TALLY_CONNECTIONS", "3")
        .env("SHMEM_DEBUG", "1")
        .run();
    assert!(outcome.assert_success().stderr.contains("packets are relayed"), "{outcome}");
}

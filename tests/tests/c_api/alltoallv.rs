//! All-to-all-v in real jobs. The collectives' own tests compare it with their model, on every kind of team.

use super::*;

fn job(scenario: &str) -> Job {
    Job::new(compile_c("c_api/alltoallv.c", &["-O2"])).pes(2).arg(scenario)
}

#[test]
fn calls_need_no_barrier_and_fail_on_all_members_or_none() {
    let job = job("back_to_back");
    for (pes, nodes) in [(1, 1), (2, 1), (2, 2), (5, 1), (5, 3)] {
        job.clone().pes(pes).nodes(nodes).run().assert_success();
    }
    job.clone().pes(3).env("TALLY_SHARE_GLOBALS", "off").run().assert_success();
    job.clone().pes(3).nodes(2).env("TALLY_COLLECTIVES", "alltoallv-sizes=bruck").run().assert_success();
    if tally_tests::has_libfabric() {
        job.nodes(2).env("TALLY_FABRIC", "ofi:tcp").run().assert_success();
    }
}

#[test]
fn a_team_too_large_for_the_matrix_of_sizes_works() {
    job("back_to_back").pes(33).run().assert_success();
}

#[test]
fn the_checker_the_profile_and_the_hang_report_know_it() {
    let directory = tempfile::tempdir().unwrap();
    let checked = job("back_to_back").nodes(2).env("TALLY_CHECK", "1");
    checked.env("TALLY_PROFILE", directory.path().join("run")).run().assert_success();
    let profile = std::fs::read_to_string(directory.path().join("run.json")).unwrap();
    assert!(
        profile.contains("\"shmemx_alltoallvmem\"") && profile.contains("shmemx_alltoallvmem_nb"),
        "{profile}"
    );

    let outcome = job("misuse").arg("alone").nodes(2).env("TALLY_HANG_TIMEOUT", "1s").run();
    outcome.assert_failure_with("PE 0 in shmemx_alltoallvmem for PE 1");
}

#[test]
fn bad_arguments_end_the_job() {
    for (misuse, check, message) in [
        ("private dest", "0", "is not in symmetric memory"),
        ("overlap", "0", "dest and source overlap"),
        ("null source", "0", "source is NULL"),
        ("null sizes", "0", "`received_bytes` is NULL"),
        ("same sizes", "0", "received_bytes and send_bytes overlap"),
        ("sent sizes in dest", "0", "an array of sizes lies within dest or source"),
        ("received sizes in dest", "0", "an array of sizes lies within dest or source"),
        ("received sizes in source", "0", "an array of sizes lies within dest or source"),
        ("negative size", "0", "is a size negative?"),
        ("null dest on one", "0", "PE 1: shmemx_alltoallvmem: another member's dest is not this PE's"),
        ("different dests", "1", "but PE 1 called shmemx_alltoallvmem with dest's heap offset = 8"),
        ("past the block", "1", "dest runs 8 bytes past the end of its block"),
    ] {
        job("misuse").arg(misuse).env("TALLY_CHECK", check).run().assert_failure_with(message);
    }
}

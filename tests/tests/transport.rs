//! The transport program over all-local, all-remote and mixed targets.

use tally_tests::{Job, has_libfabric};

fn transport(pes: usize, nodes: usize) -> Job {
    Job::new(env!("CARGO_BIN_EXE_transport")).pes(pes).nodes(nodes)
}

fn assert_all_pass(job: Job) {
    let outcome = job.run();
    assert!(outcome.assert_success().stdout.ends_with("progress ok\n"), "{}", outcome.stdout);
}

#[test]
fn one_pe_reaches_itself() {
    assert_all_pass(transport(1, 1).args(["all", "1048576"]));
}

#[test]
fn all_targets_local() {
    assert_all_pass(transport(3, 1).env("TALLY_LIBFABRIC", "/a one-node job never loads it"));
}

#[test]
fn all_targets_remote() {
    assert_all_pass(transport(2, 2));
}

#[test]
fn mixed_targets() {
    assert_all_pass(transport(4, 2));
}

#[test]
fn globals_that_are_not_mapped_take_the_network() {
    if has_libfabric() {
        for nodes in [1, 2] {
            assert_all_pass(
                transport(3, nodes)
                    .env("TALLY_SHARE_GLOBALS", "off")
                    .args(["atomics,ordering,progress", "1048576"]),
            );
        }
    }
}

#[test]
fn a_failure_in_either_peer_reaches_the_error_count() {
    for nodes in 1..=2 {
        // Across nodes the failed channel cannot carry the exit status either.
        let outcome = transport(2, nodes).arg("failure").run();
        assert!(outcome.stdout == "failure ok\n" && (nodes == 2 || outcome.status.success()), "{outcome}");
    }
}

#[test]
fn a_program_adds_a_peer_and_one_counter_counts_across_three() {
    let directory = tempfile::tempdir().unwrap();
    let outcome = Job::new(env!("CARGO_BIN_EXE_added_peer")).arg(directory.path()).pes(4).nodes(2).run();
    assert_eq!(outcome.assert_success().stdout, "ok\n".repeat(4));
}

fn assert_all_pass_through_relays(fabric: &str, scenarios: &str) {
    let job = transport(4, 4).env("TALLY_FABRIC", fabric).env("TALLY_CONNECTIONS", "2");
    let outcome = job.env("SHMEM_DEBUG", "1").args([scenarios, "262144"]).run();
    assert!(outcome.assert_success().stdout.ends_with("progress ok\n"), "{outcome}");
    assert!(outcome.stderr.contains("packets are relayed"), "{outcome}");
}

#[test]
fn targets_behind_relays() {
    assert_all_pass_through_relays("tcp", "sizes,strided,mixed,ordering,visibility,progress");
}

#[test]
fn targets_behind_relays_over_libfabric() {
    if has_libfabric() {
        assert_all_pass_through_relays("ofi:tcp", "sizes,mixed,progress");
    }
}

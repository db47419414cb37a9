//! `oshinfo`, alone and as a job.

use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, Outcome, has_libfabric, run, staged};

const LIMIT: Duration = Duration::from_secs(120);

fn oshinfo(arguments: &[&str], variables: &[(&str, &str)]) -> Outcome {
    let mut command = Command::new(staged("bin/oshinfo"));
    command.env_remove("TALLY_FABRIC");
    run(command.args(arguments).env("FI_TCP_IFACE", "lo").envs(variables.iter().copied()), LIMIT)
}

#[test]
fn every_fabric_is_listed_as_usable_or_with_a_reason() {
    if !has_libfabric() {
        return;
    }
    let outcome = oshinfo(&[], &[("TALLY_DEVICES", "lo")]);
    let listing: &str = &outcome.assert_success().stdout;
    for fabric in
        ["verbs", "ofi:efa", "ofi:efa-direct", "ofi:cxi", "ofi:opx", "ofi:psm3", "ofi:verbs;ofi_rxm"]
    {
        let line = listing.lines().find(|line| line.split_whitespace().next() == Some(fabric));
        assert!(line.is_some_and(|line| line.contains("refused: ")), "{fabric} in {listing}");
    }
    assert!(listing.contains("Chosen: tcp on lo, "), "{listing}");
}

#[test]
fn no_network_is_an_error_only_when_one_is_forced() {
    let absent = [("TALLY_LIBFABRIC", "/absent/libfabric.so"), ("TALLY_DEVICES", "absent")];
    assert!(oshinfo(&[], &absent).assert_success().stdout.contains("Chosen: none"));
    let forced = oshinfo(&[], &[absent[0], ("TALLY_FABRIC", "ofi:efa")]);
    assert!(forced.assert_failure_with("TALLY_FABRIC").stdout.contains("cannot load libfabric"));
}

#[test]
fn settings_are_shown_and_checked() {
    let outcome = oshinfo(&["--settings"], &[("TALLY_CHECK", "ON"), ("TALLY_FABIRC", "verbs")]);
    assert!(outcome.assert_success().stdout.contains("TALLY_CHECK = \"ON\""));
    assert!(outcome.stderr.contains("the nearest is TALLY_FABRIC"), "{}", outcome.stderr);
    oshinfo(&[], &[("TALLY_FABRIC", "ucx")]).assert_failure_with("TALLY_FABRIC=\"ucx\" is malformed");
    assert_eq!(oshinfo(&["--settings-markdown"], &[]).stdout, tally::raw::settings::markdown());
}

#[test]
fn the_self_test_reports_each_path() {
    let outcome = Job::new(staged("bin/oshinfo")).arg("--self-test").pes(4).nodes(2).run();
    for expected in [
        "4 PEs on 2 nodes",
        "all 16 pairs",
        "PE 0 to PE 1: shared memory",
        "PE 0 to PE 2: tcp",
        "MB/s",
        "nodes are virtual",
    ] {
        assert!(outcome.assert_success().stdout.contains(expected), "{expected} in {}", outcome.stdout);
    }
}

#[test]
fn the_self_test_of_one_pe_fails_and_says_what_to_run() {
    let outcome = oshinfo(&["--self-test"], &[]);
    outcome
        .assert_failure_with("nor a network was tested")
        .assert_failure_with("oshrun -H HOST1,HOST2 oshinfo");
    assert!(outcome.stdout.contains("1 PE on 1 node") && !outcome.stdout.contains("correct"), "{outcome}");
}

#[test]
fn the_self_test_on_one_node_says_that_it_tested_no_network() {
    let outcome = Job::new(staged("bin/oshinfo")).arg("--self-test").run();
    assert_eq!(outcome.assert_success().stdout.matches("No network was tested").count(), 1, "{outcome}");
}

#[test]
fn long_input_is_not_echoed_whole() {
    let long = "x".repeat(100_000);
    for outcome in [oshinfo(&[&long], &[]), oshinfo(&[], &[("TALLY_FABRIC", &long)])] {
        assert!(outcome.assert_failure_with("xxx").stderr.len() < 1000, "{}", outcome.stderr.len());
    }
}

//! `oshinfo`, alone and as a job.

use std::process::Command;
use std::time::Duration;

use tally_tests::strict::on_machine;
use tally_tests::verbs::Machine;
use tally_tests::{Job, Links, Outcome, has_libfabric, libfabric2, repository, run, staged};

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

/// Runs the self-test, and returns its report too.
fn self_test(job: Job) -> (Outcome, String) {
    let report = tempfile::NamedTempFile::new().unwrap();
    let outcome = job.args(["--self-test", "--report"]).arg(report.path()).run();
    (outcome, std::fs::read_to_string(report).unwrap())
}

fn lines_after<'a>(label: &str, text: &'a str) -> Vec<&'a str> {
    text.lines().filter_map(|line| line.strip_prefix(label)).collect()
}

/// The slow link is a hundred times slower than the others, so no load on the machine hides it.
#[test]
fn the_self_test_times_every_link_and_names_a_slow_one() {
    let Some(links) = Links::new(3, 2) else { return };
    links.shell("tc -n node2 qdisc add dev rail1 root tbf rate 40mbit burst 64kb limit 8mb");
    let job = links.job(staged("bin/oshinfo")).env("FI_PSM3_UUID", "0badc0de");
    let (outcome, report) = self_test(job);
    for text in [&outcome.assert_success().stdout, &report] {
        assert!(text.contains("Data, ordering and progress are correct"), "{text}");
        for (row, nominal) in
            [("rail0 ", " 10 Gb/s, "), ("rail1 ", " 10 Gb/s, "), ("2 striped ", " 20 Gb/s, ")]
        {
            assert!(
                matches!(lines_after(row, text)[..], [line] if line.contains(nominal)),
                "{row} in {text}"
            );
        }
        let is_the_link = |line: &&str| {
            line.starts_with("rail1 of node 2 ") || line.starts_with("every adapter of node 2 ")
        };
        assert!(lines_after("Outlier: ", text).iter().any(is_the_link), "{text}");
    }
    for expected in [
        "TALLY_DEVICES = \"rail.*\"",
        "FI_PSM3_UUID is set",
        "rail1: network 10.0.1.0/24",
        "open files",
        "rails: 2",
    ] {
        assert!(report.contains(expected), "{expected} in {report}");
    }
    assert!(!report.contains("0badc0de") && !report.contains("UNFINISHED"), "{report}");
}

fn assert_passes_on(adapters: &str, outcome: &Outcome) {
    let text = &outcome.assert_success().stdout;
    assert!(text.contains("Data, ordering and progress are correct"), "{outcome}");
    assert_eq!(lines_after(adapters, text).len(), 1, "{outcome}");
}

#[test]
fn the_self_test_passes_on_the_imitated_machines() {
    for machine in ["p5", "hpc7g", "slingshot"] {
        let job = Job::new(staged("bin/oshinfo")).nodes(2).env("TEST_STRICT_ADAPTERS", "2");
        let Some(job) = on_machine(machine, None, job) else { return };
        assert_passes_on("2 striped ", &self_test(job).0);
    }
}

#[test]
fn the_self_test_passes_on_imitated_infiniband() {
    let Some(machine) = Machine::new() else { return };
    let report = tempfile::NamedTempFile::new().unwrap();
    let job = Job::new(staged("bin/oshinfo")).args(["--self-test", "--report"]).arg(report.path());
    assert_passes_on("ib0:1 ", &machine.run_job(job, "ib0"));
}

/// Nodes 0 and 2 are not neighbours, so the probe at start-up does not meet the fault.
#[test]
fn the_self_test_names_a_dead_pair_and_a_dead_adapter() {
    let Some(links) = Links::new(4, 2) else { return };
    links.shell("ip -n node0 route add blackhole 10.0.0.3; ip link set port1-3 nomaster");
    let (outcome, report) = self_test(links.job(staged("bin/oshinfo")).env("TALLY_PEER_TIMEOUT", "2"));
    for text in [&outcome.assert_failure_with("the self-test found 2 faults").stdout, &report] {
        let [adapter, pair] = lines_after("FAULT: ", text)[..] else { panic!("{text}") };
        assert!(adapter.starts_with("rail1 of node 3 ") && adapter.contains("carried no probe"), "{text}");
        assert!(pair.starts_with("rail0 of node 0 ") && pair.contains(" and rail0 of node 2 "), "{text}");
    }
}

#[test]
fn the_self_test_catches_damaged_data() {
    let Some(library) = libfabric2() else { return };
    let scratch = tempfile::tempdir().unwrap();
    let fault = scratch.path().join("damage.so");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&fault);
    run(compiler.arg(repository().join("tests/mocks/damage.c")), LIMIT).assert_success();
    let job =
        Job::new("env").arg(format!("LD_PRELOAD={}", fault.display())).arg(staged("bin/oshinfo")).nodes(2);
    let (outcome, report) = self_test(job.env("TALLY_FABRIC", "ofi:tcp").env("TALLY_LIBFABRIC", library));
    for text in [&outcome.assert_failure_with("the self-test found").stdout, &report] {
        let is_named =
            |line: &&str| line.starts_with("from lo of node 0 ") && line.contains("before a fence was wrong");
        assert!(
            lines_after("FAULT: ", text).iter().any(is_named) && !text.contains("are correct between"),
            "{text}"
        );
    }
}

#[test]
fn the_self_test_reports_a_network_that_does_not_open() {
    let job =
        Job::new(staged("bin/oshinfo")).nodes(2).env("TALLY_FABRIC", "tcp").env("TALLY_DEVICES", "absent");
    let (outcome, report) = self_test(job);
    outcome.assert_failure_with("the self-test found 1 fault");
    assert!(report.contains("FAULT: no fabric is usable") && report.contains("Hosts:"), "{report}");
}

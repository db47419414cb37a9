//! The OSU ports. Only data and layout are checked, never speed.

use regex_lite::Regex;
use serde_json::Value;
use tally_tests::{Job, has_libfabric, libfabric2, staged};

fn osu(arguments: &str) -> Job {
    Job::new(staged("bin/tally-osu")).args(arguments.split(' '))
}

/// Every port that suits the job, at sizes on both sides of the lanes' boundaries.
fn all_ports() -> Job {
    osu("all --validate --json -m 3:200000 -i 2 -x 1 -W 3")
}

fn assert_valid(job: Job, ports: usize, nodes: usize) {
    let outcome = job.nodes(nodes).run();
    let lines = outcome.assert_success().stdout.lines();
    let reports: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(reports.len(), ports, "{outcome}");
    for report in reports {
        let rows = report["rows"].as_array().unwrap();
        assert!(report["nodes"] == nodes && !rows.is_empty(), "{report}");
        assert!(rows.iter().all(|row| row["valid"] == true && row["iterations"] == 2), "{report}");
    }
}

#[test]
fn every_port_validates_on_one_node() {
    assert_valid(all_ports(), 23, 1);
    assert_valid(all_ports().pes(3), 5, 1);
}

fn assert_valid_on_two_nodes(job: Job) {
    assert_valid(job.clone(), 23, 2);
    assert_valid(job.pes(4), 9, 2);
}

#[test]
fn every_port_validates_over_tcp() {
    assert_valid_on_two_nodes(all_ports());
}

#[test]
fn every_port_validates_on_libfabric() {
    if has_libfabric() {
        assert_valid_on_two_nodes(all_ports().env("TALLY_FABRIC", "ofi:tcp"));
    }
}

#[test]
fn every_port_validates_on_libfabric_2() {
    if let Some(library) = libfabric2() {
        assert_valid_on_two_nodes(all_ports().env("TALLY_FABRIC", "ofi:tcp").env("TALLY_LIBFABRIC", library));
    }
}

#[test]
fn every_port_validates_with_libfabrics_shm_provider_as_the_peer() {
    if has_libfabric() {
        assert_valid(all_ports().env("TALLY_LOCAL", "ofi:shm"), 23, 1);
    }
}

#[test]
fn every_port_validates_with_the_shm_provider_of_libfabric_2() {
    if let Some(library) = libfabric2() {
        assert_valid(all_ports().env("TALLY_LOCAL", "ofi:shm").env("TALLY_LIBFABRIC", library), 23, 1);
    }
}

#[test]
fn tables_have_osus_layout() {
    let figure = Regex::new(r" +\d+\.\d+").unwrap();
    for (arguments, expected) in [
        (
            "put_latency -m 2",
            "# Window creation: symmetric heap\n# Synchronization: counter\n# Datatype: u8.\n\
             # Size            Latency (us)\n\
             1.............................\n\
             2.............................\n",
        ),
        (
            "oshm_put_mr heap -m 1k:1k -i 1 -c",
            "# Size              Messages/s          Validation\n\
             1024..........................                Pass\n",
        ),
        (
            "oshm_barrier -f -i 7",
            "# Avg Latency(us)     Min Latency(us)     Max Latency(us)  Iterations\n\
             .........................................................           7\n",
        ),
    ] {
        let outcome = osu(arguments).run();
        let (title, table) = outcome.assert_success().stdout.split_once('\n').unwrap();
        assert!(title.starts_with("# OSU "), "{outcome}");
        assert_eq!(
            figure.replace_all(table, |found: &regex_lite::Captures| ".".repeat(found[0].len())),
            expected
        );
    }
}

#[test]
fn bad_requests_are_explained_once() {
    for (job, message) in [
        (osu("put_latency").pes(3), "needs exactly two PEs, not 3"),
        (osu("oshm_put_mr").pes(3), "needs an even number"),
        (osu("all").pes(1), "oshrun -np 2"),
        (osu("put_latncy"), "invalid value 'put_latncy'"),
        (osu("put_bw -m 64:8"), "selects no size"),
        (osu("put_bw -m lots"), "is not a size"),
        (osu("put_bw -i 0"), "invalid value '0'"),
        (osu("oshm_put global"), "no symmetric globals"),
        (osu("put_bw -m 1M:1M").env("SHMEM_SYMMETRIC_SIZE", "4M"), "SHMEM_SYMMETRIC_SIZE"),
    ] {
        let outcome = job.run();
        assert_eq!(outcome.assert_failure_with(message).stderr.matches(message).count(), 1, "{outcome}");
    }
}

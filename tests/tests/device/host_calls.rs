//! The heap and the host's calls, on every path and both drivers.

use tally_tests::{Driver, device_calls, has_libfabric, has_stand_ins};

use super::{host_calls, on_every_path, on_neuron};

const ALL: [&str; 9] =
    ["older_context", "heap", "atomics", "waits", "triggers", "crowd", "reductions", "restart", "waits"];

#[test]
fn on_a_gpu() {
    Driver::Cuda.on(host_calls(&ALL).pes(1), &[]).run().assert_success();
    for (path, job) in on_every_path(&host_calls(&ALL), 3) {
        assert_eq!(job.run().assert_success().stderr, "", "{path}");
    }
}

#[test]
fn on_neuron_cores() {
    if has_stand_ins() {
        on_neuron(host_calls(&ALL)).run().assert_success();
        on_neuron(host_calls(&ALL).pes(3).nodes(2)).run().assert_success();
    }
}

#[test]
fn over_libfabric() {
    if has_libfabric() {
        let job = || Driver::Cuda.on(host_calls(&["atomics", "triggers", "crowd"]), &[]);
        job().nodes(2).env("TALLY_FABRIC", "ofi:tcp").run().assert_success();
        job().env("TALLY_LOCAL", "ofi:shm").run().assert_success();
    }
}

#[test]
fn with_more_transfers_than_staging_areas_and_through_relays() {
    let job = Driver::Cuda.on(host_calls(&["crowd"]).pes(7).nodes(7), &[]);
    job.run().assert_success();
    job.env("TALLY_CONNECTIONS", "4").run().assert_success();
}

#[test]
fn the_debug_output_says_which_path_is_taken_and_why() {
    let expected = [
        "; within a node: mapped\n",
        "staged through pinned host memory, because on PE 0, TCP cannot reach device memory",
        "atomics take the network, because on PE 0, GPU 0 (",
        "has no peer access to the GPU of PE 1",
    ];
    for ((_, job), text) in on_every_path(&host_calls(&["waits"]), 2).into_iter().zip(expected) {
        let outcome = job.env("SHMEM_DEBUG", "1").run();
        assert_eq!(outcome.assert_success().stderr.matches(text).count(), 2, "{outcome}");
    }
}

#[test]
fn reductions_run_on_the_device_and_bulk_data_is_staged_in_large_pieces() {
    if has_stand_ins() {
        let run =
            |scenario, nodes| Driver::Cuda.on(host_calls(&[scenario]).nodes(nodes), &[("TOTALS", "1")]).run();
        // Eight of the types have a kernel, at two sizes, on two PEs.
        assert!(device_calls(run("reductions", 1).assert_success(), "tally_combine") >= 8 * 2 * 2);
        // Each PE fills a block, and one checks it. Staging copies four pieces on each side.
        assert!(device_calls(run("triggers", 2).assert_success(), "cuMemcpyAsync") >= 2 + 2 + 2 * 3);
    }
}

#[test]
fn a_job_without_device_memory_loads_no_driver() {
    let outcome = Driver::Cuda.on(host_calls(&["no_device"]).nodes(2), &[]).env("LD_DEBUG", "files").run();
    let log = &outcome.assert_success().stderr;
    assert!(log.contains("libtally") && !log.contains("libcuda") && !log.contains("libnrt"), "{outcome}");
}

#[test]
fn the_profile_counts_device_bytes() {
    let directory = tempfile::tempdir().unwrap();
    let job = Driver::Cuda.on(host_calls(&["crowd"]).nodes(2), &[]).env("TALLY_CHECK", "1");
    job.env("TALLY_PROFILE", directory.path().join("run")).run().assert_success();
    let text = std::fs::read_to_string(directory.path().join("run.json")).unwrap();
    let profile: serde_json::Value = serde_json::from_str(&text).unwrap();
    // One fill, six puts and six gets.
    assert_eq!(profile["pes"][1]["device_bytes"], 13 * 150_000);
}

//! Whole OpenSHMEM jobs, through the faults that users of other runtimes have met.

use std::time::Duration;

use tally_tests::{Job, Outcome, compile_c};

use crate::real::on_each_library;
use crate::stand_in::{on, total};

const SCENARIOS: [&str; 5] =
    ["threads", "private_buffers", "third_party", "ordered_flags", "locks_and_collectives"];

pub fn scenarios() -> Job {
    Job::new(compile_c("fabric/scenarios.c", &["-pthread"])).pes(3).nodes(3)
}

fn passes_on(profile: &str) -> Option<Outcome> {
    let outcome = on(profile, scenarios())?.args(SCENARIOS).run();
    assert_eq!(total(outcome.assert_success(), "open"), 0, "{profile} is not wholly closed");
    Some(outcome)
}

#[test]
fn jobs_run_on_tcp_and_on_real_providers() {
    scenarios().args(SCENARIOS).run().assert_success();
    let tcp = scenarios().env("TALLY_FABRIC", "ofi:tcp");
    for job in [tcp.clone(), tcp.nodes(2).env("TALLY_LOCAL", "ofi:shm")].into_iter().flat_map(on_each_library)
    {
        job.args(SCENARIOS).run().assert_success();
    }
}

/// The transport tests proper run on native TCP.
#[test]
fn the_transport_program_passes_on_libfabric() {
    let transport = Job::new(env!("CARGO_BIN_EXE_transport")).pes(3).nodes(2).args(["all", "300000"]);
    let through_tcp = on_each_library(transport.clone().env("TALLY_FABRIC", "ofi:tcp"));
    let through_shm = on_each_library(transport.clone().nodes(1).env("TALLY_LOCAL", "ofi:shm"));
    for job in through_tcp.chain(through_shm).chain(on("efa-direct", transport.pes(2))) {
        let outcome = job.run();
        assert!(outcome.assert_success().stdout.ends_with("progress ok\n"), "{}", outcome.stdout);
    }
}

#[test]
fn jobs_keep_the_rules_of_each_provider() {
    for profile in ["efa", "efa-direct", "cxi", "psm3", "opx", "verbs;ofi_rxm"] {
        let Some(outcome) = passes_on(profile) else { return };
        assert!(total(&outcome, "rma") > 0, "{profile} was not given the RDMA lane");
    }
}

#[test]
fn packets_carry_everything_where_there_is_no_rdma_lane() {
    for profile in ["no-rma", "raw"] {
        let Some(outcome) = passes_on(profile) else { return };
        assert_eq!([total(&outcome, "rma"), total(&outcome, "remote_regions")], [0, 0], "{profile}");
    }
}

#[test]
fn a_pe_that_cannot_register_its_heap_warns_once_and_goes_on() {
    let Some(job) = on("efa-direct", scenarios().args(["private_buffers", "ordered_flags"])) else { return };
    let outcome = job
        .env("TALLY_ADAPTERS", "1")
        .env("TEST_STRICT_LOCKED_BYTES", "200000")
        .env("TEST_STRICT_PE", "1")
        .run();
    let warnings: Vec<&str> =
        outcome.assert_success().stderr.lines().filter(|line| line.contains("warning")).collect();
    let [warning] = warnings[..] else { panic!("{}", outcome.stderr) };
    assert!(warning.contains("PE 1") && warning.contains("locked-memory limit is"), "{warning}");
}

#[test]
fn a_pe_that_the_network_does_not_reach_is_named() {
    let Some(job) = on("efa", scenarios().pes(2).nodes(2).arg("private_buffers")) else { return };
    let job = job.env("TEST_STRICT_FAIL", "network").env("TEST_STRICT_PE", "1");
    job.env("TALLY_PEER_TIMEOUT", "1").run().assert_failure_with("TALLY_PEER_TIMEOUT");
}

/// A send to a PE that has closed may never complete, and these providers close regions before their endpoint.
#[test]
fn a_job_closes_everything_although_its_last_send_never_completes() {
    for profile in ["cxi", "notify"] {
        let Some(job) = on(profile, scenarios().env("TEST_STRICT_FAIL", "last-send")) else { return };
        assert_eq!(total(job.run().assert_success(), "open"), 0, "{profile} is not wholly closed");
    }
}

/// An acknowledgement may be overtaken by a later one, and then find its target gone.
#[test]
fn short_jobs_end_promptly_on_an_unordered_network() {
    let Some(job) = on("efa", scenarios().time_limit(Duration::from_secs(15))) else { return };
    for _ in 0..30 {
        job.run().assert_success();
    }
}

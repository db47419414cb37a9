//! Private and serialized contexts get workers of their own, on every fabric that can open them.

use std::path::PathBuf;
use std::sync::LazyLock;

use tally_tests::{Job, Outcome, compile_c};

use crate::real::on_each_library;
use crate::stand_in::{on, total};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| compile_c("fabric/workers.c", &["-pthread"]));
const TRAFFIC: [&str; 4] = ["asleep", "lifetimes", "threads", "handed_over"];

fn workers() -> Job {
    Job::new(&*PROGRAM).nodes(2).env("SHMEM_DEBUG", "1")
}

fn on_sockets(job: Job) -> impl Iterator<Item = Job> {
    [job.clone()].into_iter().chain(on_each_library(job.env("TALLY_FABRIC", "ofi:tcp")))
}

/// The steps that PE 0 announced and the numbers of the workers that it opened, in order.
fn history(outcome: &Outcome) -> String {
    let events = outcome.assert_success().stderr.lines().filter_map(|line| {
        let opened = || Some(line.split_once("PE 0: ")?.1.split_once("worker ")?.1.split_once(": ")?.0);
        line.strip_prefix("step ").or_else(|| opened().filter(|number| number.parse::<u8>().is_ok()))
    });
    Vec::from_iter(events).join(" ")
}

#[test]
fn each_context_gets_a_worker_on_first_use_and_leaves_it_to_a_later_one() {
    let job = workers().pes(3).nodes(3).args(TRAFFIC);
    let rxm = on_each_library(job.clone().env("TALLY_FABRIC", "ofi:tcp;ofi_rxm"));
    for job in on_sockets(job).chain(rxm) {
        let outcome = job.run();
        assert_eq!(history(&outcome), "1 use use 2 use 3 replace", "{outcome}");
        assert!(!outcome.stderr.contains("warning") && !outcome.stderr.contains("failed"), "{outcome}");
    }
}

#[test]
fn workers_keep_the_rules_of_their_providers() {
    for profile in ["efa", "efa-direct", "cxi"] {
        let Some(job) = on(profile, workers()) else { return };
        let outcome = job.args(TRAFFIC).run();
        assert_eq!(history(&outcome), "1 use use 2 use 3 replace", "{outcome}");
        assert!(total(&outcome, "open") == 0 && total(&outcome, "rma") > 0, "{outcome}");
    }
}

#[test]
fn a_provider_that_cannot_open_a_worker_says_why_and_its_contexts_share() {
    for profile in ["opx", "psm3", "verbs;ofi_rxm", "notify"] {
        let Some(job) = on(profile, workers()) else { return };
        let outcome = job.arg("lifetimes").run();
        assert_eq!(history(&outcome), "use use use replace", "{outcome}");
        assert!(
            outcome.stderr.contains(&format!("ofi:{profile} has one endpoint for each PE, since")),
            "{outcome}"
        );
    }
}

#[test]
fn a_worker_without_locked_memory_is_released_and_its_contexts_share() {
    let Some(job) = on("efa", workers()) else { return };
    let outcome =
        job.env("TALLY_ADAPTERS", "1").env("TEST_STRICT_LOCKED_BYTES", "300000").arg("lifetimes").run();
    assert_eq!(history(&outcome), "use 1 use use replace", "{outcome}");
    assert!(outcome.stderr.contains("locked-memory limit is") && total(&outcome, "open") == 0, "{outcome}");
}

#[test]
fn contexts_share_beyond_the_setting() {
    for (limit, expected) in [("2", "use 1 use 2 use replace"), ("0", "use use use replace")] {
        let outcome = workers().env("TALLY_WORKERS", limit).args(["lifetimes", "threads"]).run();
        assert_eq!(history(&outcome), expected, "{outcome}");
    }
}

#[test]
fn contexts_share_if_another_pe_is_short_of_descriptors() {
    let script = r#"[ "$PMI_RANK" = 0 ] || ulimit -n 80; exec "$0" lifetimes"#;
    let job = Job::new("sh").nodes(2).env("SHMEM_DEBUG", "1").args(["-c", script]).arg(&*PROGRAM);
    for job in on_sockets(job) {
        let outcome = job.run();
        assert_eq!(history(&outcome), "use use use replace", "{outcome}");
        assert_eq!(outcome.stderr.matches("further workers each; raise `ulimit -n`").count(), 2, "{outcome}");
    }
}

#[test]
fn a_stopped_pe_holds_up_only_the_context_that_floods_it() {
    let job = workers().pes(3).nodes(3).arg("stopped_neighbour");
    for job in [job.clone(), job.env("TALLY_WORKERS", "0")].into_iter().flat_map(on_sockets) {
        job.run().assert_success();
    }
}

#[test]
fn several_stopped_pes_hold_up_nothing_else_of_the_same_worker() {
    let job = workers().pes(5).nodes(5).arg("stopped_neighbours");
    let counted = on_each_library(job.clone().env("TALLY_FABRIC", "ofi:tcp;ofi_rxm"));
    let imitated =
        ["efa", "efa-direct", "cxi", "psm3", "verbs;ofi_rxm"].map(|profile| on(profile, job.clone()));
    for job in on_sockets(job).chain(counted).chain(imitated.into_iter().flatten()) {
        job.run().assert_success();
    }
}

#[test]
fn a_pe_that_dies_or_falls_silent_is_named() {
    for job in on_sockets(workers().arg("dead_pe")) {
        let outcome = job.run();
        let mut reports = outcome.stderr.lines().filter(|line| !line.contains("debug"));
        assert!(!outcome.status.success() && reports.any(|line| line.contains("PE 1")), "{outcome}");
    }
    workers()
        .env("TALLY_PEER_TIMEOUT", "1")
        .arg("silent_pe")
        .run()
        .assert_failure_with("PE 1 is unreachable");
}

#[test]
fn a_program_may_exit_with_a_worker_in_use() {
    for job in on_sockets(workers()).chain(on("cxi", workers())) {
        assert_eq!(history(&job.arg("leave").run()), "1");
    }
}

//! The providers that run on any machine, under both generations of libfabric.

use std::path::PathBuf;

use tally_tests::{Job, has_libfabric, libfabric2};

use crate::{EVERY_SCENARIO, direct};

/// The system's libfabric and 2.x, as far as they are installed.
pub fn libraries() -> impl Iterator<Item = PathBuf> {
    has_libfabric().then(|| PathBuf::from("libfabric.so.1")).into_iter().chain(libfabric2())
}

pub fn on_each_library(job: Job) -> impl Iterator<Item = Job> {
    libraries().map(move |library| job.clone().env("TALLY_LIBFABRIC", library))
}

#[test]
fn tcp_carries_everything_without_rxm_and_lets_a_thread_sleep() {
    for job in on_each_library(direct().pes(3).env("TALLY_FABRIC", "ofi:tcp")) {
        let outcome =
            job.arg("handlers").args(EVERY_SCENARIO).args(["idle", "ordered", "arrivals", "limits"]).run();
        outcome.assert_success();
        assert!(outcome.stdout.contains(" on lo ") && !outcome.stdout.contains("rxm"), "{}", outcome.stdout);
        assert!(
            outcome.stdout.contains("needs_target_polling: false, bounce_bytes: None, connections: Some")
        );
    }
}

#[test]
fn many_pes_first_meet_all_at_once() {
    for job in on_each_library(direct().pes(8).nodes(4).env("TALLY_FABRIC", "ofi:tcp")) {
        job.arg("packets").run().assert_success();
    }
}

#[test]
fn shm_and_rxm_add_to_our_counter_where_they_can() {
    let shm = direct().nodes(1).env("TALLY_LOCAL", "ofi:shm");
    for job in [shm, direct().env("TALLY_FABRIC", "ofi:tcp;ofi_rxm")].into_iter().flat_map(on_each_library) {
        let outcome = job.arg("handlers").args(EVERY_SCENARIO).run();
        outcome.assert_success();
        let is_too_old = ["1.17", "1.18"].iter().any(|version| outcome.stdout.contains(version));
        let counter = if is_too_old { "its own counter" } else { "a peer counter" };
        assert_eq!(outcome.stdout.matches(counter).count(), 2, "{}", outcome.stdout);
    }
}

#[test]
fn rxm_keeps_the_order_of_its_connections_but_must_be_polled() {
    for job in on_each_library(direct().env("TALLY_FABRIC", "ofi:tcp;ofi_rxm")) {
        let outcome = job.args(["ordered", "limits"]).run();
        assert!(outcome.assert_success().stdout.contains("needs_target_polling: true"), "{outcome}");
    }
}

#[test]
fn shm_has_no_file_that_a_killed_job_could_leave() {
    for job in on_each_library(direct().nodes(1).pes(3).env("TALLY_LOCAL", "ofi:shm")) {
        job.arg("nameless").run().assert_success();
    }
}

#[test]
fn junk_on_the_tcp_port_is_ignored() {
    for job in on_each_library(direct().env("TALLY_FABRIC", "ofi:tcp")) {
        job.arg("strangers").run().assert_success();
    }
}

#[test]
fn a_withdrawn_range_refuses_a_write() {
    for job in on_each_library(direct().env("TALLY_FABRIC", "ofi:tcp")) {
        job.arg("withdrawn").run().assert_success();
    }
}

#[test]
fn tcp_releases_its_sockets() {
    for job in on_each_library(direct().env("TALLY_FABRIC", "ofi:tcp")) {
        job.arg("teardown").run().assert_success();
    }
}

//! The native TCP back end.

use tally_tests::Job;

use crate::{EVERY_SCENARIO, direct};

fn tcp() -> Job {
    direct().env("TALLY_FABRIC", "tcp").env("TALLY_LIBFABRIC", "/it is never loaded")
}

#[test]
fn it_carries_everything_and_lets_a_thread_sleep() {
    let outcome = tcp().pes(3).arg("handlers").args(EVERY_SCENARIO).arg("idle").run();
    assert_eq!(outcome.assert_success().stdout.matches("uses tcp on lo ").count(), 3, "{outcome}");
}

#[test]
fn it_is_chosen_before_libfabrics_tcp() {
    let outcome = direct().env("TALLY_FABRIC", "auto").run();
    assert_eq!(outcome.assert_success().stdout.matches("uses tcp on lo ").count(), 2, "{outcome}");
}

#[test]
fn many_pes_call_each_other_at_once() {
    tcp().pes(8).nodes(4).args(["packets", "window"]).run().assert_success();
}

#[test]
fn a_connection_with_all_the_traffic_neither_hides_others_nor_goes_unheard() {
    tcp().pes(3).arg("busiest").run().assert_success();
}

#[test]
fn junk_on_its_port_is_ignored() {
    tcp().arg("strangers").run().assert_success();
}

#[test]
fn it_releases_its_sockets() {
    tcp().arg("teardown").run().assert_success();
}

#[test]
fn a_lost_pe_fails_every_work_id_and_raises_no_signal() {
    tcp().arg("lost").run().assert_success();
}

#[test]
fn a_transfer_beyond_registered_memory_ends_the_connection_and_changes_nothing() {
    let outcome = tcp().arg("beyond").run();
    assert!(outcome.assert_success().stderr.contains("out of bounds"), "{outcome}");
}

#[test]
fn a_withdrawn_range_refuses_a_write() {
    tcp().arg("withdrawn").run().assert_success();
}

#[test]
fn a_pe_with_no_descriptor_left_names_the_limit() {
    tcp().arg("no-descriptors").run().assert_failure_with("raise `ulimit -n`");
}

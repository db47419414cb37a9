//! Mailboxes, in their direct and their routed form.

use super::*;

fn job(program: &str, scenarios: &[&str]) -> Job {
    Job::new(compile_c(format!("mailboxes/{program}.c"), &["-O2", "-pthread"])).args(scenarios)
}

fn delivery() -> Job {
    job("delivery", &["sizes", "threads", "polling_threads", "teams", "polling", "transfers"])
}

fn pressure(scenario: &str) -> Job {
    job("pressure", &[scenario])
}

/// Five PEs form groups of unequal sizes, and some of their routes take all three hops.
fn routed(job: Job) -> Job {
    job.pes(5).nodes(2).env("TALLY_MAILBOX_ROUTING", "on")
}

#[test]
fn items_arrive_once_and_in_order_on_one_node() {
    delivery().pes(1).run().assert_success();
    delivery().pes(3).run().assert_success();
}

#[test]
fn items_arrive_once_and_in_order_over_tcp() {
    delivery().pes(3).nodes(2).run().assert_success();
}

#[test]
fn items_arrive_once_and_in_order_through_nodes() {
    let outcome = routed(delivery()).env("SHMEM_DEBUG", "1").run();
    assert!(outcome.assert_success().stderr.contains("mailbox 1 is routed"), "{outcome}");
}

#[test]
fn a_chain_of_handlers_is_held_back_by_its_slowest_pe() {
    let chain = pressure("chain").env("TALLY_MAILBOX_BACKLOG", "20m");
    for job in [chain.clone(), chain.clone().nodes(2), routed(chain)] {
        job.run().assert_success();
    }
}

#[test]
fn a_handler_that_sends_much_for_each_item_gets_few_at_a_time() {
    let replies = pressure("long_replies").env("TALLY_MAILBOX_BACKLOG", "20m");
    for job in [replies.clone(), replies.clone().nodes(2), routed(replies)] {
        job.run().assert_success();
    }
}

#[test]
fn neither_circles_of_handlers_nor_waiting_pes_deadlock() {
    let both = job("pressure", &["circles", "waiting"]);
    for job in [both.clone().pes(1), both.clone().pes(3), both.clone().nodes(2), routed(both)] {
        job.run().assert_success();
    }
}

#[test]
fn a_backlog_beyond_the_limit_is_named_with_its_cause() {
    let limited = |scenario| pressure(scenario).env("TALLY_MAILBOX_BACKLOG", "1m").run();
    limited("circles").assert_failure_with("because handlers send faster than their items are handled");
    limited("waiting")
        .assert_failure_with("shmem_barrier_all: more than 1048576 bytes of mailbox items wait");
}

#[test]
fn creating_fails_on_all_members() {
    let outcome = pressure("refusals").run();
    assert!(outcome.assert_success().stderr.contains("has no room for a mailbox"), "{outcome}");
}

#[test]
fn mistakes_are_named() {
    for (scenario, message) in [
        ("bad_pe", "shmemx_mailbox_send: PE 2 is out of range"),
        ("collective_in_handler", "shmem_barrier_all: a mailbox's handler has called this collective"),
        ("different_sizes", "with item bytes = 9"),
        ("different_mailboxes", "another member names other mailboxes"),
        ("omitted_mailbox", "another member names other mailboxes"),
        ("used_after_finalize", "its job has been finalized"),
    ] {
        pressure(scenario).run().assert_failure_with(message);
    }
    let checked = |scenario| pressure(scenario).env("TALLY_CHECK", "1").run();
    checked("used_after_destroy").assert_failure_with("the mailbox has been destroyed");
    let lost = "items of mailbox 1 will never be handled";
    checked("unfinished").assert_failure_with(lost);
    assert!(pressure("unfinished").run().assert_success().stderr.contains(lost));
}

#[test]
fn a_hang_report_shows_items_that_wait_for_a_handler() {
    let outcome = pressure("stuck").env("TALLY_HANG_TIMEOUT", "1").run();
    outcome
        .assert_failure_with("wait for the handler of mailbox 1")
        .assert_failure_with("shmemx_mailbox_finish");
}

#[test]
fn the_profile_counts_items_for_their_target() {
    let directory = tempfile::tempdir().unwrap();
    let prefix = directory.path().join("run");
    job("delivery", &["polling"]).nodes(2).env("TALLY_PROFILE", &prefix).run().assert_success();
    let text = std::fs::read_to_string(prefix.with_extension("json")).unwrap();
    let profile: serde_json::Value = serde_json::from_str(&text).unwrap();
    // PE 0 sends six items of one byte to PE 1, and nothing else.
    assert_eq!(profile["pes"][0]["packed_bytes"], 6, "{text}");
    assert!(text.contains("shmemx_mailbox_send"), "{text}");
}

//! Triggered operations keep the ordering rules, and very many pending things cost little each.

use tally_tests::{Job, compile_c};

fn scenario(name: &str) -> Job {
    Job::new(compile_c("triggers/triggers.c", &["-pthread"])).arg(name)
}

fn passes_on_one_node_and_two(job: Job) {
    job.run().assert_success();
    job.nodes(2).run().assert_success();
}

#[test]
fn a_due_operation_outlives_its_counter() {
    passes_on_one_node_and_two(scenario("destroy_when_due").pes(4));
}

#[test]
fn a_due_operation_cannot_be_cancelled() {
    passes_on_one_node_and_two(scenario("cancel_when_due"));
}

#[test]
fn a_flag_does_not_overtake_a_due_operation_across_a_fence() {
    passes_on_one_node_and_two(scenario("fence_after_trigger"));
}

#[test]
fn the_operations_of_a_counter_leave_by_threshold() {
    // The program infers the order of issue from the order of arrival, which chaos would change.
    passes_on_one_node_and_two(scenario("order_by_threshold").env("TALLY_CHAOS", ""));
}

#[test]
fn a_signal_that_a_wait_has_shown_triggers_although_it_is_reset() {
    passes_on_one_node_and_two(scenario("word_reset_after_wait"));
}

#[test]
fn due_operations_to_a_stopped_pe_hold_their_sender_back() {
    scenario("back_pressure").nodes(2).run().assert_success();
}

#[test]
fn the_cost_of_a_call_does_not_grow_with_what_is_pending() {
    for name in ["long_ring", "many_cancelled", "many_collectives"] {
        scenario(name).run().assert_success();
    }
    scenario("many_idle").nodes(2).run().assert_success();
    scenario("many_aligned_blocks").pes(1).run().assert_success();
}

#[test]
fn the_profile_counts_the_operations_that_leave() {
    let directory = tempfile::tempdir().unwrap();
    let prefix = directory.path().join("run");
    scenario("cancel_when_due").env("TALLY_PROFILE", &prefix).run().assert_success();
    let text = std::fs::read_to_string(prefix.with_extension("json")).unwrap();
    let profile: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(profile["pes"][0]["shm_bytes"], 8 * 1000, "{text}");
}

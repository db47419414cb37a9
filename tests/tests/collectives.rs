//! Collectives, teams, locks and the heap in real jobs.

#[expect(dead_code, reason = "the cases are for the program that this launches")]
#[path = "../../runtime/src/collective/simulation/model.rs"]
mod model;

use std::time::Duration;

use model::RULES;
use tally_tests::Job;

const NO_BULK_SCRATCH: &str = "has no bulk scratch free";

fn job(pes: usize, nodes: usize, scenarios: &[&str]) -> Job {
    let job = Job::new(env!("CARGO_BIN_EXE_collectives"))
        .pes(pes)
        .nodes(nodes)
        .time_limit(Duration::from_secs(240));
    scenarios.iter().fold(job, |job, scenario| job.arg(scenario))
}

fn every_algorithm_matches_the_model(layouts: &[(usize, usize)]) {
    for &(pes, nodes) in layouts {
        for (index, rules) in RULES.into_iter().enumerate().take(if pes == 1 { 3 } else { RULES.len() }) {
            let seed = format!("model={}", pes * 100 + nodes * 10 + index);
            println!("{pes} PEs on {nodes} nodes, {seed}, rules {rules:?}");
            job(pes, nodes, &[&seed]).env("TALLY_COLLECTIVES", rules).run().assert_success();
        }
    }
}

#[test]
fn every_algorithm_matches_the_model_on_one_node() {
    every_algorithm_matches_the_model(&[(1, 1), (2, 1), (3, 1), (7, 1)]);
}

#[test]
fn every_algorithm_matches_the_model_on_several_nodes() {
    every_algorithm_matches_the_model(&[(2, 2), (3, 3), (7, 3)]);
}

#[test]
fn collectives_and_locks_work_where_neighbours_map_less() {
    if tally_tests::has_libfabric() {
        for (name, value) in [("TALLY_SHARE_GLOBALS", "off"), ("TALLY_LOCAL", "ofi:shm")] {
            job(3, 1, &["model=1", "locks"]).env(name, value).run().assert_success();
        }
    }
}

#[test]
fn checking_mode_accepts_correct_programs() {
    for nodes in [1, 2] {
        let scenarios = ["model=2", "background", "heap", "locks", "threads", "agree", "odd-buffers"];
        job(3, nodes, &scenarios).env("TALLY_CHECK", "1").run().assert_success();
    }
}

#[test]
fn every_kind_of_call_reports_the_same_events_on_shared_memory_and_the_network() {
    for nodes in [1, 2] {
        job(2, nodes, &["events"]).run().assert_success();
    }
}

#[test]
fn non_blocking_collectives_overlap_and_advance_on_their_own() {
    for nodes in [1, 3] {
        job(5, nodes, &["background"]).run().assert_success();
    }
}

#[test]
fn barriers_back_to_back_complete_puts() {
    job(2, 1, &["barriers=100000"]).run().assert_success();
    for nodes in [1, 3] {
        job(5, nodes, &["barriers=300"]).run().assert_success();
    }
}

#[test]
fn a_team_falls_back_when_some_members_have_no_scratch() {
    let outcome = job(3, 3, &["short-scratch"]).env("SHMEM_DEBUG", "1").run();
    outcome.assert_success();
    // Once on each PE: the team that is made after the scratch is freed has no need to.
    assert_eq!(outcome.stderr.matches(NO_BULK_SCRATCH).count(), 3, "{}", outcome.stderr);
}

#[test]
fn active_sets_never_use_up_the_bulk_scratch() {
    let outcome = job(4, 3, &["long-calls-on-sets"]).env("SHMEM_DEBUG", "1").run();
    assert!(!outcome.assert_success().stderr.contains(NO_BULK_SCRATCH), "{outcome}");
}

#[test]
fn members_learn_whether_they_agree() {
    for nodes in [1, 2] {
        job(4, nodes, &["agree", "agree-with-a-sync"]).run().assert_success();
    }
}

#[test]
fn splits_number_their_members_as_the_standard_says() {
    for nodes in [1, 3] {
        job(7, nodes, &["splits"]).run().assert_success();
    }
}

#[test]
fn teams_run_out_cleanly_and_active_sets_never_do() {
    for nodes in [1, 2] {
        job(2, nodes, &["many-teams", "many-sets"]).run().assert_success();
    }
}

#[test]
fn threads_use_different_teams_and_sets_at_once() {
    for nodes in [1, 2] {
        job(3, nodes, &["threads"]).run().assert_success();
    }
}

#[test]
fn locks_exclude_and_serve_in_order_of_arrival() {
    for nodes in [1, 3] {
        job(5, nodes, &["locks"]).run().assert_success();
    }
    // Too many for tickets.
    job(17, 1, &["locks"]).run().assert_success();
}

#[test]
fn heap_blocks_keep_their_contents_and_fail_on_all_pes() {
    for nodes in [1, 2] {
        let outcome = job(3, nodes, &["huge-heap"]).run();
        outcome.assert_success();
        assert_eq!(outcome.stderr.matches("returns NULL on every PE").count(), 3, "{}", outcome.stderr);
    }
}

#[test]
fn a_capped_heap_gives_its_whole_cap_and_then_names_the_variable_once() {
    let outcome = job(3, 1, &["capped-heap"]).env("SHMEM_SYMMETRIC_SIZE", "4m").run();
    outcome.assert_success();
    assert_eq!(outcome.stderr.matches("SHMEM_SYMMETRIC_SIZE").count(), 1, "{}", outcome.stderr);
}

#[test]
fn an_alignment_that_the_heap_cannot_give_is_named_as_the_cause() {
    let outcome = job(2, 1, &["huge-alignment"]).run();
    assert!(outcome.assert_success().stderr.contains("ask for a smaller alignment"), "{outcome}");
}

#[test]
fn a_malformed_table_names_itself_at_start_up() {
    let outcome = job(2, 1, &[]).env("TALLY_COLLECTIVES", "reduce=ring").run();
    outcome.assert_failure_with("TALLY_COLLECTIVES=\"reduce=ring\" is malformed");
}

#[test]
fn pes_with_different_tables_are_refused_at_start_up() {
    let script = r#"[ "$PMI_RANK" = 1 ] && export TALLY_COLLECTIVES=node-sync=leader; exec "$0""#;
    let outcome =
        Job::new("/bin/sh").pes(3).arg("-c").arg(script).arg(env!("CARGO_BIN_EXE_collectives")).run();
    outcome.assert_failure_with("TALLY_COLLECTIVES differs between PEs");
}

#[test]
fn misuse_that_one_pe_can_see_always_ends_the_job() {
    for (misuse, message) in [
        ("root", "the root is 2, but members are numbered from 0 to 1"),
        ("private-dest", "is not in symmetric memory"),
        ("overlap", "dest and source overlap"),
        ("exchange-in-place", "dest and source overlap"),
        ("strided-in-place", "dest and source overlap"),
        ("set-too-long", "does not fit in PEs 0 to 1"),
        ("not-a-member", "PE 1: scenario: this PE is not in the active set"),
        ("bad-free", "is not the start of a live block"),
        ("private-lock", "(8 bytes) is not in symmetric memory"),
        ("destroy-world", "cannot be destroyed"),
        ("destroyed-team", "the team has been destroyed"),
    ] {
        job(2, 1, &[&format!("misuse={misuse}")]).run().assert_failure_with(message);
    }
}

#[test]
fn an_all_to_all_whose_arrays_run_into_each_other_gets_a_warning() {
    for misuse in ["misuse=short-arrays", "misuse=strided-overlap"] {
        let outcome = job(2, 1, &[misuse]).run();
        let warning = "warning: scenario: the result is undefined";
        assert!(outcome.assert_success().stderr.contains(warning), "{outcome}");
    }
}

#[test]
fn checking_mode_catches_the_rest() {
    for (misuse, message) in [
        ("different-roots", "but PE 1 called scenario with bytes = 8, root = 1"),
        ("different-calls", "but PE 1 called barrier;"),
        (
            "different-sizes",
            "PE 0 called scenario with bytes = 8, alignment = 64, but PE 1 called scenario with bytes = 16",
        ),
        ("different-dests", "but PE 1 called scenario with dest's heap offset = 8"),
        ("alignment", "the alignment is 24"),
        ("dirty-psync", "pSync[3] is 7"),
        ("lock-twice", "already holds the lock"),
        ("clear-unheld", "does not hold the lock"),
        ("private-context", "still has 1 private context"),
        ("two-threads", "another thread of this PE is in a collective on the same team"),
        ("short-arrays", "dest and source overlap"),
        ("strided-overlap", "dest and source overlap"),
        ("foreign-context", "private to another thread"),
        ("past-the-block", "past the end of its block of 64 bytes"),
    ] {
        job(2, 1, &[&format!("misuse={misuse}")]).env("TALLY_CHECK", "1").run().assert_failure_with(message);
    }
}

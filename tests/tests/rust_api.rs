//! The safe Rust API in real jobs: correct programs work, and wrong ones end with a message.

use tally_tests::{Job, has_libfabric};

fn job(scenario: &str) -> Job {
    Job::new(env!("CARGO_BIN_EXE_rust_api")).arg(scenario)
}

fn assert_works(job: Job) {
    let outcome = job.run();
    outcome.assert_success();
    assert!(outcome.stdout.ends_with("heap: ok\n"), "{}", outcome.stdout);
}

#[test]
fn correct_programs_work_on_one_node() {
    assert_works(job("working").pes(1));
    assert_works(job("working").pes(3));
}

#[test]
fn correct_programs_work_across_nodes() {
    if has_libfabric() {
        assert_works(job("working").pes(4).nodes(2));
    }
}

#[test]
fn correct_programs_work_over_the_shm_provider() {
    if has_libfabric() {
        assert_works(job("working").pes(2).env("TALLY_LOCAL", "ofi:shm"));
    }
}

#[test]
fn checking_mode_raises_no_false_alarm() {
    if has_libfabric() {
        assert_works(job("working").pes(3).nodes(2).env("TALLY_CHECK", "1"));
    }
}

/// Each mistake, with texts that its report must contain.
type Reports<'a> = &'a [(&'a str, &'a [&'a str])];

fn assert_reported(nodes: usize, reports: Reports) {
    for (mistake, texts) in reports {
        let outcome = job(mistake).nodes(nodes).run();
        texts.iter().for_each(|text| _ = outcome.assert_failure_with(text));
        assert!(matches!(outcome.status.code(), Some(1 | 101)), "{mistake} crashed: {}", outcome.stderr);
        assert!(!outcome.stderr.contains("unreachable"), "{mistake} went on: {}", outcome.stderr);
    }
}

const DISAGREEMENTS: Reports = &[
    ("lengths_differ", &["World::alloc: ", "length", "mistakes.rs:"]),
    ("types_differ", &["World::alloc: ", "element size"]),
    ("kinds_differ", &["World::alloc"]),
    ("distributions_differ", &["Distributed::new: ", "distribution"]),
    ("frees_differ", &["Symmetric::free: ", "heap offset", "mistakes.rs:"]),
    ("arrays_differ", &["Symmetric::into_exclusive: ", "heap offset", "mistakes.rs:"]),
    ("phases_differ", &["Symmetric::into_"]),
    ("barrier_for_phase", &["tally: PE "]),
    ("early_finalize", &["tally: PE "]),
    ("splits_differ", &["Team::split_2d: ", "width"]),
    ("roots_differ", &["World::finalize: ", "history = "]),
    ("reductions_differ", &["World::finalize: ", "history = "]),
    ("counts_differ", &["World::finalize: ", "history = "]),
    ("collect_meets_garbage", &["tally: PE "]),
];

#[test]
fn pes_that_disagree_end_the_job() {
    assert_reported(1, DISAGREEMENTS);
}

#[test]
fn pes_that_disagree_across_nodes_end_the_job() {
    if has_libfabric() {
        assert_reported(2, DISAGREEMENTS);
    }
}

#[test]
fn checking_mode_names_the_collective_that_differs() {
    job("roots_differ")
        .env("TALLY_CHECK", "1")
        .run()
        .assert_failure_with("broadcast: ")
        .assert_failure_with("root = 1");
}

#[test]
fn a_hang_report_gives_the_line_of_the_wait() {
    let outcome = job("endless_wait").env("TALLY_HANG_TIMEOUT", "2").run();
    outcome
        .assert_failure_with("wait_until at tests/src/bin/rust_api/mistakes.rs:")
        .assert_failure_with("sees 0");
}

#[test]
fn a_bad_argument_names_the_routine_the_pe_and_the_line() {
    assert_reported(
        1,
        &[
            ("bad_pe", &["PE 1: put_value: PE 2 is out of range", "mistakes.rs:"]),
            ("wrapping_pe", &["PE 1: add: PE 4294967296 is out of range", "mistakes.rs:"]),
            ("bad_root", &["PE 1: broadcast: PE 2 is out of range", "mistakes.rs:"]),
            ("bad_length", &["PE 1: put: the destination has 2 elements, but 3", "mistakes.rs:"]),
            ("bad_range", &["PE 1: a panic ends the job", "mistakes.rs:"]),
            ("bad_index", &["PE 1: Distributed::scatter: index 9 is out of range", "mistakes.rs:"]),
            ("bad_stride", &["PE 1: put_strided: ", "runs past the 4 elements of the destination"]),
            ("wrapping_stride", &["PE 1: put_strided: ", "runs past"]),
            ("mapped_as_remote", &["PE 1: put: ", "symmetric"]),
            ("mapped_in_collective", &["PE 1: all_gather: ", "symmetric"]),
            ("forged_completion", &["PE 1: Counter::add: the counter belongs to a collective"]),
            ("bound_signal", &["PE 1: bind: the counter belongs to a signal word"]),
        ],
    );
}

#[test]
fn a_panic_or_an_error_on_one_pe_ends_the_job() {
    assert_reported(
        1,
        &[
            ("panic_on_thread", &["a worker gives up", "PE 1: a panic ends the job"]),
            ("caught_panic_in_scope", &["PE 1: a panic ends the job"]),
            ("early_error", &["TimedOut"]),
        ],
    );
}

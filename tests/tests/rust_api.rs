//! The safe Rust API in real jobs: correct programs work, and wrong ones end with a message.

use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, has_libfabric, has_program, libfabric2, run};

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
    assert_works(job("working").pes(4).nodes(2));
}

#[test]
fn correct_programs_work_over_the_shm_provider() {
    if has_libfabric() {
        assert_works(job("working").pes(2).env("TALLY_LOCAL", "ofi:shm"));
    }
}

#[test]
fn checking_mode_raises_no_false_alarm() {
    assert_works(job("working").pes(3).nodes(2).env("TALLY_CHECK", "1"));
}

#[test]
fn a_context_that_is_slow_to_drop_holds_up_no_other_thread() {
    job("slow_drop").nodes(2).run().assert_success();
}

/// Each scenario, with texts that its report must contain.
type Reports<'a> = &'a [(&'a str, &'a [&'a str])];

const FAILED: i32 = 1;
const PANICKED: i32 = 101;

fn assert_reported(nodes: usize, status: i32, reports: Reports) {
    for (scenario, texts) in reports {
        let outcome = job(scenario).nodes(nodes).run();
        texts.iter().for_each(|text| _ = outcome.assert_failure_with(text));
        assert_eq!(outcome.status.code(), Some(status), "{outcome}");
        assert!(!outcome.stderr.contains("unreachable"), "the program went on: {outcome}");
    }
}

/// The PEs are in the same call with no argument, so only their earlier collectives tell them apart.
const HISTORIES_DIFFER: &[&str] =
    &["World::finalize: before this call, the PEs made different collective calls"];

const DISAGREEMENTS: Reports = &[
    ("lengths_differ", &["World::alloc: ", "length = 10", "length = 11", "mistakes.rs:"]),
    ("types_differ", &["World::alloc: ", "element size = 8", "element size = 4"]),
    ("kinds_differ", &["PE 0 called World::alloc with", "PE 1 called World::alloc_atomic with"]),
    ("distributions_differ", &["Distributed::new: ", "distribution = 0", "distribution = 1"]),
    ("frees_differ", &["Symmetric::free: ", "PE 1 called Symmetric::free with heap offset", "mistakes.rs:"]),
    ("arrays_differ", &["Symmetric::into_exclusive: ", "heap offset = 0", "mistakes.rs:"]),
    ("phases_differ", &["PE 0 called Symmetric::into_exclusive", "PE 1 called Symmetric::into_frozen"]),
    ("cells_differ", &["PE 0 called Frozen::into_shared", "PE 1 called Frozen::into_atomic"]),
    ("distributed_phases_differ", &["PE 0 called Distributed::into_exclusive", "mistakes.rs:"]),
    ("barrier_for_phase", &["PE 0: Symmetric::into_exclusive: ", "was in a different collective"]),
    ("early_finalize", &["PE 0 called World::alloc with", "PE 1 called World::finalize;"]),
    ("splits_differ", &["Team::split_2d: ", "width = 1", "width = 2"]),
    ("roots_differ", HISTORIES_DIFFER),
    ("reductions_differ", HISTORIES_DIFFER),
    ("counts_differ", HISTORIES_DIFFER),
    ("collect_meets_garbage", HISTORIES_DIFFER),
];

#[test]
fn pes_that_disagree_end_the_job() {
    assert_reported(1, FAILED, DISAGREEMENTS);
}

#[test]
fn pes_that_disagree_across_nodes_end_the_job() {
    assert_reported(2, FAILED, DISAGREEMENTS);
}

const CUT_OFF: &[&str] = &["cannot be reached: the TCP connection"];

#[test]
fn a_failure_ends_the_job_once_the_bound_counter_is_dropped() {
    assert_reported(2, FAILED, &[("lost_put_after_drop", &["the TCP connection"])]);
}

#[test]
fn a_failed_read_of_a_distributed_array_ends_the_job_though_a_counter_is_bound() {
    for scenario in ["lost_get", "lost_atomic_get", "lost_gather", "lost_atomic_gather", "lost_range"] {
        assert_reported(2, FAILED, &[(scenario, CUT_OFF)]);
    }
}

#[test]
fn a_failed_get_gives_its_loan_an_error() {
    let outcome = job("lost_loan").nodes(2).run();
    assert_eq!(outcome.stdout, "the loan has failed\n", "{outcome}");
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
        .assert_failure_with("wait_until at tests/programs/rust_api/mistakes.rs:")
        .assert_failure_with("sees 0");
}

#[test]
fn a_hang_report_shows_a_thread_that_a_handler_keeps_out() {
    let outcome = job("handler_waits_for_sender").env("TALLY_HANG_TIMEOUT", "1").run();
    outcome.assert_failure_with("for a handler on another thread to return");
}

#[test]
fn a_finish_completes_the_puts_of_its_team() {
    job("team_mailboxes").pes(3).nodes(2).env("TALLY_CHAOS", "1").run().assert_success();
}

#[test]
fn a_bad_argument_names_the_routine_the_pe_and_the_line() {
    assert_reported(
        1,
        FAILED,
        &[
            ("bad_pe", &["PE 1: put_value: PE 2 is out of range", "mistakes.rs:"]),
            ("bad_mailbox_pe", &["PE 1: Mailbox::send: PE 2 is out of range", "mistakes.rs:"]),
            ("barrier_in_handler", &["PE 1: ", "a mailbox's handler has called this collective"]),
            ("wrapping_pe", &["PE 1: add: PE 4294967296 is out of range", "mistakes.rs:"]),
            ("bad_root", &["PE 1: broadcast: PE 2 is out of range", "mistakes.rs:"]),
            ("bad_length", &["PE 1: put: the destination has 2 elements, but 3", "mistakes.rs:"]),
            ("bad_index", &["PE 1: Distributed::scatter: index 9 is out of range", "mistakes.rs:"]),
            ("bad_global_range", &["PE 1: Distributed::get_range: 2..10 is not a range", "mistakes.rs:"]),
            ("bad_position", &["PE 1: Distributed::global_index: position 4 is out", "mistakes.rs:"]),
            ("bad_stride", &["PE 1: put_strided: ", "runs past the 4 elements of the destination"]),
            ("wrapping_stride", &["PE 1: put_strided: ", "runs past"]),
            ("mapped_as_remote", &["PE 1: put: ", "symmetric"]),
            ("mapped_in_collective", &["PE 1: all_gather: ", "symmetric"]),
            ("mapped_sizes", &["PE 1: start_all_to_all_v: ", "this PE's own slots"]),
            ("forged_completion", &["PE 1: Counter::add: the counter belongs to a collective"]),
            ("bound_signal", &["PE 1: bind: the counter belongs to a signal word"]),
        ],
    );
}

#[test]
fn an_error_from_main_on_one_pe_ends_the_job() {
    assert_reported(1, FAILED, &[("early_error", &["TimedOut", "PE 1 exited"])]);
}

#[test]
fn strictly_aligned_types_work_in_every_operation() {
    job("aligned").pes(3).run().assert_success();
    job("aligned").pes(3).nodes(2).run().assert_success();
    job("reduce_pages").run().assert_failure_with("elements have 4096 bytes; a reduction takes 1 to 96");
}

#[test]
fn init_disturbs_no_thread_that_reads_the_environment() {
    let job = job("environment").nodes(2).env("TALLY_DEVICES", "lo");
    job.clone().env("TALLY_FABRIC", "tcp").run().assert_success();
    if has_libfabric() {
        job.clone().env("TALLY_FABRIC", "auto").run().assert_success();
        job.clone().env("TALLY_FABRIC", "ofi:tcp").run().assert_success();
        job.clone().nodes(1).env("TALLY_LOCAL", "ofi:shm").run().assert_success();
    }
    if let Some(library) = libfabric2() {
        job.env("TALLY_FABRIC", "ofi:tcp").env("TALLY_LIBFABRIC", library).run().assert_success();
    }
}

#[test]
fn init_under_pmix_disturbs_no_thread_that_reads_the_environment() {
    if has_program("mpirun.openmpi") {
        let (mut mpirun, scratch) = (Command::new("mpirun.openmpi"), tempfile::tempdir().unwrap());
        mpirun.args(["--allow-run-as-root", "--oversubscribe", "-np", "2"]).env("TMPDIR", scratch.path());
        mpirun.args([env!("CARGO_BIN_EXE_rust_api"), "environment"]).env_remove("SLURM_JOB_ID");
        run(&mut mpirun, Duration::from_secs(120)).assert_success();
    }
}

#[test]
fn panics_that_keep_no_pe_waiting_leave_the_job_running() {
    job("panic_handled").pes(1).run().assert_success();
    job("panic_handled").run().assert_success();
    job("panic_handled").nodes(2).run().assert_success();
    job("panic_handled").nodes(2).env("TALLY_CHECK", "1").run().assert_success();
    job("panic_past_the_world").pes(1).run().assert_success();
}

#[test]
fn a_pe_that_has_caught_a_panic_may_take_its_time() {
    for job in ["panic_slow_after_catching", "panic_slow_helper_after_catching"].map(|name| job(name).start())
    {
        job.finish().assert_success();
    }
}

#[test]
fn a_panic_that_no_pe_can_recover_from_ends_the_job_at_once() {
    assert_reported(
        1,
        PANICKED,
        &[
            ("bad_range", &["range end index 100001", "PE 1: a panic ends the job", "mistakes.rs:"]),
            ("panic_in_main", &["PE 1: a panic ends the job: thread 'main' panicked at ", ": the cause"]),
            ("panic_with_own_hook", &["PE 1: a panic ends the job"]),
            ("panic_in_reduction", &["the cause", "a panic ends the job, because it came from a reduction"]),
        ],
    );
    assert_reported(
        1,
        FAILED,
        &[("panic_skips_barrier", &["different collective", "earlier, thread 'main'"])],
    );
}

#[test]
fn a_panic_that_leaves_other_pes_waiting_ends_the_job() {
    let scenarios = ["awaited_in_tally", "awaited_on_channel", "while_joining", "past_the_world"];
    for nodes in [1, 2] {
        for job in scenarios.map(|name| job(&format!("panic_{name}")).nodes(nodes).start()) {
            let outcome = job.finish();
            outcome.assert_failure_with("PE 1: a panic ends the job, because PE 0 waits in barrier");
            assert!(
                outcome.stderr.contains(": the cause") && outcome.status.code() == Some(PANICKED),
                "{outcome}"
            );
        }
    }
}

#[test]
fn a_panic_that_may_have_left_other_pes_waiting_gets_a_warning() {
    let mut job = job("panic_awaited_by_polling").start();
    job.wait_for_output("PE 1: warning: PE 0 waits in barrier", 1);
    assert!(job.stderr().contains("the cause; the job goes on"), "{}", job.stderr());
}

#[test]
fn a_second_thread_may_finalize_and_exit() {
    (0..20).for_each(|_| _ = job("exit_from_thread").pes(4).run().assert_success());
}

#[test]
fn counters_report_what_they_release_and_acquire() {
    job("counter_events").pes(1).run().assert_success();
}

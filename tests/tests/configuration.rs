//! What the configuration that init takes does to the process, and to the wording of messages.

use tally_tests::{Job, Outcome};

fn job(scenario: &str) -> Job {
    Job::new(env!("CARGO_BIN_EXE_configuration")).arg(scenario)
}

/// Runs four PEs, all of which must describe their process as `expected`.
fn assert_process(scenario: &str, nodes: usize, expected: &str) -> Outcome {
    let outcome = job(scenario).pes(4).nodes(nodes).env("TALLY_FABRIC", "tcp").run();
    assert_eq!(outcome.assert_success().sorted_lines(), [expected; 4], "{scenario} on {nodes} node(s)");
    outcome
}

#[test]
fn remapping_and_signal_handlers_can_be_turned_off() {
    assert_process("c", 1, "remapped=true handlers=true paths_to_globals=true peers=1");
    assert_process("bare", 1, "remapped=false handlers=false paths_to_globals=false peers=1");
}

/// A second path to a node-local PE would turn every fence into a wait.
#[test]
fn a_rust_program_neither_remaps_its_globals_nor_opens_a_path_to_them() {
    assert_process("rust", 1, "remapped=false handlers=true paths_to_globals=false peers=1");
    assert_process("rust", 2, "remapped=false handlers=true paths_to_globals=false peers=2");
}

#[test]
fn a_nested_init_works_unless_it_needs_globals_that_the_job_lacks() {
    assert_process("rust_within_c", 1, "remapped=true handlers=true paths_to_globals=true peers=1");
    let refused =
        assert_process("c_within_rust", 1, "remapped=false handlers=true paths_to_globals=false peers=1");
    assert!(
        refused.stderr.contains("tally::init has already started the job without symmetric global"),
        "{refused}"
    );
}

#[test]
fn pes_must_agree_on_remapping() {
    job("disagreeing").run().assert_failure_with("remap global variables differs between PE 0 and PE 1");
}

#[test]
fn messages_to_a_rust_program_name_no_c_routine() {
    let cases = [
        (job("after_finalize"), "call tally::init first, and nothing after World::finalize"),
        (job("exit"), "PE 0 exited without calling World::finalize, while PE 1 waits"),
        (job("failing_exit"), "PE 0 exited with status 3 without calling World::finalize"),
        (job("vanish"), "PE 0 was killed, crashed or called _exit before World::finalize"),
        (job("not_symmetric"), "use part of an array from World::alloc"),
        (job("exit_during_hang").env("TALLY_HANG_TIMEOUT", "2"), "PE 0 exiting without World::finalize"),
    ];
    for (running, text) in cases.map(|(job, text)| (job.start(), text)) {
        let outcome = running.finish();
        assert!(!outcome.assert_failure_with(text).stderr.contains("shmem_"), "{outcome}");
    }
}

//! C programs as people really write and link them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, Outcome, compile_c, has_libfabric, has_program, repository, run, staged};

const LIMIT: Duration = Duration::from_secs(120);

/// Runs the job on one node and, where there is a fabric, on two.
fn succeeds_everywhere(job: Job) -> Vec<Outcome> {
    let most_nodes: usize = if has_libfabric() { 2 } else { 1 };
    (1..=most_nodes).map(|nodes| job.clone().nodes(nodes).run().assert_success().clone()).collect()
}

fn globals(flags: &[&str]) -> Job {
    Job::new(compile_c("programs/globals.c", flags)).pes(3)
}

fn habit(scenario: &str) -> Job {
    Job::new(compile_c("programs/habits.c", &["-pthread"])).arg(scenario).pes(3)
}

#[test]
fn globals_of_a_pie_work_at_different_addresses() {
    let is_random: bool =
        fs::read_to_string("/proc/sys/kernel/randomize_va_space").is_ok_and(|on| on != "0\n");
    for outcome in succeeds_everywhere(globals(&["-fPIE", "-pie"])) {
        let addresses: Vec<&str> = outcome.sorted_lines();
        assert!(!is_random || addresses[0] != addresses[2], "{outcome}");
    }
}

#[test]
fn globals_work_without_pie_and_with_tally_linked_in() {
    succeeds_everywhere(globals(&["-fno-PIE", "-no-pie"]));
    succeeds_everywhere(globals(&["-static-libtally"]));
}

#[test]
fn globals_work_in_a_fully_static_program() {
    globals(&["-static"]).run().assert_success();
}

#[test]
fn globals_work_when_lld_links() {
    if has_program("ld.lld") {
        succeeds_everywhere(globals(&["-fuse-ld=lld", "-fPIE", "-pie"]));
        globals(&["-fuse-ld=lld", "-fno-PIE", "-no-pie"]).run().assert_success();
        globals(&["-fuse-ld=lld", "-static"]).run().assert_success();
    }
}

#[test]
fn two_different_executables_in_one_job_are_diagnosed() {
    let programs =
        [&["-fPIE", "-pie"], &["-fno-PIE", "-no-pie"]].map(|flags| compile_c("programs/globals.c", flags));
    let job = Job::new("sh").args(["-c", r#"shift "$PMI_RANK"; exec "$1""#, "sh"]).args(programs);
    job.run().assert_failure_with("PE 1 runs a different executable");
}

#[test]
fn a_huge_bss_stays_untouched() {
    // Past 2 GiB, x86-64 needs a code model that gives the array a section of its own.
    let model: &str = if cfg!(target_arch = "x86_64") { "-mcmodel=medium" } else { "-mcmodel=small" };
    succeeds_everywhere(globals(&["-DHUGE_BYTES=(3UL<<30)", model]).pes(2));
    succeeds_everywhere(globals(&["-DHUGE_BYTES=(3UL<<29)"]).pes(2));
}

#[test]
fn fork_system_and_popen_work_during_traffic() {
    succeeds_everywhere(habit("child_processes"));
}

#[test]
fn a_thread_that_runs_through_init_and_finalize_loses_no_store() {
    succeeds_everywhere(habit("threads_before_init"));
}

#[test]
fn threads_share_the_default_context_and_run_collectives_side_by_side() {
    succeeds_everywhere(habit("threads_communicating"));
}

#[test]
fn a_sibling_thread_wakes_a_wait() {
    succeeds_everywhere(habit("sibling_wakes_waiter"));
}

#[test]
fn contexts_are_plentiful_and_running_out_of_teams_is_recoverable() {
    succeeds_everywhere(habit("many_contexts_and_teams"));
}

#[test]
fn finalize_returns_everything_and_init_works_again() {
    succeeds_everywhere(habit("starting_again"));
}

#[test]
fn the_heap_gives_gibibytes_with_nothing_set() {
    succeeds_everywhere(habit("large_heap").pes(2));
}

#[test]
fn a_capped_heap_gives_all_of_its_cap_and_then_names_the_variable() {
    for outcome in succeeds_everywhere(habit("capped_heap").env("SHMEM_SYMMETRIC_SIZE", "16M")) {
        assert!(outcome.stderr.contains("SHMEM_SYMMETRIC_SIZE"), "{outcome}");
    }
}

#[test]
fn heaps_need_no_common_address() {
    succeeds_everywhere(habit("heap_address_taken"));
}

#[test]
fn the_library_works_through_dlopen() {
    let program: PathBuf = compile_c("programs/loaded.c", &["-ldl", "-Wl,--as-needed"]);
    succeeds_everywhere(Job::new(program).arg(staged("lib/libtally.so")));
}

/// Other launchers have the same test in `launchers`.
#[test]
fn mpich_shares_a_program_under_oshrun_in_any_order() {
    if !has_program("mpicc.mpich") {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let program: PathBuf = directory.path().join("with_mpi");
    let mut compiler = Command::new(staged("bin/oshcc"));
    compiler.env("TALLY_CC", "mpicc.mpich").arg(repository().join("tests/c/jobs/with_mpi.c"));
    run(compiler.arg("-o").arg(&program), LIMIT).assert_success();
    for order in ["MSsm", "MSms", "SMsm", "SMms"] {
        let outcome: Outcome = Job::new(&program).arg(order).env("UCX_TLS", "self,posix").run();
        assert_eq!(outcome.assert_success().sorted_lines(), ["same number, 2 ranks, 2 PEs"; 2]);
    }
}

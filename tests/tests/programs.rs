//! C programs as people really write and link them.

use std::fs;
use std::process::Command;
use std::time::Duration;

use tally_tests::{
    Job, Outcome, compile_c, has_libfabric, has_mount_namespaces, has_program, repository, run, staged,
};

const LIMIT: Duration = Duration::from_secs(120);

/// Runs the job on one node and on two.
fn succeeds_everywhere(job: Job) -> [Outcome; 2] {
    [1, 2].map(|nodes| job.clone().nodes(nodes).run().assert_success().clone())
}

fn globals(flags: &[&str]) -> Job {
    Job::new(compile_c("programs/globals.c", flags)).pes(3)
}

fn habit(scenario: &str) -> Job {
    Job::new(compile_c("programs/habits.c", &["-pthread"])).arg(scenario).pes(3)
}

#[test]
fn globals_of_a_pie_work_at_different_addresses() {
    let is_random = fs::read_to_string("/proc/sys/kernel/randomize_va_space").is_ok_and(|on| on != "0\n");
    for outcome in succeeds_everywhere(globals(&["-fPIE", "-pie"])) {
        let addresses = outcome.sorted_lines();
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
    let model = if cfg!(target_arch = "x86_64") { "-mcmodel=medium" } else { "-mcmodel=small" };
    succeeds_everywhere(globals(&["-DHUGE_BYTES=(3UL<<30)", model]).pes(2));
    succeeds_everywhere(globals(&["-DHUGE_BYTES=(3UL<<29)"]).pes(2));
}

#[test]
fn data_is_never_older_than_the_flag_that_announces_it() {
    succeeds_everywhere(Job::new(compile_c("programs/ordering.c", &["-O2"])).arg("40").pes(3));
}

#[test]
fn fork_system_and_popen_work_during_traffic() {
    succeeds_everywhere(habit("child_processes"));
    Job::new(compile_c("programs/habits.c", &["-pthread", "-static"]))
        .arg("child_processes")
        .run()
        .assert_success();
}

#[test]
fn threads_fork_side_by_side_and_through_init_and_finalize() {
    for flags in [&["-pthread"][..], &["-pthread", "-static-libtally"]] {
        let job = Job::new(compile_c("programs/habits.c", flags));
        job.arg("forks_during_init_and_finalize").run().assert_success();
    }
}

fn exits(flags: &[&str], scenario: &str, statuses: [&str; 2]) -> Job {
    Job::new(compile_c("programs/exits.c", flags)).pes(3).arg(scenario).args(statuses)
}

fn assert_cleans_up(job: Job) {
    for outcome in succeeds_everywhere(job) {
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("clean\n".repeat(3).as_str(), ""));
    }
}

#[test]
fn exit_handlers_and_destructors_can_use_the_library() {
    for flags in [&[][..], &["-static-libtally"], &["-static"]] {
        for scenario in
            ["handler", "handler_that_finalizes", "destructor_that_finalizes", "handler_and_start_pes"]
        {
            assert_cleans_up(exits(flags, scenario, ["0", "0"]));
        }
    }
    assert_cleans_up(exits(&[], "handler_that_finalizes", ["0", "0"]).env("TALLY_CHECK", "1"));
    succeeds_everywhere(exits(&[], "finalize_early_and_late", ["0", "0"]));
}

#[test]
fn libfabric_outlasts_the_job_wherever_it_comes_among_the_libraries() {
    if has_libfabric() {
        assert_cleans_up(exits(&[], "handler", ["0", "0"]).env("TALLY_FABRIC", "ofi:tcp"));
        let linked_first = exits(&["-Wl,--no-as-needed", "-l:libfabric.so.1"], "no_handler", ["0", "0"]);
        assert_eq!(linked_first.nodes(2).env("TALLY_FABRIC", "ofi:tcp").run().assert_success().stderr, "");
    }
}

#[test]
fn exit_handlers_neither_change_a_failing_status_nor_hang_the_job() {
    for nodes in [1, 2] {
        for (scenario, others) in
            [("handler_that_finalizes", "3"), ("handler_that_finalizes", "0"), ("fail_alone", "0")]
        {
            let outcome = exits(&[], scenario, ["3", others]).nodes(nodes).run();
            assert_eq!(outcome.status.code(), Some(3), "{outcome}");
        }
    }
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

/// Returns the output of `room.c` when each PE sees the mock cgroup that `group` names, which has 100 MiB free.
fn in_mock_cgroups(group: &str, nodes: usize, mebibytes: &[&str]) -> Option<String> {
    if !has_mount_namespaces() {
        return None;
    }
    let groups = tempfile::tempdir().unwrap();
    for name in ["0", "1"] {
        let directory = groups.path().join(name);
        fs::create_dir_all(directory.join("memory")).unwrap();
        for [limit, usage] in [
            ["memory.max", "memory.current"],
            ["memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes"],
        ] {
            fs::write(directory.join(limit), (100 << 20).to_string()).unwrap();
            fs::write(directory.join(usage), "0").unwrap();
        }
    }
    let script = format!(r#"mount -n --bind "$0/{group}" /sys/fs/cgroup && exec "$@""#);
    let job = Job::new("unshare").nodes(nodes).args(["-m", "sh", "-c", &script]).arg(groups.path());
    Some(job.arg(compile_c("programs/room.c", &[])).args(mebibytes).run().assert_success().stdout.clone())
}

#[test]
fn a_cgroup_has_to_hold_only_the_heaps_of_its_own_pes() {
    for nodes in [1, 2] {
        for (group, answers) in [("$PMI_RANK", "refused\ngranted\n"), ("0", "refused\nrefused\n")] {
            let Some(said) = in_mock_cgroups(group, nodes, &["0", "120", "80"]) else { return };
            assert_eq!(said, answers, "in group {group} on {nodes} node(s)");
        }
    }
}

#[test]
fn only_the_heaps_own_pages_count_as_backed() {
    // The mock's room never shrinks, so the last block fits if the one before counts as backed.
    if let Some(said) = in_mock_cgroups("0", 1, &["64", "80", "40", "40"]) {
        assert_eq!(said, "refused\ngranted\ngranted\n");
    }
}

#[test]
fn heaps_need_no_common_address() {
    succeeds_everywhere(habit("heap_address_taken"));
}

#[test]
fn the_library_works_through_dlopen() {
    let program = compile_c("programs/loaded.c", &["-ldl", "-Wl,--as-needed"]);
    succeeds_everywhere(Job::new(program).arg(staged("lib/libtally.so")));
}

/// Other launchers have the same test in `launchers`.
#[test]
fn mpich_shares_a_program_under_oshrun_in_any_order() {
    if !has_program("mpicc.mpich") {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("with_mpi");
    let mut compiler = Command::new(staged("bin/oshcc"));
    compiler.env("TALLY_CC", "mpicc.mpich").arg(repository().join("tests/c/jobs/with_mpi.c"));
    run(compiler.arg("-o").arg(&program), LIMIT).assert_success();
    for order in ["MSsm", "MSms", "SMsm", "SMms"] {
        let outcome = Job::new(&program).arg(order).env("UCX_TLS", "self,posix").run();
        assert_eq!(outcome.assert_success().sorted_lines(), ["same number, 2 ranks, 2 PEs"; 2]);
    }
}

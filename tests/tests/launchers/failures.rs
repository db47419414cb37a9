//! Every way for a job to start and end, under oshrun and alone.

use std::process::Command;

use tally_tests::{Job, Running, compile_c, run};

use crate::checks::{LIMIT, Launch, PES, assert_greetings, scenarios};

fn on_one_node_and_two(check: impl Fn(&Launch)) {
    for nodes in [1, 2] {
        check(&Launch { command: &|| Job::new("env").pes(PES).nodes(nodes).command(), nodes });
    }
}

#[test]
fn a_program_without_a_launcher_is_one_pe() {
    assert_greetings(&run(Command::new(scenarios()).arg("again"), LIMIT), 1, 1);
    let outcome = run(Command::new(scenarios()).args(["lose", "0", "global7", "none"]), LIMIT);
    assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(7), "buffered 0\n"));
}

#[test]
fn an_unusable_launcher_gets_advice() {
    let cases: [(&[(&str, &str)], &str); 4] = [
        (&[("SLURM_NTASKS", "4")], "srun --mpi=pmix"),
        (&[("OMPI_COMM_WORLD_SIZE", "2")], "Open MPI 4 or later"),
        (&[("PMI_FD", "99"), ("PMI_RANK", "1"), ("PMI_SIZE", "2")], "PMI_FD=99 is not an open socket"),
        (&[("PMI_FD", "three")], "PMI_FD is not a number"),
    ];
    for (variables, advice) in cases {
        let mut command = Command::new(scenarios());
        command.arg("hello").env_remove("SLURM_JOB_ID").envs(variables.iter().copied());
        assert_eq!(run(&mut command, LIMIT).assert_failure_with(advice).stdout, "");
    }
}

#[test]
fn jobs_survive_repeated_init_children_and_a_finalize_at_exit() {
    on_one_node_and_two(|launch| {
        ["again", "children", "late-finalize"].iter().for_each(|name| launch.greets(&[name]))
    });
}

#[test]
fn a_crash_or_a_kill_names_the_pe() {
    on_one_node_and_two(|launch| {
        launch.names_a_lost_pe(0, "segv", "barrier", "SIGSEGV");
        launch.names_a_lost_pe(1, "abort", "lock", "SIGABRT");
        launch.names_a_lost_pe(2, "kill", "wait", "killed");
        launch.names_a_lost_pe(3, "_exit", "put", "exit");
        launch.names_a_lost_pe(3, "bad-pe", "compute", "shmem_long_p");
    });
}

#[test]
fn a_death_is_reported_before_the_broken_connections_that_follow() {
    let launch = Launch { command: &|| Job::new("env").pes(PES).nodes(PES).command(), nodes: PES };
    for _ in 0..5 {
        let outcome = launch.lose(2, "kill", "put");
        assert!(outcome.status.code() == Some(137) && !outcome.stderr.contains("reached"), "{outcome}");
    }
}

#[test]
fn a_failing_exit_ends_the_job_with_its_status() {
    on_one_node_and_two(|launch| {
        let outcome = launch.lose(2, "exit3", "compute");
        assert_eq!(outcome.assert_failure_with("PE 2 exited with status 3").status.code(), Some(3));
        let outcome = run(&mut launch.scenario(&["usage"]), LIMIT);
        assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(64), "usage 0\n"), "{outcome}");
    });
}

#[test]
fn an_early_return_ends_the_job_if_others_wait_for_it() {
    on_one_node_and_two(|launch| {
        launch.names_a_lost_pe(0, "exit0", "barrier", "waits in shmem_barrier_all");
        launch.names_a_lost_pe(3, "exit0", "finalize", "waits in shmem_finalize");
        launch.names_a_lost_pe(
            2,
            "exit0",
            ["lock", "wait"][launch.nodes - 1],
            "without calling shmem_finalize",
        );
    });
}

#[test]
fn pes_that_have_returned_serve_one_that_still_computes() {
    on_one_node_and_two(|launch| {
        let outcome = run(&mut launch.scenario(&["return", "3000"]), LIMIT);
        assert_eq!(
            (outcome.assert_success().stdout.as_str(), outcome.stderr.as_str()),
            ("outlasted 0\n", "")
        );
    });
}

#[test]
fn a_computing_pe_is_not_taken_for_dead() {
    let job = Job::new(scenarios()).pes(3).nodes(3).args(["compute", "5"]).env("TALLY_PEER_TIMEOUT", "2s");
    assert_greetings(&job.run(), 3, 1);
}

#[test]
fn a_global_exit_gives_its_status_and_flushes_every_pe() {
    on_one_node_and_two(|launch| {
        for (status, activity) in [(0, "barrier"), (0, "compute"), (7, "lock"), (7, "put")] {
            launch.exits_globally(status, activity);
        }
    });
}

#[test]
fn killing_oshrun_leaves_no_pe() {
    on_one_node_and_two(|launch| launch.leaves_nothing_when_killed());
}

#[test]
fn jobs_that_start_together_do_not_meet() {
    let job = Job::new(scenarios()).pes(3).arg("again");
    let running: Vec<Running> =
        (1..=4).map(|index| job.clone().env("TEST_BASE", format!("{index}00")).start()).collect();
    running.into_iter().for_each(|job| assert_greetings(&job.finish(), 3, 3));
}

#[test]
fn different_executables_or_heap_sizes_are_diagnosed() {
    let other = compile_c("jobs/scenarios.c", &["-DOTHER_EXECUTABLE"]);
    let cases = [("shift", "executable"), ("export SHMEM_SYMMETRIC_SIZE=8M", "SHMEM_SYMMETRIC_SIZE")];
    on_one_node_and_two(|launch| {
        for (difference, diagnosis) in cases {
            let script = format!("[ $PMI_RANK != 3 ] || {difference}; exec \"$1\" hello");
            let outcome =
                run((launch.command)().args(["sh", "-c", &script, "sh"]).arg(scenarios()).arg(&other), LIMIT);
            assert_eq!(outcome.assert_failure_with(diagnosis).stdout, "");
        }
    });
}

/// A quarter of the jobs return without finalizing, and a third have two nodes.
#[test]
fn short_jobs_with_ragged_ends_all_succeed() {
    let count = std::env::var("TEST_SHORT_JOBS").map_or(24, |text| text.parse().expect("a number of jobs"));
    let program = scenarios();
    for seed in 0..count {
        let nodes = if seed % 3 == 0 { 2 } else { 1 };
        let outcome =
            Job::new(&program).pes(2 + seed % 5).nodes(nodes).args(["ragged", &seed.to_string()]).run();
        assert_eq!(outcome.assert_success().stderr, "", "{outcome}");
    }
}

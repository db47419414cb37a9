//! The `mpirun` of Open MPI 4 and 5, which speak PMIx.

use std::path::{Path, PathBuf};
use std::process::Command;

use tally_tests::{compile_c, has_program, installed_prefix, run, start};

use crate::checks::{LIMIT, Launch, PES, scenarios, with_mpi};
use crate::machine::Machine;

pub const MPIRUN: &str = "mpirun.openmpi";
const ORDERS: [&str; 7] = ["MSsm", "MSms", "SMsm", "SMms", "SsMm", "SMmsSs", "MSmsSs"];

/// Session files go to `scratch`, since a killed `mpirun` cannot remove them.
pub fn mpirun(machine: &Machine, program: &Path, scratch: &Path, n_pes: usize) -> Command {
    let mut command = machine.command(program);
    command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", &n_pes.to_string()]);
    command.env("TMPDIR", scratch);
    command
}

fn under(program: &Path, check: impl FnOnce(&Launch)) {
    let Some(machine) = Machine::new() else { return };
    let scratch = tempfile::tempdir().unwrap();
    check(&Launch { command: &|| mpirun(&machine, program, scratch.path(), PES), nodes: 1 });
}

fn runs_and_ends_jobs(launch: &Launch) {
    launch.runs_and_ends_jobs();
    launch.on_virtual_nodes(2, |launch| launch.greets(&["again"]));
    launch.names_a_lost_pe(1, "kill", "wait", "killed");
    launch.greets(&["children"]);
    launch.leaves_nothing_when_killed();
}

#[test]
fn version_4_runs_and_ends_jobs() {
    if has_program(MPIRUN) {
        under(Path::new(MPIRUN), runs_and_ends_jobs);
    }
}

#[test]
fn version_5_runs_and_ends_jobs_with_its_own_libpmix() {
    let Some(prefix): Option<PathBuf> = installed_prefix("TEST_OPENMPI5_PREFIX") else { return };
    under(&prefix.join("bin/mpirun"), |launch| {
        runs_and_ends_jobs(launch);
        let outcome = run(launch.scenario(&["hello"]).env("SHMEM_DEBUG", "1"), LIMIT);
        let expected = format!("using PMIx from {}", prefix.canonicalize().unwrap().display());
        assert!(outcome.assert_success().stderr.contains(&expected), "{outcome}");
    });
}

#[test]
fn a_static_program_is_told_that_it_cannot_use_libpmix() {
    let Some(machine) = Machine::new().filter(|_| has_program(MPIRUN)) else { return };
    let scratch = tempfile::tempdir().unwrap();
    let mut command = mpirun(&machine, Path::new(MPIRUN), scratch.path(), 2);
    run(command.arg(compile_c("programs/globals.c", &["-static"])), LIMIT)
        .assert_failure_with("-static-libtally");
}

#[test]
fn a_missing_libpmix_is_named() {
    if has_program(MPIRUN) {
        under(Path::new(MPIRUN), |launch| {
            run(launch.scenario(&["hello"]).env("TALLY_LIBPMIX", "/absent/libpmix.so"), LIMIT)
                .assert_failure_with("libpmix cannot be loaded (/absent/libpmix.so");
        });
    }
}

#[test]
fn a_limit_that_would_crash_libpmix_is_named() {
    if has_program(MPIRUN) {
        under(Path::new(MPIRUN), |launch| {
            let limits =
                [("ulimit -n 8", "`ulimit -n`"), ("ulimit -s 4000000; ulimit -v 2000000", "`ulimit -s`")];
            for (limit, name) in limits {
                let mut command = (launch.command)();
                command.args(["sh", "-c", &format!("{limit}; exec \"$0\" hello")]).arg(scenarios());
                run(&mut command, LIMIT).assert_failure_with(name);
            }
        });
    }
}

#[test]
fn shares_libpmix_with_open_mpi() {
    if has_program(MPIRUN) && has_program("mpicc.openmpi") {
        let show = |part: &str| run(Command::new("mpicc.openmpi").arg(part), LIMIT).stdout;
        // Open MPI has a shmem.h of its own, which must not be found before ours.
        let flags = show("--showme:compile").replace("-I", "-idirafter") + &show("--showme:link");
        under(Path::new(MPIRUN), |launch| launch.runs_beside_mpi(&flags, &ORDERS));
    }
}

fn beside_open_mpi_5(check: impl FnOnce(&Launch, &str)) {
    let Some(prefix) = installed_prefix("TEST_OPENMPI5_PREFIX") else { return };
    let flags = format!("-idirafter{0}/include -L{0}/lib -Wl,-rpath,{0}/lib -lmpi", prefix.display());
    under(&prefix.join("bin/mpirun"), |launch| check(launch, &flags));
}

#[test]
fn open_mpi_5_starts_and_ends_before_or_after_tally() {
    beside_open_mpi_5(|launch, flags| launch.runs_beside_mpi(flags, &ORDERS));
}

#[test]
fn a_job_that_starts_open_mpi_5_second_or_never_ends_as_any_other() {
    beside_open_mpi_5(|launch, flags| {
        let job = |steps: &str| {
            let mut command = (launch.command)();
            command.arg(with_mpi(flags)).arg(steps);
            command
        };
        run(&mut job("Ss"), LIMIT).assert_success();
        for steps in ["SG", "SMG", "SMmG"] {
            let outcome = run(&mut job(steps), LIMIT);
            assert_eq!(outcome.status.code(), Some(7), "{outcome}");
        }
        run(&mut job("SMK"), LIMIT).assert_failure_with("Killed");
        run(&mut job("SMsE"), LIMIT).assert_failure_with("finalize");
        // The harness fails the test if a PE outlives the launcher.
        let mut orphans = start(&mut job("SMmR"), LIMIT);
        orphans.wait_for_output("ready", PES);
        orphans.signal(libc::SIGKILL);
        assert_eq!(orphans.finish().status.code(), None);
    });
}

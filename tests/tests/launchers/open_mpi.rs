//! The `mpirun` of Open MPI 4 and 5, which speak PMIx.

use std::path::{Path, PathBuf};
use std::process::Command;

use tally_tests::{Outcome, has_program, installed_prefix, run};

use crate::checks::{LIMIT, Launch, PES};
use crate::machine::Machine;

pub const MPIRUN: &str = "mpirun.openmpi";

/// Session files go to `scratch`, since a killed `mpirun` cannot remove them.
pub fn mpirun(machine: &Machine, program: &Path, scratch: &Path, n_pes: usize) -> Command {
    let mut command: Command = machine.command(program);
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
        let outcome: Outcome = run(launch.scenario(&["hello"]).env("SHMEM_DEBUG", "1"), LIMIT);
        let expected: String = format!("using PMIx from {}", prefix.canonicalize().unwrap().display());
        assert!(outcome.assert_success().stderr.contains(&expected), "{outcome}");
    });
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
fn shares_libpmix_with_open_mpi() {
    if has_program(MPIRUN) && has_program("mpicc.openmpi") {
        let show = |part: &str| run(Command::new("mpicc.openmpi").arg(part), LIMIT).stdout;
        // Open MPI has a shmem.h of its own, which must not be found before ours.
        let flags: String = show("--showme:compile").replace("-I", "-idirafter") + &show("--showme:link");
        under(Path::new(MPIRUN), |launch| {
            launch.runs_beside_mpi(&flags, &["MSsm", "MSms", "SMsm", "SMms", "SsMm"])
        });
    }
}

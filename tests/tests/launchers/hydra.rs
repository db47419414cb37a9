//! MPICH's `mpiexec`, which speaks PMI-1.

use std::process::Command;

use tally_tests::{has_program, run};

use crate::checks::{LIMIT, Launch, PES, with_mpi};
use crate::machine::Machine;

pub const HYDRA: &str = "mpiexec.hydra";

fn under_hydra(options: &[&str], check: impl FnOnce(&Launch)) {
    let Some(machine) = has_program(HYDRA).then(Machine::new).flatten() else { return };
    let command = || {
        let mut command = machine.command(HYDRA);
        command.args(options).args(["-n", &PES.to_string()]);
        command
    };
    check(&Launch { command: &command, nodes: 1 });
}

#[test]
fn runs_and_ends_jobs() {
    under_hydra(&[], |launch| {
        launch.runs_and_ends_jobs();
        launch.on_virtual_nodes(2, |launch| launch.runs_and_ends_jobs());
        launch.names_a_lost_pe(1, "exit0", "barrier", "without calling shmem_finalize");
        launch.greets(&["children"]);
        launch.greets(&["late-finalize"]);
        launch.leaves_nothing_when_killed();
    });
}

#[test]
fn serves_pmi_on_a_port() {
    under_hydra(&["-pmi-port"], |launch| launch.greets(&["again"]));
}

#[test]
fn shares_its_link_with_mpich() {
    if !has_program("mpicc.mpich") {
        return;
    }
    let shown = run(Command::new("mpicc.mpich").arg("-show"), LIMIT);
    let flags =
        shown.stdout.split_whitespace().filter(|word| ["-I", "-L", "-l"].iter().any(|p| word.starts_with(p)));
    let flags = flags.collect::<Vec<_>>().join(" ");
    // The pauses outlast the check for a vanished launcher.
    under_hydra(&[], |launch| {
        launch.runs_beside_mpi(&flags, &["MSsm", "MSm...s", "SMsm", "SMms", "SsMm"]);
        for too_late in ["MmSs", "SMmsSs"] {
            run((launch.command)().arg(with_mpi(&flags)).arg(too_late), LIMIT)
                .assert_failure_with("before MPI_Finalize");
        }
    });
}

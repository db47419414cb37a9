//! The launcher, with shell scripts for PEs.

mod ending;
mod foreign_options;
mod handing_over;
mod host_files;
mod placement;
mod running;
mod sections;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tally_tests::{
    Job, Outcome, Running, compile_c, has_program, installed_prefix, repository, run, skip, staged,
};

const LIMIT: Duration = Duration::from_secs(60);

/// `pmi REQUEST` leaves the answer in `$reply`.
fn script(text: &str) -> Job {
    let pmi = r#"pmi() { echo "cmd=$1" >&$PMI_FD; read -r reply <&$PMI_FD; }; init='init pmi_version=1 pmi_subversion=1'"#;
    Job::new("bash").args(["-c", &format!("{pmi}; {text}")]).time_limit(LIMIT)
}

fn oshrun(words: &str) -> Command {
    let mut command = Command::new(staged("bin/oshrun"));
    command.args(words.split_whitespace()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

/// A shell line in which `$0` is oshrun.
fn in_shell(line: &str) -> Outcome {
    run(Command::new("bash").args(["-c", line]).arg(staged("bin/oshrun")).env_remove("SLURM_JOB_ID"), LIMIT)
}

#[track_caller]
fn assert_status(outcome: &Outcome, status: i32) {
    assert_eq!(outcome.status.code(), Some(status), "{outcome}");
}

/// The hosts of each PE that `srun` would be given, with `hosts` as the file of that name.
fn hosts_of(words: &str, hosts: impl AsRef<[u8]>) -> Outcome {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("hosts"), hosts).unwrap();
    let mut command = oshrun(&format!("--dry-run {words}"));
    let mut outcome = run(command.current_dir(&directory).env("TALLY_LAUNCHER", "srun"), LIMIT);
    let list = outcome.stdout.split_whitespace().find_map(|word| word.strip_prefix("--nodelist="));
    outcome.stdout = list.unwrap_or_default().to_owned();
    outcome
}

/// The installed `mpirun`s of Open MPI.
fn open_mpi_launchers() -> Vec<PathBuf> {
    let fourth = has_program("mpirun.openmpi").then(|| PathBuf::from("mpirun.openmpi"));
    fourth
        .into_iter()
        .chain(installed_prefix("TEST_OPENMPI5_PREFIX").map(|it| it.join("bin/mpirun")))
        .collect()
}

/// An allocation's number alone makes oshrun hand over, while Open MPI stays on this machine.
fn under_open_mpi(mpirun: &Path, words: &str) -> Command {
    let mut command = oshrun(&format!("--allow-run-as-root --oversubscribe {words}"));
    command.envs([
        ("SLURM_JOB_ID", "7"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        ("PRTE_MCA_if_include", "lo"),
    ]);
    command.env("TALLY_LAUNCHER", mpirun).stdin(Stdio::null());
    command
}

/// Hydra starts the PEs of other hosts, such as 127.0.0.2, on this machine. Its input stays open, because it dies of
/// SIGPIPE if it passes the end of that to a host whose PEs have already exited.
fn under_hydra(words: &str) -> Command {
    let mut command = oshrun(&format!("-launcher fork -iface lo {words}"));
    command.env("TALLY_LAUNCHER", "mpiexec.hydra").stdin(Stdio::piped());
    command
}

//! The launcher, with shell scripts for PEs.

mod ending;
mod handing_over;
mod placement;
mod running;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tally_tests::{Job, Outcome, Running, has_program, installed_prefix, run, skip, staged};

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

//! Finds the launcher to hand a job over to, and which kind of command line it takes.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::section::find_on_path;

/// The launchers to look for outside a Slurm allocation, in order of preference.
const LAUNCHERS: [&str; 6] = ["mpiexec.hydra", "mpirun.openmpi", "mpirun", "mpiexec", "prterun", "srun"];

/// The kind of command line that a launcher takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Slurm,
    Hydra,
    OpenMpi4,
    /// PRRTE, and Open MPI 5, whose `mpirun` runs PRRTE.
    Prrte,
}

/// Whether Slurm should start a job that names no hosts.
pub fn belongs_to_slurm() -> bool {
    // A shell that srun started on the allocation's only node already has what the job needs.
    let is_on_only_node = is_set("SLURM_STEP_ID") && env::var("SLURM_JOB_NUM_NODES").is_ok_and(|n| n == "1");
    is_set("SLURM_JOB_ID") && !is_on_only_node
}

pub fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}

pub fn find_launcher() -> Result<(Vec<OsString>, Dialect)> {
    if let Some(text) = env::var("TALLY_LAUNCHER").ok().filter(|text| !text.trim().is_empty()) {
        let words = if Path::new(&text).is_file() { Some(vec![text.clone()]) } else { shlex::split(&text) };
        let words: Vec<OsString> = words.into_iter().flatten().map(OsString::from).collect();
        let dialect = words.first().and_then(|program| dialect_of(program)).with_context(|| {
            format!(
                "TALLY_LAUNCHER={text:?} does not answer --version as Slurm, Hydra or Open MPI; name one of those"
            )
        })?;
        return Ok((words, dialect));
    }
    let preferred = is_set("SLURM_JOB_ID").then_some("srun").into_iter().chain(LAUNCHERS);
    let mut installed = preferred.filter_map(|name| find_on_path(Path::new(name)));
    installed.find_map(|path| Some((vec![path.clone().into()], dialect_of(path.as_os_str())?))).context(
        "several hosts need a launcher, and none is on PATH; install MPICH, Open MPI or Slurm, or set TALLY_LAUNCHER",
    )
}

fn dialect_of(program: &OsStr) -> Option<Dialect> {
    // Recognise srun by its name, because even `srun --version` fails without a configured cluster.
    if Path::new(program).file_name()? == "srun" {
        return Some(Dialect::Slurm);
    }
    let answer = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
    let marks = [
        ("HYDRA", Dialect::Hydra),
        ("Intel(R) MPI", Dialect::Hydra),
        ("(OpenRTE)", Dialect::OpenMpi4),
        ("(Open MPI) 4.", Dialect::OpenMpi4),
        ("(Open MPI)", Dialect::Prrte),
        ("(PRRTE)", Dialect::Prrte),
        ("(PMIx Reference RunTime Environment)", Dialect::Prrte),
        ("slurm", Dialect::Slurm),
    ];
    marks
        .into_iter()
        .find(|(mark, _)| String::from_utf8_lossy(&answer).contains(mark))
        .map(|(_, dialect)| dialect)
}

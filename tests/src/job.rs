//! Runs a job under the staged `oshrun`, with its traffic on loopback.

use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{Outcome, Running, staged};

/// A job to run: two PEs on one node unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Job {
    program_and_arguments: Vec<OsString>,
    launcher_options: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    pes: usize,
    nodes: usize,
    time_limit: Duration,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program_and_arguments: vec![program.as_ref().to_owned()],
            launcher_options: Vec::new(),
            variables: Vec::new(),
            pes: 2,
            nodes: 1,
            // Unoptimised and under AddressSanitizer, the longest job takes 100 seconds when it runs alone.
            time_limit: Duration::from_secs(if cfg!(debug_assertions) { 600 } else { 120 }),
        }
    }

    pub fn pes(self, pes: usize) -> Self {
        Self { pes, ..self }
    }

    /// Splits the PEs into this many virtual nodes.
    pub fn nodes(self, nodes: usize) -> Self {
        Self { nodes, ..self }
    }

    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Has the dynamic linker search this directory before those that it would otherwise search.
    pub fn library_directory(self, directory: impl AsRef<OsStr>) -> Self {
        const NAME: &str = "LD_LIBRARY_PATH";
        let given = self.variables.iter().rfind(|(name, _)| name == NAME).map(|(_, value)| value.clone());
        let mut path = directory.as_ref().to_owned();
        if let Some(rest) = given.or_else(|| std::env::var_os(NAME)) {
            path.extend([":".into(), rest]);
        }
        self.env(NAME, path)
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.program_and_arguments.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Adds options for `oshrun` itself.
    pub fn options(mut self, options: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.launcher_options.extend(options.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// The `oshrun` command, for a test that changes it further.
    pub fn command(&self) -> Command {
        let mut command = Command::new(staged("bin/oshrun"));
        command.arg("-n").arg(self.pes.to_string());
        if self.nodes > 1 {
            command.arg("--virtual-nodes").arg(self.nodes.to_string());
        }
        command.args(&self.launcher_options).args(&self.program_and_arguments);
        // Inside a Slurm allocation, oshrun would hand the job to srun.
        command.env_remove("SLURM_JOB_ID");
        // Ignore the developer's choice of network. A test that needs a particular fabric sets it itself.
        command.env_remove("TALLY_FABRIC").env_remove("TALLY_DEVICES");
        for provider in ["TCP", "NET", "SOCKETS", "UDP"] {
            command.env(format!("FI_{provider}_IFACE"), "lo");
        }
        command.envs(self.variables.iter().cloned()).stdin(Stdio::null());
        command
    }

    /// Starts the job, for a test that acts on it while it runs.
    pub fn start(&self) -> Running {
        crate::start(&mut self.command(), self.time_limit)
    }

    pub fn run(&self) -> Outcome {
        self.start().finish()
    }
}

//! The command that hands a job on several hosts over to Slurm, Hydra or Open MPI.

mod hydra;
mod open_mpi;
mod slurm;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};
use tally_tools::shell_line;

use crate::hosts::Assignment;
use crate::options::Options;
use crate::policy::{Level, Ranking, Reach};
use crate::say;
use crate::section::find_on_path;

/// In order of preference outside an allocation.
const LAUNCHERS: [&str; 6] = ["mpiexec.hydra", "mpirun.openmpi", "mpirun", "mpiexec", "prterun", "srun"];
/// Linux refuses an argument of 128 KiB, and launchers copy theirs into longer ones.
const LONGEST_HOST_LIST: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Slurm,
    Hydra,
    OpenMpi4,
    /// Also Open MPI 5, whose `mpirun` runs it.
    Prrte,
}

/// Whether Slurm should start a job that names no hosts.
pub fn belongs_to_slurm() -> bool {
    // A shell that srun started on the allocation's only node already has what the job needs.
    let is_on_only_node: bool =
        is_set("SLURM_STEP_ID") && env::var("SLURM_JOB_NUM_NODES").is_ok_and(|n| n == "1");
    is_set("SLURM_JOB_ID") && !is_on_only_node
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}

/// A file that the launcher inherits. It has no name, since nothing of `oshrun` stays to remove it.
struct HostFile {
    file: File,
    text: String,
}

/// Replaces this process with the launcher, and so returns only for `--dry-run` or with an error.
pub fn run(options: &Options, hosts: Option<&Assignment>) -> Result<i32> {
    ensure!(
        options.virtual_nodes.is_none(),
        "--virtual-nodes splits this machine; name no other host with it"
    );
    let n_pes = hosts.map(Assignment::n_pes).or(options.pes());
    options.stdin.zip(n_pes).map_or(Ok(()), |(readers, n_pes)| readers.check(n_pes))?;
    let (launcher, dialect) = find_launcher()?;
    let mut line = Line { options, hosts, dialect, variables: Vec::new(), words: launcher, host_file: None };
    // Hydra takes the size of each section before its program.
    if options.sections.len() == 1 || dialect != Dialect::Hydra {
        line.add(n_pes.iter().flat_map(|n_pes| ["-n".to_owned(), n_pes.to_string()]));
    }
    options.report_ignored(Some(dialect));
    for option in options.launcher_options.iter().filter(|option| option.launchers.contains(&dialect)) {
        let dashes = if dialect == Dialect::Hydra || option.name.len() == 1 { "-" } else { "--" };
        line.add([format!("{dashes}{}", option.name)]);
        line.add(&option.values);
    }
    match dialect {
        Dialect::Slurm => line.slurm()?,
        Dialect::Hydra => line.hydra()?,
        Dialect::OpenMpi4 | Dialect::Prrte => line.open_mpi()?,
    }
    report_placement(options, hosts);
    let prefix = (!line.variables.is_empty()).then(|| "env".into()).into_iter().chain(line.variables);
    let words = Vec::from_iter(prefix.chain(line.words));
    if options.dry_run {
        return show(options, &words, line.host_file);
    }
    let mut command = Command::new(&words[0]);
    if options.merge_stderr_to_stdout {
        command.stderr(io::stdout());
    }
    Err(command.args(&words[1..]).exec()).with_context(|| format!("cannot start {:?}", words[0]))
}

/// Shows what `oshrun` knows of the hosts. The launcher adds the bindings.
fn report_placement(options: &Options, hosts: Option<&Assignment>) {
    match hosts {
        None if options.display_allocation => {
            let [job, nodes, cpus] = ["SLURM_JOB_ID", "SLURM_JOB_NODELIST", "SLURM_JOB_CPUS_PER_NODE"]
                .map(|name| env::var(name).unwrap_or_default());
            say(format_args!("Slurm job {job} has the hosts {nodes}, with CPUs {cpus}"));
        }
        Some(hosts) if options.display_map => {
            for (pe, (host, section)) in
                hosts.names_by_pe().zip(options.sections_by_pe(hosts.n_pes())).enumerate()
            {
                say(format_args!("PE {pe} runs {:?} on {host}", section.command[0]));
            }
        }
        _ => {}
    }
}

/// Prints a command so that a shell would do the same.
fn show(options: &Options, words: &[OsString], host_file: Option<HostFile>) -> Result<i32> {
    let mut text = if let [only] = &options.sections[..] { only.change_of_directory() } else { Vec::new() };
    text.extend(shell_line(words));
    if options.merge_stderr_to_stdout {
        text.extend(b" 2>&1");
    }
    if let Some(HostFile { file, text: lines }) = host_file {
        // No host has this name.
        write!(text, " {}<<'.'\n{lines}.", file.as_raw_fd())?;
    }
    text.push(b'\n');
    io::stdout().write_all(&text)?;
    Ok(0)
}

fn find_launcher() -> Result<(Vec<OsString>, Dialect)> {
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
    // Even for its version, srun wants a configured cluster.
    if Path::new(program).file_name()? == "srun" {
        return Some(Dialect::Slurm);
    }
    let answer: Vec<u8> = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
    let marks: [(&str, Dialect); 8] = [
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

/// A command being written.
struct Line<'a> {
    options: &'a Options,
    hosts: Option<&'a Assignment>,
    dialect: Dialect,
    /// `NAME=VALUE`, for the launcher itself.
    variables: Vec<OsString>,
    words: Vec<OsString>,
    host_file: Option<HostFile>,
}

impl Line<'_> {
    fn add(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
    }

    fn add_if(&mut self, wanted: bool, words: &[&str]) {
        self.add(words.iter().filter(|_| wanted));
    }

    /// Names the hosts after `list_option`, or if they are too many, in a file of `NAME{separator}COUNT`.
    fn add_hosts(
        &mut self,
        hosts: &[(&str, usize)],
        list_option: &str,
        file_option: &str,
        separator: &str,
    ) -> Result<()> {
        let items = |separator: &str| {
            Vec::from_iter(hosts.iter().map(|(name, pes)| format!("{name}{separator}{pes}")))
        };
        let list: String = items(":").join(",");
        if list.len() <= LONGEST_HOST_LIST {
            self.add([list_option, &list]);
        } else {
            let path: String = self.write_host_file(items(separator).join("\n"))?;
            self.add([file_option, &path]);
        }
        Ok(())
    }

    /// Returns the path under which the launcher finds the file.
    fn write_host_file(&mut self, lines: String) -> Result<String> {
        const FAILURE: &str = "cannot write the list of hosts for the launcher";
        let text: String = lines + "\n";
        let mut file = File::from(memfd_create("hosts", MemfdFlags::empty()).context(FAILURE)?);
        file.write_all(text.as_bytes()).context(FAILURE)?;
        let path: String = format!("/proc/self/fd/{}", file.as_raw_fd());
        self.host_file = Some(HostFile { file, text });
        Ok(path)
    }

    /// Adds a shell command with which each PE picks its section by the variable `rank`.
    fn add_section_script(&mut self, rank: &str) -> Result<()> {
        let (mut script, mut end) = (Vec::new(), 0);
        for section in &self.options.sections {
            end += section.pes.unwrap_or(1);
            write!(script, "{} [ ${rank} -lt {end} ]; then ", if script.is_empty() { "if" } else { "elif" })?;
            let command = shell_line(section.command_with_variables());
            script.extend([&section.change_of_directory()[..], b"exec ", &command, b"; "].concat());
        }
        script.extend(b"else exit 1; fi");
        self.add(["/bin/sh".into(), "-c".into(), OsString::from_vec(script)]);
        Ok(())
    }

    fn timeout_seconds(&self) -> Option<u64> {
        self.options.time_limit().map(|limit| limit.as_secs_f64().ceil() as u64)
    }

    fn reports_bindings(&self) -> bool {
        self.options.report_bindings || self.options.display_map
    }

    /// Whether PEs have OpenMP threads, and no option says how many cores they get.
    fn has_unplaced_threads(&self) -> bool {
        let options = self.options;
        options.sections.iter().any(|section| section.openmp_threads() > 1)
            && options.bind_to.is_none()
            && options.map_by.is_none_or(|mapping| mapping.width.is_none() && !mapping.level.groups_cores())
    }

    /// The binding to ask for. The sizes of other hosts are unknown here, and a launcher refuses a width that
    /// does not fit, so PEs with threads stay unbound.
    fn reach(&self) -> Option<Reach> {
        self.options.bind_to.or(self.has_unplaced_threads().then_some(Reach::NONE))
    }

    /// The part that consecutive PEs take in turn within a host. Slurm and Hydra number the PEs as they map them.
    fn order(&self) -> Option<Level> {
        match self.options.rank_by {
            Some(Ranking::Fill) => Some(Level::Core),
            Some(Ranking::InTurn(level)) if level != Level::Node => Some(level),
            _ => self.options.map_by.map(|mapping| mapping.level),
        }
    }

    /// Fails if an option was given that this launcher has no counterpart of.
    fn refuse(&self, is_given: bool, option: &str) -> Result<()> {
        ensure!(
            !is_given,
            "{:?} cannot do {option}; leave it out, or set TALLY_LAUNCHER to Open MPI's mpirun",
            self.dialect
        );
        Ok(())
    }

    fn refuse_what_needs_open_mpi(&self) -> Result<()> {
        self.refuse(self.options.cpu_set.is_some(), "--cpu-set")?;
        self.refuse(matches!(self.options.rank_by, Some(Ranking::Span(_))), "--rank-by span")
    }
}

//! The command that hands a job on several hosts over to Slurm, Hydra or Open MPI.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::hosts::Assignment;
use crate::options::{Options, find_on_path};
use crate::policy::{Level, Mapping, Reach};

/// In order of preference outside an allocation.
const LAUNCHERS: [&str; 6] = ["mpiexec.hydra", "mpirun.openmpi", "mpirun", "mpiexec", "prterun", "srun"];
/// Open MPI passes on only the variables that it is told to.
const FORWARDED_PREFIXES: [&str; 4] = ["TALLY_", "SHMEM_", "SMA_", "FI_"];
/// Linux refuses an argument of 128 KiB, and launchers copy theirs into longer ones.
const LONGEST_HOST_LIST: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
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

pub struct Handover {
    /// The command, the program first.
    pub words: Vec<OsString>,
    pub host_file: Option<HostFile>,
}

/// A file that the launcher inherits. It has no name, since nothing of `oshrun` stays to remove it.
pub struct HostFile {
    pub file: File,
    pub text: String,
}

pub fn prepare(options: &Options, hosts: Option<&Assignment>) -> Result<Handover> {
    ensure!(
        options.command.iter().all(|word| word != ":"),
        "launchers read a lone \":\" as the start of another program; pass that argument through a script"
    );
    let (launcher, dialect) = find_launcher()?;
    let mut line = Line { options, hosts, variables: Vec::new(), words: launcher, host_file: None };
    if let Some(n_pes) = hosts.map(Assignment::n_pes).or(options.pes) {
        line.add(["-n", &n_pes.to_string()]);
    }
    match dialect {
        Dialect::Slurm => line.slurm()?,
        Dialect::Hydra => line.hydra()?,
        Dialect::OpenMpi4 | Dialect::Prrte => line.open_mpi(dialect)?,
    }
    let prefix = (!line.variables.is_empty()).then(|| "env".into()).into_iter().chain(line.variables);
    // srun's --export can neither hold a comma nor replace a variable that is set.
    let program =
        if dialect == Dialect::Slurm { options.command_with_variables() } else { options.plain_command() };
    Ok(Handover { words: prefix.chain(line.words).chain(program).collect(), host_file: line.host_file })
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

    fn timeout_seconds(&self) -> Option<u64> {
        self.options.time_limit().map(|limit| limit.as_secs_f64().ceil() as u64)
    }

    fn slurm(&mut self) -> Result<()> {
        let options: &Options = self.options;
        // Every Slurm has pmi2, and it needs no library.
        let has_choice: bool = self.words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--mpi"));
        self.add_if(!has_choice && !is_set("SLURM_MPI_TYPE"), &["--mpi=pmi2"]);
        self.add(["--kill-on-bad-exit", "--export=ALL"]);
        self.add_if(is_set("SLURM_STEP_ID"), &["--overlap"]);
        self.add_if(options.oversubscribes(), &["--overcommit"]);
        self.add_if(options.tag_output, &["--label"]);
        let level: Option<Level> = options.map_by.map(|mapping| mapping.level);
        if let Some(hosts) = self.hosts {
            let names: Vec<&str> = hosts.names_by_pe().collect();
            let mut list: String = names.join(",");
            if list.len() > LONGEST_HOST_LIST {
                list = self.write_host_file(names.join("\n"))?;
            }
            self.add(["--distribution=arbitrary", &format!("--nodelist={list}")]);
        } else {
            self.add(options.pes_per_node().map(|each| format!("--ntasks-per-node={each}")));
            self.add_if(options.deals_to_nodes_in_turn(), &["--distribution=cyclic"]);
            self.add_if(matches!(level, Some(Level::Thread | Level::Core)), &["--distribution=block:block"]);
            self.add_if(matches!(level, Some(Level::Numa | Level::Socket)), &["--distribution=block:cyclic"]);
        }
        if let Some(Mapping { level, pes_each, width, .. }) = options.map_by {
            self.add(width.map(|cores| format!("--cpus-per-task={cores}")));
            let part: &str = if matches!(level, Level::Thread | Level::Core) { "core" } else { "socket" };
            self.add(
                pes_each.filter(|_| level != Level::Node).map(|each| format!("--ntasks-per-{part}={each}")),
            );
        }
        let reach = options
            .bind_to
            .map(|reach| ["threads", "cores", "ldoms", "sockets", "none"][reach.level as usize]);
        let binding: Vec<&str> =
            options.report_bindings.then_some("verbose").into_iter().chain(reach).collect();
        self.add_if(!binding.is_empty(), &[&format!("--cpu-bind={}", binding.join(","))]);
        self.add(self.timeout_seconds().map(|seconds| format!("--time={}", seconds.div_ceil(60))));
        Ok(())
    }

    fn hydra(&mut self) -> Result<()> {
        let options: &Options = self.options;
        match (self.hosts, options.pes_per_node()) {
            (Some(hosts), _) => self.add_hosts(&hosts.runs(), "-hosts", "-f", ":")?,
            (None, Some(each)) => self.add(["-ppn", &each.to_string()]),
            (None, None) => self.add_if(options.deals_to_nodes_in_turn(), &["-ppn", "1"]),
        }
        let Mapping { level, pes_each, width, .. } = options.map_by.unwrap_or(Mapping::BY_CORE);
        if pes_each.is_some_and(|each| each > 1) && level != Level::Node {
            bail!(
                "Hydra cannot map by ppr:N:{}; use -N, or set TALLY_LAUNCHER to Open MPI's mpirun",
                level.name()
            );
        }
        let mapped: Option<Level> =
            options.map_by.map(|_| if level == Level::Node { Level::Core } else { level });
        match (options.bind_to.map(|reach| reach.level).or(mapped), width) {
            (None, _) => {}
            (Some(Level::Node), _) => self.add(["-bind-to", "none"]),
            (Some(Level::Thread), Some(width)) => self.add(["-bind-to", &format!("hwthread:{width}")]),
            (Some(_), Some(width)) => self.add(["-bind-to", &format!("core:{width}")]),
            (Some(reach), None) => self.add(["-bind-to", reach.name()]),
        }
        self.add_if(matches!(level, Level::Numa | Level::Socket), &["-map-by", level.name()]);
        self.add_if(options.tag_output, &["-prepend-pattern", "[%r] "]);
        for (name, value) in options.assignments() {
            self.add([OsStr::new("-genv"), name, value]);
        }
        self.variables.extend(options.report_bindings.then(|| "HYDRA_TOPO_DEBUG=1".into()));
        self.variables
            .extend(self.timeout_seconds().map(|seconds| format!("MPIEXEC_TIMEOUT={seconds}").into()));
        Ok(())
    }

    fn open_mpi(&mut self, dialect: Dialect) -> Result<()> {
        let options: &Options = self.options;
        let is_old: bool = dialect == Dialect::OpenMpi4;
        let name = |level: Level| if level == Level::Socket && !is_old { "package" } else { level.name() };
        if let Some(hosts) = self.hosts {
            self.add_hosts(&hosts.totals(), "--host", "--hostfile", " slots=")?;
        }
        let mapping: Option<Mapping> = match options.per_node.filter(|_| self.hosts.is_none()) {
            Some(each) => Some(Mapping {
                level: Level::Node,
                pes_each: Some(each),
                ..options.map_by.unwrap_or(Mapping::BY_CORE)
            }),
            None => options.map_by,
        };
        if let Some(Mapping { level, pes_each, width, .. }) = mapping {
            let before: String = pes_each.map(|each| format!("ppr:{each}:")).unwrap_or_default();
            let after: String = width.map(|cores| format!(":PE={cores}")).unwrap_or_default();
            self.add(["--map-by", &format!("{before}{}{after}", name(level))]);
        }
        match options.bind_to {
            None => {}
            Some(Reach { level: Level::Node, .. }) => self.add(["--bind-to", "none"]),
            Some(reach) => {
                let modifiers: String =
                    Vec::from_iter(reach.modifiers()).join(if is_old { "," } else { ":" });
                self.add(["--bind-to", format!("{}:{modifiers}", name(reach.level)).trim_end_matches(':')]);
            }
        }
        self.add_if(options.oversubscribes(), &["--oversubscribe"]);
        self.add_if(options.allow_run_as_root, &["--allow-run-as-root"]);
        self.add_if(options.tag_output, if is_old { &["--tag-output"] } else { &["--output", "tag"] });
        self.add_if(
            options.report_bindings,
            if is_old { &["--report-bindings"] } else { &["--display", "bind"] },
        );
        if let Some(seconds) = self.timeout_seconds() {
            self.add(["--timeout", &seconds.to_string()]);
        }
        for pair in options.mca.chunks(2) {
            self.add([OsStr::new("--mca"), &pair[0], &pair[1]]);
        }
        let mut forwarded: Vec<OsString> = env::vars_os().map(|(name, _)| name).collect();
        forwarded.retain(|name| {
            FORWARDED_PREFIXES.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
                && name != "TALLY_LAUNCHER"
                && options.assignments().all(|(assigned, _)| assigned != name)
        });
        forwarded.sort();
        for export in forwarded.iter().chain(&options.exports) {
            self.add([OsStr::new("-x"), export]);
        }
        Ok(())
    }
}

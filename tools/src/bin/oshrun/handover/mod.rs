//! Hands a job on several hosts over to Slurm, Hydra or Open MPI.

mod command;
mod hydra;
mod launcher;
mod open_mpi;
mod slurm;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tally_tools::shell_line;

use self::command::{HostFile, LauncherCommand};
use self::launcher::find_launcher;
pub use self::launcher::{Dialect, belongs_to_slurm};
use crate::hosts::Assignment;
use crate::message::say;
use crate::options::Options;

/// Replaces this process with the launcher, and so returns only for `--dry-run` or with an error.
pub fn run(options: &Options, hosts: Option<&Assignment>) -> Result<i32> {
    ensure!(
        options.virtual_nodes.is_none(),
        "--virtual-nodes splits this machine; name no other host with it"
    );
    let n_pes = hosts.map(Assignment::n_pes).or(options.pes());
    options.stdin.zip(n_pes).map_or(Ok(()), |(readers, n_pes)| readers.check(n_pes))?;
    let (launcher, dialect) = find_launcher()?;
    let mut line =
        LauncherCommand { options, hosts, dialect, variables: Vec::new(), words: launcher, host_file: None };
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

/// Prints the hosts for `--display-map` and `--display-allocation`. The launcher itself reports the bindings.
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

/// Prints the command for `--dry-run`, in a form that a shell can run.
fn show(options: &Options, words: &[OsString], host_file: Option<HostFile>) -> Result<i32> {
    let mut text = if let [only] = &options.sections[..] { only.change_of_directory() } else { Vec::new() };
    text.extend(shell_line(words));
    if options.merge_stderr_to_stdout {
        text.extend(b" 2>&1");
    }
    if let Some(HostFile { file, text: lines }) = host_file {
        // The host file becomes a here-document. Its delimiter is ".", which cannot be the name of a host.
        write!(text, " {}<<'.'\n{lines}.", file.as_raw_fd())?;
    }
    text.push(b'\n');
    io::stdout().write_all(&text)?;
    Ok(0)
}

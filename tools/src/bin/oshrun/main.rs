//! `oshrun` starts a job: on this machine by itself, on several through the installed launcher.

mod count;
mod family;
mod handover;
mod hostfile;
mod hosts;
mod link;
mod options;
mod output;
mod placement;
mod pmi;
mod policy;
mod process_status;
mod signals;
mod spawn;
mod supervisor;
mod topology;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tally_tools::shell_line;

use handover::{Handover, HostFile};
use hosts::Assignment;
use options::Options;
use placement::Binding;
use policy::Level;

fn main() {
    let status: i32 = launch(&Options::from_command_line()).unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        1
    });
    std::process::exit(status);
}

/// Unlike `eprintln!`, does not panic when standard error is gone.
fn say(message: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("oshrun: {message}\n").as_bytes());
}

fn launch(options: &Options) -> Result<i32> {
    let hosts: Option<Assignment> = Assignment::from_options(options)?;
    if let Some(directory) = &options.wdir {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter --wdir {directory:?}"))?;
    }
    match hosts {
        Some(hosts) if hosts.is_this_machine() => run_here(options, hosts.n_pes()),
        Some(hosts) => hand_over(options, Some(&hosts)),
        None if options.virtual_nodes.is_none() && handover::belongs_to_slurm() => hand_over(options, None),
        None => run_here(options, options.pes_on(options.virtual_nodes.unwrap_or(1))?),
    }
}

fn run_here(options: &Options, n_pes: usize) -> Result<i32> {
    let nodes: usize = options.virtual_nodes.unwrap_or(1);
    ensure!(nodes <= n_pes, "{n_pes} PEs cannot fill {nodes} virtual nodes; give a larger -n");
    if !options.mca.is_empty() {
        say("--mca sets parameters of Open MPI, and is ignored");
    }
    let bind_to: Option<Level> = options.bind_to.map(|reach| reach.level);
    let bindings: Vec<Option<Binding>> =
        placement::place(&topology::usable_cpus(), n_pes, bind_to, options.map_by)?;
    for (pe, binding) in bindings.iter().enumerate().filter(|_| options.report_bindings) {
        match binding {
            Some(binding) => say(format_args!("PE {pe} is bound to {binding}")),
            None => say(format_args!("PE {pe} is not bound")),
        }
    }
    if options.dry_run {
        writeln!(io::stdout(), "# -n {n_pes}, on this machine")?;
        return show(options, &options.command_with_variables(), None);
    }
    supervisor::run(options, &bindings)
}

fn hand_over(options: &Options, hosts: Option<&Assignment>) -> Result<i32> {
    ensure!(
        options.virtual_nodes.is_none(),
        "--virtual-nodes splits this machine; name no other host with it"
    );
    let Handover { words, host_file } = handover::prepare(options, hosts)?;
    if options.dry_run {
        return show(options, &words, host_file);
    }
    Err(Command::new(&words[0]).args(&words[1..]).exec())
        .with_context(|| format!("cannot start {:?}", words[0]))
}

/// Prints a command so that a shell would do the same.
fn show(options: &Options, words: &[OsString], host_file: Option<HostFile>) -> Result<i32> {
    let mut text: Vec<u8> = Vec::new();
    if options.wdir.is_some() {
        text.extend([b"cd ", &shell_line([std::env::current_dir()?])[..], b" && "].concat());
    }
    text.extend(shell_line(words));
    if let Some(HostFile { file, text: lines }) = host_file {
        // No host has this name.
        write!(text, " {}<<'.'\n{lines}.", file.as_raw_fd())?;
    }
    text.push(b'\n');
    io::stdout().write_all(&text)?;
    Ok(0)
}

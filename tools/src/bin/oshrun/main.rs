//! `oshrun` starts a job. It runs the PEs itself on this machine, and hands a job on several machines over to an
//! installed launcher.

mod command_line;
mod count;
mod cpu_set;
mod descendants;
mod foreign;
mod handover;
mod hostfile;
mod hosts;
mod input;
mod local;
mod message;
mod options;
mod output;
mod placement;
mod pmi;
mod pmi_connection;
mod policy;
mod process_status;
mod section;
mod signals;
mod spawn;
mod supervisor;
mod text_file;
mod topology;

use anyhow::{Context, Result};
use clap::CommandFactory;

use hosts::Assignment;
use message::say;
use options::Options;
use policy::Level;
use section::Section;

fn main() {
    tally_tools::serve_man_page(Options::command);
    let status = command_line::parse(std::env::args_os().skip(1)).and_then(launch).unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        1
    });
    std::process::exit(status);
}

fn launch(mut options: Options) -> Result<i32> {
    let names_hosts = options.sections.iter().any(Section::names_hosts);
    let is_left_to_slurm = !names_hosts && options.virtual_nodes.is_none() && handover::belongs_to_slurm();
    if let Some(each) = options.per_socket.filter(|_| !is_left_to_slurm && options.per_node.is_none()) {
        // Other hosts are assumed to have as many sockets as this one.
        options.per_node =
            Some(each * topology::split(&topology::usable_cpus(), Level::Socket).count().max(1));
    }
    let hosts = names_hosts.then(|| Assignment::from_options(&options)).transpose()?;
    if let [Section { wdir: Some(directory), .. }] = &options.sections[..] {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter --wdir {directory:?}"))?;
    }
    match hosts {
        Some(hosts) if hosts.is_this_machine() => local::run(&options, hosts.n_pes()),
        Some(hosts) => handover::run(&options, Some(&hosts)),
        None if is_left_to_slurm => handover::run(&options, None),
        None => local::run(&options, options.pes_on(options.virtual_nodes.unwrap_or(1))?),
    }
}

//! `oshrun` starts a job: on this machine by itself, on several through the installed launcher.

mod family;
mod options;
mod output;
mod placement;
mod pmi;
mod signals;
mod spawn;
mod supervisor;

use anyhow::{Result, ensure};

use options::Options;

fn main() {
    let status: i32 = launch(&Options::from_command_line()).unwrap_or_else(|error| {
        eprintln!("oshrun: {error:#}");
        1
    });
    std::process::exit(status);
}

fn launch(options: &Options) -> Result<i32> {
    let n_pes: usize = options.pes.map_or(1, usize::from);
    let nodes: usize = options.virtual_nodes.map_or(1, usize::from);
    ensure!(nodes <= n_pes, "{n_pes} PEs cannot fill {nodes} virtual nodes; give a larger -n");
    supervisor::run(options, &placement::place(n_pes))
}

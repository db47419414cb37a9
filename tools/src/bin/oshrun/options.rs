//! The options of a whole job.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::count::{MOST_PES, count};
use crate::cpu_set::CpuList;
use crate::handover::Dialect;
use crate::input::Readers;
use crate::message::say;
use crate::policy::{BindTo, Level, Mapping, Ranking};
use crate::section::{self, Section};

const VERSION: &str = if cfg!(feature = "hwloc") {
    concat!("(Tally, with hwloc) ", env!("CARGO_PKG_VERSION"))
} else {
    concat!("(Tally) ", env!("CARGO_PKG_VERSION"))
};

const USAGE: &str = "oshrun [OPTIONS] PROGRAM [ARGUMENT]... [: [OPTIONS] PROGRAM [ARGUMENT]...]...";

const OTHER_OPTIONS: &str = "\
The other options of Open MPI's mpirun and of Hydra's mpiexec are honoured, accepted where they have no meaning
here, or refused with advice. Those that configure such a launcher, as --mca NAME VALUE does, are passed to it.";

/// Starts an OpenSHMEM job
///
/// Runs the PEs on this machine or, for other hosts and in a Slurm allocation, hands over to the installed
/// launcher. Long options may be written with one dash. A lone colon starts another section of the same job, as in
/// `oshrun -np 1 gdb ./app : -np 3 ./app`.
#[derive(Parser, Debug)]
#[command(name = "oshrun", version = VERSION, args_override_self = true, arg_required_else_help = true)]
#[command(override_usage = USAGE, after_help = OTHER_OPTIONS)]
pub struct Options {
    #[command(flatten)]
    first_section: Section,

    /// The number of PEs on each node
    #[arg(short = 'N', long = "ppn", alias = "npernode", value_name = "PES", value_parser = count)]
    #[arg(help_heading = "Placement")]
    pub per_node: Option<usize>,
    /// The number of PEs on each socket
    #[arg(long = "npersocket", value_name = "PES", value_parser = count, help_heading = "Placement")]
    pub per_socket: Option<usize>,
    /// none, hwthread, core, l1cache, l2cache, l3cache, numa or socket [default: a core for each of a PE's
    /// OMP_NUM_THREADS, when they fit]
    #[arg(long, value_name = "PART", value_parser = BindTo::parse, help_heading = "Placement")]
    pub bind_to: Option<BindTo>,
    /// A part as for --bind-to, or node; also ppr:N:PART, and PART:PE=N for N cores a PE
    #[arg(long, value_name = "PART", value_parser = Mapping::parse, help_heading = "Placement")]
    pub map_by: Option<Mapping>,
    /// Numbers the PEs over these parts in turn; also slot, fill and span
    #[arg(long, value_name = "PART", value_parser = Ranking::parse, help_heading = "Placement")]
    pub rank_by: Option<Ranking>,
    /// The number of cores for each PE
    #[arg(long, alias = "cpus-per-rank", value_name = "CORES", value_parser = count, help_heading = "Placement")]
    cpus_per_proc: Option<usize>,
    /// Uses only these cores, as in 0-3,8
    #[arg(long, alias = "cpu-list", value_name = "CORES", value_parser = CpuList::parse)]
    #[arg(help_heading = "Placement")]
    pub cpu_set: Option<CpuList>,
    /// Counts hardware threads wherever cores would be counted
    #[arg(long, help_heading = "Placement")]
    pub use_hwthread_cpus: bool,
    /// Needed only by a launcher that oshrun hands over to
    #[arg(long, help_heading = "Placement")]
    pub oversubscribe: bool,
    /// Refuses to start more PEs than there are slots or cores
    #[arg(long, help_heading = "Placement")]
    pub nooversubscribe: bool,
    /// Shows the processors of each PE
    #[arg(long, help_heading = "Placement")]
    pub report_bindings: bool,
    /// Shows the program, the host and the processors of each PE
    #[arg(long, help_heading = "Placement")]
    pub display_map: bool,
    /// Shows the hosts and their slots
    #[arg(long, help_heading = "Placement")]
    pub display_allocation: bool,

    /// The PE that reads standard input, or all, or none [default: 0]
    #[arg(long, value_name = "PE", value_parser = Readers::parse, help_heading = "Input and output")]
    pub stdin: Option<Readers>,
    /// Starts each line of output with the number of its PE
    #[arg(long, alias = "prepend-rank", help_heading = "Input and output")]
    pub tag_output: bool,
    /// Starts each line of output with the time
    #[arg(long, help_heading = "Input and output")]
    pub timestamp_output: bool,
    /// Sends the PEs' standard error to standard output
    #[arg(long, help_heading = "Input and output")]
    pub merge_stderr_to_stdout: bool,

    /// Passes a variable to the PEs of every section
    #[arg(long, value_name = "VAR=VALUE", value_parser = section::export(), help_heading = None)]
    genv: Vec<OsString>,
    /// Splits this machine into nodes that reach each other only through the network
    #[arg(long, value_name = "NODES", value_parser = count, help_heading = None)]
    pub virtual_nodes: Option<usize>,
    /// Ends the job after this long: seconds, or a time such as 10min
    #[arg(long, value_name = "TIME", value_parser = time_limit, help_heading = None)]
    timeout: Option<Duration>,
    /// Shows the command, and starts no PE
    #[arg(long, help_heading = None)]
    pub dry_run: bool,
    /// Needed only by Open MPI's launcher
    #[arg(long, help_heading = None)]
    pub allow_run_as_root: bool,

    /// Every section, the first included. If there are several, each has its number of PEs.
    #[arg(skip)]
    pub sections: Vec<Section>,
    #[arg(skip)]
    pub launcher_options: Vec<LauncherOption>,
}

/// An option that configures another launcher.
#[derive(Clone, Debug)]
pub struct LauncherOption {
    pub name: String,
    pub values: Vec<OsString>,
    /// The launchers that know it.
    pub launchers: &'static [Dialect],
}

impl Options {
    /// Adds the later sections, and merges options that are different spellings of the same request.
    pub fn complete(&mut self, later_sections: Vec<Section>) -> Result<()> {
        let has_several = !later_sections.is_empty();
        self.sections = [self.first_section.clone()].into_iter().chain(later_sections).collect();
        for section in &mut self.sections {
            section.exports.splice(..0, self.genv.iter().cloned());
            if has_several && section.pes.is_none() {
                let program = &section.command[0];
                ensure!(
                    !section.names_hosts(),
                    "the section of {program:?} names hosts; give it its -np too"
                );
                section.pes = Some(1);
            }
            if let Some(directory) = &mut section.wdir {
                // Appending "." makes this fail for a file, and for a directory that cannot be entered.
                let entered = directory.join(".").metadata().and_then(|_| directory.canonicalize());
                *directory = entered.with_context(|| format!("cannot enter --wdir {directory:?}"))?;
            }
        }
        ensure!(self.pes() <= Some(MOST_PES), "the sections have more than {MOST_PES} PEs; give smaller -np");
        if let Some(each) = self.per_socket {
            let mapping = self.map_by.get_or_insert(Mapping::BY_CORE);
            (mapping.level, mapping.pes_each) = (Level::Socket, Some(each));
        }
        if let Some(width) = self.cpus_per_proc.or(self.bind_to.and_then(|bind_to| bind_to.width)) {
            self.map_by.get_or_insert(Mapping::BY_CORE).width = Some(width);
        }
        if let Some(mapping) = self.map_by {
            self.use_hwthread_cpus |= mapping.counts_threads;
            self.oversubscribe |= mapping.oversubscribes == Some(true);
            self.nooversubscribe |= mapping.oversubscribes == Some(false);
        }
        self.use_hwthread_cpus |=
            self.bind_to.is_some_and(|bind_to| bind_to.level == Level::Thread && bind_to.width.is_some());
        ensure!(
            !(self.oversubscribe && self.nooversubscribe),
            "--oversubscribe and --nooversubscribe contradict each other; give one"
        );
        Ok(())
    }

    /// The size of the job, if the command line gives it.
    pub fn pes(&self) -> Option<usize> {
        self.sections.iter().map(|section| section.pes).sum()
    }

    /// The section of each PE in a job of this size.
    pub fn sections_by_pe(&self, n_pes: usize) -> impl Iterator<Item = &Section> {
        self.sections
            .iter()
            .flat_map(move |section| std::iter::repeat_n(section, section.pes.unwrap_or(n_pes)))
    }

    pub fn pes_per_node(&self) -> Option<usize> {
        self.per_node
            .or(self.map_by.filter(|mapping| mapping.level == Level::Node).and_then(|map| map.pes_each))
    }

    /// Whether `--map-by node` was given, which assigns PEs to hosts round-robin.
    pub fn maps_by_node(&self) -> bool {
        self.map_by.is_some_and(|mapping| mapping.level == Level::Node && mapping.pes_each.is_none())
    }

    /// Whether consecutive PEs are on consecutive hosts.
    pub fn ranks_by_node(&self) -> bool {
        self.rank_by.map_or(self.maps_by_node(), |ranking| ranking == Ranking::InTurn(Level::Node))
    }

    /// The number of PEs in a job on `nodes` nodes. Without `-np` or a number for each node, each node gets one.
    pub fn pes_on(&self, nodes: usize) -> Result<usize> {
        let Some(each) = self.pes_per_node() else { return Ok(self.pes().unwrap_or(nodes)) };
        let n_pes = self.pes().unwrap_or(MOST_PES.min(each * nodes));
        let needed = n_pes.div_ceil(each);
        let option = if self.per_socket.is_some() { "--npersocket" } else { "-N" };
        ensure!(
            needed <= nodes,
            "{n_pes} PEs at {each} a node need {needed} nodes, not {nodes}; add hosts or raise {option}"
        );
        Ok(n_pes)
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.timeout.filter(|limit| !limit.is_zero())
    }

    /// Prints a note for each option that this job's launcher does not know. `None` means `oshrun` itself.
    pub fn report_ignored(&self, launcher: Option<Dialect>) {
        let is_known = |option: &LauncherOption| launcher.is_some_and(|it| option.launchers.contains(&it));
        let ignored = self.launcher_options.iter().filter(|option| !is_known(option));
        for name in std::collections::BTreeSet::from_iter(ignored.map(|option| &option.name)) {
            say(format_args!("--{name} configures a launcher that this job does not use, and is ignored"));
        }
    }
}

fn time_limit(text: &str) -> Result<Duration, String> {
    match tally::raw::settings::parse_time_limit(text) {
        Ok(limit) => Ok(limit.unwrap_or_default()),
        Err(expected) => Err(format!("give {expected}")),
    }
}

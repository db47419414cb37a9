//! The command line, in the spellings of the launchers that people know.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, CommandFactory, Parser};

use crate::count::{MOST_PES, count};
use crate::hostfile::{self, Host};
use crate::policy::{Level, Mapping, Reach};

const VERSION: &str = if cfg!(feature = "hwloc") {
    concat!("(Tally, with hwloc) ", env!("CARGO_PKG_VERSION"))
} else {
    concat!("(Tally) ", env!("CARGO_PKG_VERSION"))
};

/// Starts an OpenSHMEM job
///
/// Runs the PEs on this machine or, for other hosts and in a Slurm allocation, hands over to the installed
/// launcher. Long options may be written with one dash.
#[derive(Parser, Debug)]
#[command(name = "oshrun", version = VERSION, args_override_self = true, arg_required_else_help = true)]
pub struct Options {
    /// The number of PEs [default: enough to fill the slots, or the nodes]
    #[arg(short = 'n', long = "np", short_alias = 'c', alias = "n", value_parser = count)]
    pub pes: Option<usize>,
    /// The number of PEs on each node
    #[arg(short = 'N', long = "ppn", alias = "npernode", value_name = "PES", value_parser = count)]
    pub per_node: Option<usize>,
    /// The hosts, separated by commas
    #[arg(short = 'H', long = "host", alias = "hosts", value_name = "NAME[:SLOTS]")]
    #[arg(value_delimiter = ',', value_parser = hostfile::parse_item)]
    pub hosts: Vec<Host>,
    /// A file of hosts, in Open MPI's or MPICH's spelling
    #[arg(short = 'f', long, alias = "machinefile", value_name = "FILE", conflicts_with = "hosts")]
    pub hostfile: Option<PathBuf>,
    /// Passes a variable to the PEs
    #[arg(short = 'x', value_name = "VAR[=VALUE]", value_parser = OsStringValueParser::new().try_map(export))]
    pub exports: Vec<OsString>,
    /// none, hwthread, core, numa or socket [default: core, when the PEs fit]
    #[arg(long, value_name = "PART", value_parser = Reach::parse)]
    pub bind_to: Option<Reach>,
    /// hwthread, core, numa, socket or node; also ppr:N:PART, and PART:PE=N for N cores a PE
    #[arg(long, value_name = "PART", value_parser = Mapping::parse)]
    pub map_by: Option<Mapping>,
    /// Shows where each PE runs
    #[arg(long)]
    pub report_bindings: bool,
    /// Splits this machine into nodes that reach each other only through the network
    #[arg(long, value_name = "NODES", value_parser = count)]
    pub virtual_nodes: Option<usize>,
    /// Starts each line of output with the number of its PE
    #[arg(long, alias = "prepend-rank")]
    pub tag_output: bool,
    /// Ends the job after this long: seconds, or a time such as 10min
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    timeout: Option<Duration>,
    /// The working directory of the PEs, where a relative PROGRAM is found too
    #[arg(long, alias = "wd", value_name = "DIRECTORY")]
    pub wdir: Option<PathBuf>,
    /// Shows the command, and starts no PE
    #[arg(long)]
    pub dry_run: bool,
    /// Needed only by a launcher that oshrun hands over to
    #[arg(long)]
    oversubscribe: bool,
    /// Needed only by Open MPI's launcher
    #[arg(long)]
    pub allow_run_as_root: bool,
    /// Used only by Open MPI's launcher
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"])]
    pub mca: Vec<OsString>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl Options {
    /// Exits with a message if the command line is wrong.
    pub fn from_command_line() -> Self {
        Self::parse_from(with_double_dashes(env::args_os()))
    }

    pub fn pes_per_node(&self) -> Option<usize> {
        self.per_node
            .or(self.map_by.filter(|mapping| mapping.level == Level::Node).and_then(|map| map.pes_each))
    }

    /// `--map-by node`.
    pub fn deals_to_nodes_in_turn(&self) -> bool {
        self.map_by.is_some_and(|mapping| mapping.level == Level::Node && mapping.pes_each.is_none())
    }

    /// `--oversubscribe`, or that modifier of `--map-by`.
    pub fn oversubscribes(&self) -> bool {
        self.oversubscribe || self.map_by.is_some_and(|mapping| mapping.oversubscribes)
    }

    /// The size of a job on this many nodes of one slot each.
    pub fn pes_on(&self, nodes: usize) -> Result<usize> {
        let Some(each) = self.pes_per_node() else { return Ok(self.pes.unwrap_or(nodes)) };
        let n_pes: usize = self.pes.unwrap_or(MOST_PES.min(each * nodes));
        let needed: usize = n_pes.div_ceil(each);
        ensure!(
            needed <= nodes,
            "{n_pes} PEs at {each} a node need {needed} nodes, not {nodes}; add hosts or raise -N"
        );
        Ok(n_pes)
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.timeout.filter(|limit| !limit.is_zero())
    }

    /// The program; a bare name is looked for on `PATH`, then in the working directory.
    pub fn program(&self) -> PathBuf {
        let name = Path::new(&self.command[0]);
        let is_here: bool = name.is_file() && !self.command[0].as_bytes().contains(&b'/');
        if is_here && find_on_path(name).is_none() { Path::new(".").join(name) } else { name.to_owned() }
    }

    /// The program and its arguments, behind an `env` that sets the variables of `-x` for them alone.
    pub fn command_with_variables(&self) -> Vec<OsString> {
        let mut words: Vec<OsString> =
            self.assignments().map(|(name, value)| [name, value].join(OsStr::new("="))).collect();
        if !words.is_empty() {
            words.insert(0, "/usr/bin/env".into());
            // env would take such a path for one more variable.
            if self.command[0].as_bytes().contains(&b'=') {
                words.extend(["/bin/sh", "-c", r#"exec "$0" "$@""#].map(OsString::from));
            }
        }
        words.extend(self.plain_command());
        words
    }

    /// The program and its arguments.
    pub fn plain_command(&self) -> Vec<OsString> {
        [self.program().into()].into_iter().chain(self.command[1..].iter().cloned()).collect()
    }

    /// The variables that `-x` gives a value.
    pub fn assignments(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.exports.iter().filter_map(|export| {
            let bytes: &[u8] = export.as_bytes();
            let equals: usize = bytes.iter().position(|&byte| byte == b'=')?;
            Some((OsStr::from_bytes(&bytes[..equals]), OsStr::from_bytes(&bytes[equals + 1..])))
        })
    }
}

pub fn find_on_path(name: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(name)).find(|file| file.is_file())
}

fn export(text: OsString) -> Result<OsString, &'static str> {
    let is_named = text.as_bytes().first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_');
    if is_named { Ok(text) } else { Err("give NAME or NAME=VALUE") }
}

fn time_limit(text: &str) -> Result<Duration, String> {
    match tally::raw::settings::parse_time_limit(text) {
        Ok(limit) => Ok(limit.unwrap_or_default()),
        Err(expected) => Err(format!("give {expected}")),
    }
}

/// Rewrites `-np` and the like as `--np`, up to the program's name.
fn with_double_dashes(mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut definition = Options::command();
    definition.build();
    let mut rewritten: Vec<OsString> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        let Some(text) = word.to_str().filter(|text| text.starts_with('-') && *text != "--") else {
            rewritten.push(word);
            break;
        };
        let spelling: &str = text.trim_start_matches('-');
        let (name, has_value) = spelling.split_once('=').map_or((spelling, false), |(name, _)| (name, true));
        let long = definition.get_arguments().find(|option| {
            option.get_long() == Some(name) || option.get_all_aliases().is_some_and(|all| all.contains(&name))
        });
        let short = definition.get_arguments().find(|option| {
            let mut letters =
                option.get_short().into_iter().chain(option.get_all_short_aliases().unwrap_or_default());
            letters.any(|letter| name.chars().eq([letter]))
        });
        rewritten.push(if long.is_some() { format!("--{spelling}").into() } else { word.clone() });
        let values: usize = long.or(short).and_then(Arg::get_num_args).map_or(0, |range| range.min_values());
        rewritten.extend(words.by_ref().take(if has_value { 0 } else { values }));
    }
    rewritten.extend(words);
    rewritten
}

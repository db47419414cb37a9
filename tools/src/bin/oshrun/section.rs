//! One program of a job, with the options that are its own. Colons separate such sections on the command line.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::Parser;
use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::count::{MOST_PES, count};
use crate::hostfile::{self, Host};

#[derive(Parser, Clone, Debug)]
#[command(name = "oshrun", args_override_self = true, next_help_heading = "Options of one section")]
pub struct Section {
    /// The number of PEs [default: enough to fill the slots, or the nodes]
    #[arg(short = 'n', long = "np", short_alias = 'c', alias = "n", value_parser = count)]
    pub pes: Option<usize>,
    /// The hosts, separated by commas; with a host file, those of its hosts to use
    #[arg(short = 'H', long = "host", alias = "hosts", value_name = "NAME[:SLOTS]")]
    #[arg(value_delimiter = ',', value_parser = hostfile::parse_item)]
    pub hosts: Vec<Host>,
    /// A file of hosts, in Open MPI's or MPICH's spelling
    #[arg(short = 'f', long, alias = "machinefile", value_name = "FILE")]
    pub hostfile: Option<PathBuf>,
    /// Passes a variable to the PEs
    #[arg(short = 'x', value_name = "VAR[=VALUE]", value_parser = export())]
    pub exports: Vec<OsString>,
    /// The working directory of the PEs, where a relative PROGRAM is found too
    #[arg(long, alias = "wd", value_name = "DIRECTORY")]
    pub wdir: Option<PathBuf>,
    /// Directories to search for PROGRAM before those of PATH
    #[arg(long, value_name = "DIRECTORIES")]
    path: Option<OsString>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", help_heading = None)]
    pub command: Vec<OsString>,
}

impl Section {
    pub fn names_hosts(&self) -> bool {
        self.hostfile.is_some() || !self.hosts.is_empty()
    }

    /// The program; a bare name is looked for in `--path`, on `PATH`, then in the working directory.
    pub fn program(&self) -> PathBuf {
        let name = Path::new(&self.command[0]);
        if self.command[0].as_bytes().contains(&b'/') {
            return name.to_owned();
        }
        let exists = |file: &PathBuf| self.wdir.as_deref().unwrap_or(".".as_ref()).join(file).is_file();
        let directories = self.path.iter().flat_map(env::split_paths);
        let here = find_on_path(name).is_none().then(|| PathBuf::from("."));
        directories.chain(here).map(|directory| directory.join(name)).find(exists).unwrap_or(name.to_owned())
    }

    /// The program and its arguments, run through `env` so that the variables of `-x` apply only to this section.
    pub fn command_with_variables(&self) -> Vec<OsString> {
        let mut words =
            Vec::from_iter(self.assignments().map(|(name, value)| [name, value].join(OsStr::new("="))));
        if !words.is_empty() {
            words.insert(0, "/usr/bin/env".into());
            // env would mistake a path that contains `=` for another variable.
            if self.program().as_os_str().as_bytes().contains(&b'=') {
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

    /// The shell command that enters the working directory, with the `&&` after it; empty if there is none.
    pub fn change_of_directory(&self) -> Vec<u8> {
        let change = |directory| [b"cd ", &tally_tools::shell_line([directory])[..], b" && "].concat();
        self.wdir.as_ref().map(change).unwrap_or_default()
    }

    /// The variables that `-x` gives a value.
    pub fn assignments(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.exports.iter().filter_map(|export| {
            let bytes = export.as_bytes();
            let equals = bytes.iter().position(|&byte| byte == b'=')?;
            Some((OsStr::from_bytes(&bytes[..equals]), OsStr::from_bytes(&bytes[equals + 1..])))
        })
    }

    /// The number of threads in each PE, from `OMP_NUM_THREADS`. A list describes nested teams, whose sizes multiply.
    /// A malformed value counts as one thread, and the OpenMP library reports it.
    pub fn openmp_threads(&self) -> usize {
        const NAME: &str = "OMP_NUM_THREADS";
        let given = self.assignments().filter(|(name, _)| *name == NAME).last();
        let value =
            given.map(|(_, value)| value.to_owned()).or_else(|| env::var_os(NAME)).unwrap_or_default();
        let multiply = |threads: usize, team| count(team).map(|size| MOST_PES.min(threads * size));
        value.to_string_lossy().split(',').try_fold(1, multiply).unwrap_or(1)
    }
}

pub fn find_on_path(name: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(name)).find(|file| file.is_file())
}

/// Parses the value of `-x`.
pub fn export() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new().try_map(|text| {
        let starts_name = |&first: &u8| first.is_ascii_alphabetic() || first == b'_';
        if text.as_bytes().first().is_some_and(starts_name) {
            Ok(text)
        } else {
            Err("give NAME or NAME=VALUE")
        }
    })
}

//! The command line, in the spellings of the launchers that people know.

use std::env;
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{CommandFactory, Parser};

/// Starts an OpenSHMEM job.
#[derive(Parser, Debug)]
#[command(name = "oshrun", version, args_override_self = true)]
pub struct Options {
    /// The number of PEs
    #[arg(short = 'n', long = "np", short_alias = 'c', alias = "n", value_name = "PES")]
    pub pes: Option<NonZeroUsize>,
    /// Passes a variable to the PEs
    #[arg(short = 'x', value_name = "VAR[=VALUE]")]
    pub exports: Vec<OsString>,
    /// Splits this machine into nodes that reach each other only through the network
    #[arg(long, value_name = "NODES")]
    pub virtual_nodes: Option<NonZeroUsize>,
    /// Starts each line of output with the number of its PE
    #[arg(long)]
    pub tag_output: bool,
    /// Ends the job after this long: seconds, or a time such as 10m
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    pub timeout: Option<Duration>,
    /// Accepted; always allowed
    #[arg(long)]
    oversubscribe: bool,
    /// Accepted; always allowed
    #[arg(long)]
    allow_run_as_root: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl Options {
    /// Exits with a message if the command line is wrong.
    pub fn from_command_line() -> Self {
        Self::parse_from(with_double_dashes(env::args_os()))
    }

    /// The program; a bare name is looked for on `PATH`, then in the working directory.
    pub fn program(&self) -> PathBuf {
        let name = Path::new(&self.command[0]);
        let is_here: bool = name.is_file() && !self.command[0].as_bytes().contains(&b'/');
        if is_here && find_on_path(name).is_empty() { Path::new(".").join(name) } else { name.to_owned() }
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

/// Every file of this name on `PATH`, in order.
pub fn find_on_path(name: &Path) -> Vec<PathBuf> {
    let path: OsString = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).map(|directory| directory.join(name)).filter(|file| file.is_file()).collect()
}

fn time_limit(text: &str) -> Result<Duration, String> {
    match tally::raw::settings::parse_time_limit(text) {
        Ok(limit) => Ok(limit.unwrap_or(Duration::MAX)),
        Err(expected) => Err(format!("give {expected}")),
    }
}

/// Rewrites `-np` and the like as `--np`, up to the program's name.
fn with_double_dashes(mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let definition = Options::command();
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
        if !has_value && long.or(short).is_some_and(|option| option.get_action().takes_values()) {
            rewritten.extend(words.next());
        }
    }
    rewritten.extend(words);
    rewritten
}

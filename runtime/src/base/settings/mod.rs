//! The one table of settings, which feeds the runtime, `SHMEM_INFO`, `oshinfo` and the manual.

mod parse;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::base::error::{Error, ErrorKind, Result};
pub use parse::{DeviceKind, FabricChoice, size as parse_size, time_limit as parse_time_limit};

/// One row of the table.
struct Setting {
    name: &'static str,
    values: &'static str,
    default: &'static str,
    help: &'static str,
}

macro_rules! settings {
    ($($field:ident: $type:ty = $default:expr, $parse:expr,
       $name:literal, $values:literal, $shown:literal, $help:literal;)*) => {
        /// The value of every setting.
        #[derive(Clone, Debug)]
        pub struct Settings {
            $(#[doc = $help] pub $field: $type,)*
        }

        /// Every setting, in the manual's order.
        const TABLE: &[Setting] =
            &[$(Setting { name: $name, values: $values, default: $shown, help: $help },)*];

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            /// The error names the first malformed variable.
            pub(crate) fn parse(environment: &Environment) -> Result<Self> {
                Ok(Self { $($field: environment.read($name, $parse)?.unwrap_or($default),)* })
            }
        }
    };
}

settings! {
    symmetric_size: Option<usize> = None, |text| parse::size(text).map(Some),
        "SHMEM_SYMMETRIC_SIZE", "size", "no cap", "Caps the symmetric heap of each PE.";
    device_symmetric_size: Option<usize> = None, |text| parse::size(text).map(Some),
        "SHMEM_DEVICE_SYMMETRIC_SIZE", "size", "no cap; 1g on Neuron",
        "Caps the device heap of each PE. On Neuron the heap has this size from the start.";
    print_version: bool = false, |_| Ok(true),
        "SHMEM_VERSION", "any", "unset", "PE 0 prints the version at start-up.";
    print_info: bool = false, |_| Ok(true),
        "SHMEM_INFO", "any", "unset", "PE 0 prints these settings at start-up.";
    debug: bool = false, |_| Ok(true),
        "SHMEM_DEBUG", "any", "unset", "Each PE prints the choices that it makes.";
    check: bool = false, parse::switch,
        "TALLY_CHECK", "switch", "off", "Catches misuse of the API, at a cost in speed.";
    races: Option<bool> = None, parse::automatic,
        "TALLY_RACES", "auto, on, off", "auto", "Reports races between PEs; auto does so in a program built with oshcc --races.";
    races_ignore: Option<String> = None, parse::text,
        "TALLY_RACES_IGNORE", "list", "unset",
        "Comma-separated files, FILE:LINE places and global variables whose races are meant.";
    chaos: Option<u64> = None, |text| text.parse().map(Some).map_err(|_| "a seed, which is any whole number"),
        "TALLY_CHAOS", "seed", "unset", "Delays and reorders operations as far as the standard allows.";
    hang_timeout: Option<Duration> = None, parse::time_limit,
        "TALLY_HANG_TIMEOUT", "time", "no limit",
        "Ends the job with a report of every PE when a wait makes no progress for this long.";
    profile: Option<String> = None, parse::text,
        "TALLY_PROFILE", "path", "unset", "Writes a profile of the job to PATH.json and PATH.html.";
    peer_timeout: Option<Duration> = Some(Duration::from_secs(60)), parse::time_limit,
        "TALLY_PEER_TIMEOUT", "time", "60s", "How long a node may leave the network unanswered before it is named unreachable.";
    join_timeout: Option<Duration> = Some(Duration::from_secs(300)), parse::time_limit,
        "TALLY_JOIN_TIMEOUT", "time", "300s", "How long the PEs of a job without a launcher wait for each other at start-up.";
    rendezvous_port: Option<u16> = None, |text| text.parse().ok().filter(|&port| port > 0).map(Some).ok_or("a port from 1 to 65535"),
        "TALLY_RENDEZVOUS_PORT", "number", "MASTER_PORT + 2", "The port on which PE 0 admits the others under torchrun.";
    signal_handlers: Option<bool> = None, parse::automatic,
        "TALLY_SIGNAL_HANDLERS", "auto, on, off", "auto",
        "Handles SIGUSR1 and crashes where the program does not; auto does so unless the job starts from a unique ID.";
    fabric: FabricChoice = FabricChoice::Auto, parse::fabric,
        "TALLY_FABRIC", "auto, verbs, tcp, ofi, ofi:PROVIDER", "auto", "The network between nodes.";
    devices: Option<String> = None, parse::text,
        "TALLY_DEVICES", "patterns", "all",
        "Comma-separated regular expressions for the network devices to use; one that starts with ! excludes.";
    gid_index: Option<u32> = None, parse::index,
        "TALLY_GID_INDEX", "number", "a routable one", "The RoCE GID to use.";
    partition_key: Option<u16> = None, parse::partition_key,
        "TALLY_PKEY", "number", "the first with full membership", "The InfiniBand partition to use, such as 0x8001.";
    service_level: u8 = 0, |text| text.parse().ok().filter(|&level| level < 16).ok_or("a number from 0 to 15"),
        "TALLY_SERVICE_LEVEL", "number", "0", "The service level of the verbs fabric's connections.";
    traffic_class: u8 = 0, |text| text.parse().map_err(|_| "a number from 0 to 255"),
        "TALLY_TRAFFIC_CLASS", "number", "0", "The traffic class of the verbs fabric's connections; on RoCE, 4 times the DSCP.";
    adapters: Option<usize> = None, parse::count,
        "TALLY_ADAPTERS", "number", "a fair share of the node's", "The most adapters over which a PE stripes bulk transfers.";
    connections: Option<usize> = None, parse::count,
        "TALLY_CONNECTIONS", "number", "what the adapter affords",
        "The most PEs that a PE connects to, on fabrics that need connections; a larger job relays packets by node.";
    nic_atomics: bool = false, |text| parse::either(text, "cpu", "nic").ok_or("cpu or nic"),
        "TALLY_ATOMICS", "cpu, nic", "cpu", "Where 64-bit atomics run; nic needs the verbs fabric.";
    workers: usize = 8, |text| text.parse().ok().filter(|&count| count < 64).ok_or("a number from 0 to 63"),
        "TALLY_WORKERS", "number", "8",
        "How many network endpoints a PE opens for private and serialized contexts; beyond that they share.";
    local_ofi: bool = false, |text| parse::either(text, "shm", "ofi:shm").ok_or("shm or ofi:shm"),
        "TALLY_LOCAL", "shm, ofi:shm", "shm", "The on-node peer: mapped memory, or libfabric's shm provider.";
    collectives: Option<String> = None, parse::text,
        "TALLY_COLLECTIVES", "rules", "by size", "Overrides the choice of collective algorithms.";
    mailbox_routing: Option<bool> = None, parse::automatic,
        "TALLY_MAILBOX_ROUTING", "auto, on, off", "auto", "Routes the items of mailboxes through nodes; auto does so in large teams.";
    mailbox_backlog: usize = 1 << 30, parse::size,
        "TALLY_MAILBOX_BACKLOG", "size", "1g",
        "Ends the job when the mailbox items that wait on one PE, beyond its fixed buffers, take more memory than this.";
    huge_pages: Option<bool> = None, parse::automatic,
        "TALLY_HUGE_PAGES", "auto, on, off", "auto",
        "Backs heap blocks with huge pages when they are allocated; auto leaves very large ones to be backed as they are touched.";
    share_globals: Option<bool> = None, parse::automatic,
        "TALLY_SHARE_GLOBALS", "auto, on, off", "auto",
        "Remaps a C program's global variables so that the PEs of a node share them; auto does so unless the job starts from a unique ID.";
    share_buffers: bool = false, parse::switch,
        "TALLY_SHARE_BUFFERS", "switch", "off", "Remaps registered buffers so that the PEs of a node share them.";
    accelerator: Option<DeviceKind> = None, parse::accelerator,
        "TALLY_ACCELERATOR", "auto, cuda, neuron", "auto", "The driver for the device heap; auto takes the first that works.";
    device_rdma: bool = true, parse::switch,
        "TALLY_DEVICE_RDMA", "switch", "on",
        "Lets adapters read and write device memory; when off, transfers pass through pinned host memory.";
    libfabric: Option<String> = None, parse::text,
        "TALLY_LIBFABRIC", "path", "libfabric.so.1", "The libfabric to load.";
    libpmix: Option<String> = None, parse::text,
        "TALLY_LIBPMIX", "path", "the launcher's", "The libpmix to load.";
    launcher: Option<String> = None, parse::text,
        "TALLY_LAUNCHER", "program", "the first found", "The launcher that oshrun hands several hosts over to.";
    virtual_node: Option<u32> = None, parse::index,
        "TALLY_VIRTUAL_NODE", "number", "unset",
        "PEs with different values reach each other only through the network; oshrun --virtual-nodes sets it.";
    cc: Option<String> = None, parse::text,
        "TALLY_CC", "command", "cc", "The compiler that oshcc runs.";
    cxx: Option<String> = None, parse::text,
        "TALLY_CXX", "command", "c++", "The compiler that oshc++ runs.";
    fc: Option<String> = None, parse::text,
        "TALLY_FC", "command", "gfortran", "The compiler that oshfort runs.";
}

/// A copy of the process's environment variables, taken at one moment.
pub(crate) struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn current() -> Self {
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
        Self(variables.collect())
    }

    /// The value of a variable that is not a setting, such as a launcher's. An empty value counts as unset.
    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).filter(|value| !value.is_empty()).cloned()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0.get(name)?.trim().parse().ok()
    }

    /// The variable under its name or, failing that, its old `SMA_` spelling.
    fn find(&self, name: &str) -> Option<(&String, &String)> {
        self.0.get_key_value(name).or_else(|| self.0.get_key_value(&name.replacen("SHMEM_", "SMA_", 1)))
    }

    fn read<T>(&self, name: &str, parse: impl Fn(&str) -> parse::Parsed<T>) -> Result<Option<T>> {
        let Some((spelling, value)) = self.find(name) else { return Ok(None) };
        let text = value.trim();
        // Empty means unset, except where the standard lets any value switch a variable on.
        if text.is_empty() && TABLE.iter().any(|row| row.name == name && row.values != "any") {
            return Ok(None);
        }
        parse(text).map(Some).map_err(|expected| {
            Error::new(ErrorKind::Setting, format_args!("{spelling}={value:?} is malformed; give {expected}"))
        })
    }

    /// Every setting with its value and its help, as plain text.
    pub fn describe(&self) -> String {
        TABLE.iter().fold(String::new(), |mut text, row| {
            let value = self.find(row.name).map_or(row.default.to_owned(), |(_, value)| format!("{value:?}"));
            let _ = writeln!(text, "{} = {value}  ({})\n    {}", row.name, row.values, row.help);
            text
        })
    }

    /// A warning for each `TALLY_*` variable that is not in the table.
    pub fn unknown_names(&self) -> Vec<String> {
        let unknown = self
            .0
            .keys()
            .filter(|name| name.starts_with("TALLY_") && TABLE.iter().all(|row| row.name != *name));
        unknown
            .filter_map(|name| {
                let typed = name["TALLY_".len()..].to_ascii_uppercase();
                let likeness = |row: &Setting| strsim::jaro_winkler(&typed, &row.name["TALLY_".len()..]);
                let nearest = TABLE.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
                Some(format!(
                    "{} is not a setting and is ignored; the nearest is {}",
                    name.escape_debug(),
                    nearest.name
                ))
            })
            .collect()
    }
}

impl Settings {
    /// Reads the environment; the error names the first malformed variable.
    pub fn from_environment() -> Result<Self> {
        Self::parse(&Environment::current())
    }

    pub(crate) fn detects_races(&self) -> bool {
        self.races == Some(true)
    }

    /// Makes messages follow these settings from now on, instead of the environment.
    pub(crate) fn apply_to_messages(&self) {
        VERBOSITY.store(u8::from(self.debug) | u8::from(self.check) << 1, Relaxed);
    }
}

/// A warning for each `TALLY_*` variable that is not in the table.
pub fn unknown_names() -> Vec<String> {
    Environment::current().unknown_names()
}

/// How much messages say. They can be printed at any time, so this is not kept in the job.
#[derive(Clone, Copy)]
pub(crate) struct Verbosity {
    /// `SHMEM_DEBUG`: report the runtime's choices.
    pub debug: bool,
    /// `TALLY_CHECK`: a fatal error names the caller's source line.
    pub source_lines: bool,
}

/// A bit for each field of [`Verbosity`]. It has no lock, which a forked child could inherit in its locked state.
static VERBOSITY: AtomicU8 = AtomicU8::new(NOT_APPLIED);
const NOT_APPLIED: u8 = u8::MAX;

/// Before the first init this comes from the environment, even if another setting is malformed.
pub(crate) fn verbosity() -> Verbosity {
    match VERBOSITY.load(Relaxed) {
        NOT_APPLIED => {
            let environment = Environment::current();
            Verbosity {
                debug: environment.find("SHMEM_DEBUG").is_some(),
                source_lines: environment.read("TALLY_CHECK", parse::switch) == Ok(Some(true)),
            }
        }
        bits => Verbosity { debug: bits & 1 != 0, source_lines: bits & 2 != 0 },
    }
}

/// Every setting with its current value and its help, as plain text.
pub fn describe() -> String {
    Environment::current().describe()
}

/// The table as it stands in the manual.
pub fn markdown() -> String {
    let rows = TABLE
        .iter()
        .map(|row| format!("| `{}` | {} | {} | {} |\n", row.name, row.values, row.default, row.help));
    rows.fold("| Variable | Values | Default | Effect |\n|---|---|---|---|\n".to_owned(), |text, row| {
        text + &row
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn environment(pairs: &[(&str, &str)]) -> Environment {
        Environment(pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
    }

    #[test]
    fn the_new_spelling_wins_over_the_old() {
        let old = environment(&[("SMA_SYMMETRIC_SIZE", "1k"), ("SMA_INFO", "0")]);
        let settings = Settings::parse(&old).unwrap();
        assert_eq!((settings.symmetric_size, settings.print_info), (Some(1024), true));
        let both = environment(&[("SMA_SYMMETRIC_SIZE", "1k"), ("SHMEM_SYMMETRIC_SIZE", " 2K\r")]);
        assert_eq!(Settings::parse(&both).unwrap().symmetric_size, Some(2048));
    }

    #[test]
    fn a_malformed_setting_names_itself() {
        let error = Settings::parse(&environment(&[("TALLY_CHECK", "maybe")])).unwrap_err();
        assert!(error.to_string().starts_with("TALLY_CHECK=\"maybe\" is malformed"), "{error}");
    }

    #[test]
    fn an_unknown_name_gets_the_nearest_match() {
        let warnings = environment(&[("TALLY_HANG_TIMOUT", "1"), ("TALLY_CHECK", "1")]).unknown_names();
        assert_eq!(warnings.len(), 1);
        assert!(warnings[0].ends_with("the nearest is TALLY_HANG_TIMEOUT"), "{warnings:?}");
    }
}

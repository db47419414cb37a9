//! The values of `--bind-to`, `--map-by` and `--rank-by`.

use std::collections::HashMap;

use crate::count::count;

/// A part of a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Thread,
    Core,
    L1Cache,
    L2Cache,
    L3Cache,
    Numa,
    Socket,
    Node,
}

/// The usual names come first, in the order of `Level`, so that `Level::name` can index them. Aliases follow.
const LEVELS: [(&str, Level); 10] = [
    ("hwthread", Level::Thread),
    ("core", Level::Core),
    ("l1cache", Level::L1Cache),
    ("l2cache", Level::L2Cache),
    ("l3cache", Level::L3Cache),
    ("numa", Level::Numa),
    ("socket", Level::Socket),
    ("node", Level::Node),
    ("slot", Level::Core),
    ("package", Level::Socket),
];

const PARTS: &str = "hwthread, core, l1cache, l2cache, l3cache, numa, socket";

impl Level {
    fn named(name: &str) -> Option<Self> {
        // Accept Hydra's names for data caches and unified caches, such as l1dcache and l2ucache.
        let name = name.replace("dcache", "cache").replace("ucache", "cache");
        LEVELS.iter().find(|(known, _)| *known == name).map(|&(_, level)| level)
    }

    pub fn name(self) -> &'static str {
        LEVELS[self as usize].0
    }

    /// Whether it is a part of a node that may hold several cores.
    pub fn groups_cores(self) -> bool {
        !matches!(self, Self::Thread | Self::Core | Self::Node)
    }
}

/// The value of `--bind-to`: how much of the machine a PE may run on. `Level::Node` means unbound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BindTo {
    pub level: Level,
    /// Hydra's `core:N` and `hwthread:N`.
    pub width: Option<usize>,
    /// The PEs take the cores of `--cpu-set` in the order of that list.
    pub is_ordered: bool,
    /// Which of `BIND_MODIFIERS` were given.
    modifiers: [bool; 2],
}

/// These are only passed on to Open MPI. `oshrun`, Slurm and Hydra always behave as if they were given.
const BIND_MODIFIERS: [&str; 2] = ["overload-allowed", "if-supported"];

impl BindTo {
    pub const NONE: Self = Self { level: Level::Node, width: None, is_ordered: false, modifiers: [false; 2] };

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let mut parts = text.split([':', ',']);
        let level = match parts.next().unwrap_or_default() {
            "none" | "board" | "machine" => Level::Node,
            "cpu-list" | "cpulist" => Level::Core,
            "rr" => Level::Thread,
            "user" => return Err("name the cores with --cpu-set, and give --bind-to core:ordered".into()),
            name => Level::named(name).ok_or(format!("give none, {PARTS}"))?,
        };
        let mut bind_to = Self { level, ..Self::NONE };
        for modifier in parts {
            match (BIND_MODIFIERS.iter().position(|&known| known == modifier), count(modifier)) {
                (Some(index), _) => bind_to.modifiers[index] = true,
                (_, Ok(1)) => {}
                (_, Ok(width)) if matches!(level, Level::Thread | Level::Core) => bind_to.width = Some(width),
                (_, Ok(_)) => {
                    return Err("only cores and hardware threads can be counted; give core:N".into());
                }
                _ if modifier == "ordered" => bind_to.is_ordered = true,
                _ if modifier == "no-overload" => return Err("use --nooversubscribe".into()),
                _ => return Err("the modifiers are overload-allowed, if-supported and ordered".into()),
            }
        }
        Ok(bind_to)
    }

    pub fn modifiers(self) -> impl Iterator<Item = &'static str> {
        BIND_MODIFIERS.into_iter().zip(self.modifiers).filter_map(|(name, is_given)| is_given.then_some(name))
    }
}

/// The value of `--map-by`: how consecutive PEs are distributed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub level: Level,
    /// `ppr:N:LEVEL`: this many PEs go to one part before the next gets any.
    pub pes_each: Option<usize>,
    /// `PE=N`: the cores that each PE gets.
    pub width: Option<usize>,
    /// `span`: the hosts get even shares, instead of each being filled before the next.
    pub spans: bool,
    /// `hwtcpus`, which is `--use-hwthread-cpus`.
    pub counts_threads: bool,
    /// `oversubscribe` or `nooversubscribe`.
    pub oversubscribes: Option<bool>,
}

impl Mapping {
    pub const BY_CORE: Self = Self {
        level: Level::Core,
        pes_each: None,
        width: None,
        spans: false,
        counts_threads: false,
        oversubscribes: None,
    };

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        if text.contains("pe-list") {
            return Err("name the cores with --cpu-set".into());
        }
        let mut parts = text.split([':', ',']).peekable();
        let pes_each = parts.next_if_eq(&"ppr").map(|_| count(parts.next().unwrap_or(""))).transpose()?;
        let level = match parts.next().unwrap_or_default() {
            // Open MPI 5 takes modifiers alone, as in `:oversubscribe`.
            "" if text.starts_with(':') => Level::Core,
            "board" | "machine" if pes_each.is_some() => Level::Node,
            "board" | "machine" => Level::Core,
            "seq" | "sequential" | "rankfile" => {
                return Err("give each host a section with its own -H".into());
            }
            name => Level::named(name)
                .ok_or(format!("give {PARTS} or node, optionally as ppr:N:socket or core:PE=N"))?,
        };
        let mut mapping = Self { level, pes_each, ..Self::BY_CORE };
        for modifier in parts {
            match modifier {
                "span" => mapping.spans = true,
                "hwtcpus" | "corecpus" => mapping.counts_threads = modifier == "hwtcpus",
                "oversubscribe" | "nooversubscribe" => {
                    mapping.oversubscribes = Some(modifier == "oversubscribe")
                }
                // These concern jobs that MPI spawns.
                "inherit" | "noinherit" => {}
                "nolocal" => return Err("name the other hosts with -H or --hostfile".into()),
                _ => {
                    let width = modifier.strip_prefix("pe=").ok_or(
                        "the modifiers are PE=N, span, hwtcpus, corecpus, oversubscribe and nooversubscribe",
                    )?;
                    mapping.width = Some(count(width)?);
                }
            }
        }
        Ok(mapping)
    }
}

/// The value of `--rank-by`: how the PEs are numbered once they have been placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ranking {
    /// Host after host, and within each as they were mapped.
    Slot,
    /// In the order of their processors.
    Fill,
    /// Round-robin over the parts of a host, or over the hosts.
    InTurn(Level),
    /// Round-robin over the parts of all hosts. `None` means the kind of part that `--map-by` names.
    Span(Option<Level>),
}

impl Ranking {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let (name, modifier) = text.split_once(':').unwrap_or((&text, ""));
        match (name, Level::named(name), modifier) {
            ("slot" | "board", _, "") => Ok(Self::Slot),
            ("fill", _, "") | (_, Some(_), "fill") => Ok(Self::Fill),
            ("span", _, "") => Ok(Self::Span(None)),
            (_, Some(level), "") | (_, Some(level @ Level::Node), "span") => Ok(Self::InTurn(level)),
            (_, Some(level), "span") => Ok(Self::Span(Some(level))),
            _ => Err(format!("give slot, fill, span, {PARTS} or node")),
        }
    }
}

/// Reorders `items` to take one from each part in turn.
pub fn interleave<T>(items: Vec<T>, part: impl Fn(&T) -> usize) -> Vec<T> {
    let mut turns = HashMap::new();
    let mut keyed = Vec::from_iter(items.into_iter().map(|item| {
        let turn = *turns.entry(part(&item)).and_modify(|turn| *turn += 1).or_insert(0);
        ((turn, part(&item)), item)
    }));
    keyed.sort_by_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, item)| item).collect()
}

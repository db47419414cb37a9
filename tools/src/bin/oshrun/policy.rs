//! The values of `--bind-to` and `--map-by`.

use crate::count::count;

/// A part of a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Thread,
    Core,
    Numa,
    Socket,
    Node,
}

const LEVELS: [(&str, Level); 7] = [
    ("hwthread", Level::Thread),
    ("core", Level::Core),
    ("numa", Level::Numa),
    ("socket", Level::Socket),
    ("node", Level::Node),
    ("slot", Level::Core),
    ("package", Level::Socket),
];

impl Level {
    fn named(name: &str) -> Option<Self> {
        LEVELS.iter().find(|(known, _)| *known == name).map(|&(_, level)| level)
    }

    pub fn name(self) -> &'static str {
        LEVELS[self as usize].0
    }
}

/// How much of the machine a PE may run on; to be bound to the whole node is to be unbound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    pub level: Level,
    /// Which of `REACH_MODIFIERS` were given.
    modifiers: [bool; 2],
}

/// Open MPI needs these to do what `oshrun`, Slurm and Hydra do anyway.
const REACH_MODIFIERS: [&str; 2] = ["overload-allowed", "if-supported"];

impl Reach {
    pub fn parse(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "give none, hwthread, core, numa or socket";
        let text: String = text.to_ascii_lowercase();
        let mut parts = text.split([':', ',']);
        let level =
            parts.next().and_then(|name| if name == "none" { Some(Level::Node) } else { Level::named(name) });
        let mut reach = Self { level: level.ok_or(EXPECTED)?, modifiers: [false; 2] };
        for modifier in parts {
            reach.modifiers[REACH_MODIFIERS.iter().position(|&known| known == modifier).ok_or(EXPECTED)?] =
                true;
        }
        Ok(reach)
    }

    pub fn modifiers(self) -> impl Iterator<Item = &'static str> {
        REACH_MODIFIERS
            .into_iter()
            .zip(self.modifiers)
            .filter_map(|(name, is_given)| is_given.then_some(name))
    }
}

/// How consecutive PEs are dealt out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub level: Level,
    /// `ppr:N:LEVEL`: this many PEs go to one part before the next gets any.
    pub pes_each: Option<usize>,
    /// `PE=N`: the cores that each PE gets.
    pub width: Option<usize>,
    pub oversubscribes: bool,
}

impl Mapping {
    pub const BY_CORE: Self = Self { level: Level::Core, pes_each: None, width: None, oversubscribes: false };

    pub fn parse(text: &str) -> Result<Self, String> {
        const EXPECTED: &str =
            "give hwthread, core, numa, socket or node, optionally as ppr:N:socket or core:PE=N";
        let text: String = text.to_ascii_lowercase();
        let mut parts = text.split([':', ',']).peekable();
        let pes_each = parts.next_if_eq(&"ppr").map(|_| count(parts.next().unwrap_or(""))).transpose()?;
        let level: Level = parts.next().and_then(Level::named).ok_or(EXPECTED)?;
        let mut mapping = Self { level, pes_each, ..Self::BY_CORE };
        for modifier in parts {
            match modifier {
                "oversubscribe" => mapping.oversubscribes = true,
                _ => mapping.width = Some(count(modifier.strip_prefix("pe=").ok_or(EXPECTED)?)?),
            }
        }
        Ok(mapping)
    }
}

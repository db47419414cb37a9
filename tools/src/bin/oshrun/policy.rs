//! The values of `--bind-to` and `--map-by`.

use crate::options::count;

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

    /// Reads `--bind-to`; to be bound to the whole node is to be unbound.
    pub fn parse_binding(text: &str) -> Result<Self, String> {
        let text: String = text.to_ascii_lowercase();
        let mut parts = text.split(':');
        let level =
            parts.next().and_then(|name| if name == "none" { Some(Self::Node) } else { Self::named(name) });
        level
            .filter(|_| parts.all(|modifier| ["overload-allowed", "if-supported"].contains(&modifier)))
            .ok_or_else(|| "give none, hwthread, core, numa or socket".to_owned())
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
}

impl Mapping {
    pub const BY_CORE: Self = Self { level: Level::Core, pes_each: None, width: None };

    pub fn parse(text: &str) -> Result<Self, String> {
        const EXPECTED: &str =
            "give hwthread, core, numa, socket or node, optionally as ppr:N:socket or core:PE=N";
        let text: String = text.to_ascii_lowercase();
        let mut parts = text.split([':', ',']).peekable();
        let pes_each = parts.next_if_eq(&"ppr").map(|_| count(parts.next().unwrap_or(""))).transpose()?;
        let level: Level = parts.next().and_then(Level::named).ok_or(EXPECTED)?;
        let mut width: Option<usize> = None;
        for modifier in parts.filter(|&modifier| modifier != "oversubscribe") {
            width = Some(count(modifier.strip_prefix("pe=").ok_or(EXPECTED)?)?);
        }
        Ok(Self { level, pes_each, width })
    }
}

//! Decides whether a job is routed, and on which grid.

use std::fmt::{self, Display};

use rustix::process::{Resource, getrlimit};

use super::grid::Grid;
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::bootstrap::{Exchange, Layout};
use crate::fabric::Limits;

/// A job of up to this many PEs is routed only on request, so its PEs need not compare their limits.
const SMALL_JOB: usize = 64;
/// About the memory that one connection takes, which an adapter also locks.
const CONNECTION_BYTES: usize = 16 << 10;
/// Relays cost time, so a PE spends up to this much on connections to avoid them.
const DIRECT_BYTES: usize = 32 << 20;
/// What a PE of a routed job spends on connections. Its relay and its tables of PEs need memory too.
const ROUTED_BYTES: usize = 12 << 20;
/// The descriptors that are left for the program and the rest of the runtime.
const OTHER_DESCRIPTORS: usize = 256;

/// What limits a PE's connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scarcity {
    Setting,
    Memory,
    Adapter,
    LockedMemory,
    Descriptors,
}

impl Scarcity {
    const ALL: [Self; 5] =
        [Self::Setting, Self::Memory, Self::Adapter, Self::LockedMemory, Self::Descriptors];

    /// The limit, and how to lift it.
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Setting => ("TALLY_CONNECTIONS", "raise it"),
            Self::Memory => ("the bound on a PE's memory", "set TALLY_CONNECTIONS"),
            Self::Adapter => ("the adapter's limit on queue pairs", "run fewer PEs on each node"),
            Self::LockedMemory => ("`ulimit -l`", "raise it"),
            Self::Descriptors => ("`ulimit -n`", "raise it"),
        }
    }
}

/// How many other PEs a PE may connect to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Budget {
    pub connections: usize,
    pub scarcity: Scarcity,
}

impl Budget {
    /// The smallest budget of any PE; `None` if there is no need for one. Collective.
    pub fn agree(limits: &Limits, settings: &Settings, exchange: &Exchange) -> Result<Option<Self>> {
        // All PEs have the same fabric and the same setting.
        let Some(of_adapter) = limits.connections else { return Ok(None) };
        if let Some(connections) = settings.connections {
            return Ok(Some(Self { connections, scarcity: Scarcity::Setting }));
        }
        if exchange.n_pes() <= SMALL_JOB {
            return Ok(None);
        }
        let own = Self::afforded(
            of_adapter,
            exchange.layout().neighbours(exchange.pe()).len(),
            getrlimit(Resource::Nofile).maximum,
            getrlimit(Resource::Memlock).current,
        );
        let all = exchange.all_gather(bytemuck::bytes_of(&[own.connections as u32, own.scarcity as u32]))?;
        let decode = |bytes: &Vec<u8>| {
            let [connections, scarcity]: [u32; 2] = bytemuck::try_pod_read_unaligned(bytes).ok()?;
            Some(Self { connections: connections as usize, scarcity: *Scarcity::ALL.get(scarcity as usize)? })
        };
        Ok(all.iter().filter_map(decode).min())
    }

    /// What one of `local_pes` can afford, given [`Limits::connections`] and the limits of its process.
    pub fn afforded(
        of_adapter: usize,
        local_pes: usize,
        descriptors: Option<u64>,
        locked_bytes: Option<u64>,
    ) -> Self {
        let budget =
            |connections: usize, scarcity| Self { connections: connections.max(SMALL_JOB), scarcity };
        let limit = |value: Option<u64>| value.map_or(usize::MAX, |value| value as usize);
        let by_fabric = if of_adapter == usize::MAX {
            // Two PEs that call each other at once have two sockets for a moment.
            budget(limit(descriptors).saturating_sub(OTHER_DESCRIPTORS) / 2, Scarcity::Descriptors)
        } else {
            // An eighth of the adapter stays with the system and other libraries. Further workers take a quarter, but
            // they are allowed only in jobs whose first workers need less than that.
            let by_adapter = budget((of_adapter - of_adapter / 8) / local_pes, Scarcity::Adapter);
            by_adapter.min(budget(limit(locked_bytes) / 2 / CONNECTION_BYTES, Scarcity::LockedMemory))
        };
        by_fabric.min(budget(DIRECT_BYTES / CONNECTION_BYTES, Scarcity::Memory))
    }
}

/// How a job is routed. It is the same on every PE.
pub struct Plan {
    pub grid: Grid,
    /// How many connections a PE may have for bulk transfers, beyond its links.
    pub bulk_connections: usize,
    budget: Budget,
    /// The most PEs that a PE would connect to without relays.
    direct: usize,
}

impl Plan {
    /// `None` if the budget covers every pair of PEs, or if relays would save nothing.
    pub fn choose(nodes: &Layout, budget: Budget) -> Option<Self> {
        let direct = nodes.n_pes() - (0..nodes.n_nodes()).map(|node| nodes.members(node).len()).min()?;
        if direct <= budget.connections {
            return None;
        }
        let connections = match budget.scarcity {
            Scarcity::Setting => budget.connections,
            _ => budget.connections.min(ROUTED_BYTES / CONNECTION_BYTES),
        };
        // With one node in a row, a packet crosses the network only once. Otherwise the squarest grid is the cheapest.
        let by_node = Grid::new(nodes, 1);
        let grid = if by_node.most_links() <= connections - connections / 8 {
            by_node
        } else {
            (0..=nodes.n_nodes().ilog2())
                .map(|power| Grid::new(nodes, 1 << power))
                .min_by_key(Grid::most_links)?
        };
        let bulk_connections = connections.saturating_sub(grid.most_links());
        (grid.most_links() < direct).then_some(Self { grid, bulk_connections, budget, direct })
    }

    /// Why the job cannot connect every pair of PEs.
    pub fn reason(&self) -> String {
        let (limit, _) = self.budget.scarcity.describe();
        format!("a PE would need {} connections, and {limit} allows {}", self.direct, self.budget.connections)
    }

    /// A warning, if even the links exceed the budget. They are made on first use, so the job may still run.
    pub fn shortfall(&self) -> Option<String> {
        let ((limit, remedy), links) = (self.budget.scarcity.describe(), self.grid.most_links());
        (links > self.budget.connections).then(|| {
            format!(
                "even with relays a PE may make {links} connections, but {limit} allows {}; {remedy}",
                self.budget.connections
            )
        })
    }
}

impl Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "in {} rows, a PE has up to {} connections for packets and {} more for bulk transfers",
            self.grid.n_rows(),
            self.grid.most_links(),
            self.bulk_connections
        )
    }
}

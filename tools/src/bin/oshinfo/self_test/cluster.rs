//! The hosts and adapters of the job.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};
use tally::raw::bootstrap::Exchange;
use tally::raw::fabric::Network;
use tally::raw::settings::FabricChoice;

use super::report::Report;
use super::{counted, gather};

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Adapter {
    pub device: String,
    network: String,
    /// In bits a second.
    pub rate: Option<u64>,
}

/// What the first PE of a node says of it.
#[derive(Serialize, Deserialize)]
struct Host {
    name: String,
    system: String,
    details: String,
}

/// What one PE says of itself.
#[derive(Serialize, Deserialize)]
struct Member {
    host: Option<Host>,
    /// By rail.
    adapters: Vec<Adapter>,
    /// Each device that is left out, with the reason, and whether it failed when it was tried.
    omissions: Vec<(String, String, bool)>,
}

pub struct Cluster {
    /// The PEs of each node.
    pub nodes: Vec<Vec<usize>>,
    node_of: Vec<usize>,
    members: Vec<Member>,
    /// Empty if no network is open.
    fabric: String,
}

impl Host {
    fn here(network: Option<&Network>) -> Self {
        let system = rustix::system::uname();
        let [name, release, machine] =
            [system.nodename(), system.release(), system.machine()].map(|it| it.to_string_lossy());
        let limit =
            |resource| getrlimit(resource).maximum.map_or("unlimited".to_owned(), |most| most.to_string());
        let locked = getrlimit(Resource::Memlock)
            .current
            .map_or("unlimited".to_owned(), |bytes| format!("{} KiB", bytes >> 10));
        let mut details = format!("locked memory {locked}; open files {}", limit(Resource::Nofile));
        if let Some(Network { endpoint, .. }) = network {
            details += &format!("\n    {}\n    {:?}", endpoint.describe(), endpoint.limits());
        }
        Self { name: name.into_owned(), system: format!("Linux {release} {machine}"), details }
    }
}

pub fn gigabits(rate: u64) -> String {
    format!("{} Gb/s", rate as f64 / 1e9)
}

impl Cluster {
    /// Collective.
    pub fn gather(exchange: &Exchange, network: Option<&Network>) -> Result<Self> {
        let layout = exchange.layout();
        let is_first = layout.local_rank(exchange.pe()) == 0;
        let adapters = network.iter().flat_map(|network| &network.adapters);
        let omissions =
            network.iter().flat_map(|network| &network.omissions).filter(|it| it.has_failed || is_first);
        let own = Member {
            host: is_first.then(|| Host::here(network)),
            adapters: adapters
                .map(|it| Adapter { device: it.device.clone(), network: it.network.clone(), rate: it.rate })
                .collect(),
            omissions: omissions.map(|it| (it.device.clone(), it.reason.clone(), it.has_failed)).collect(),
        };
        Ok(Self {
            nodes: (0..layout.n_nodes())
                .map(|node| layout.members(node).iter().map(|&pe| pe as usize).collect())
                .collect(),
            node_of: (0..layout.n_pes()).map(|pe| layout.node_of(pe)).collect(),
            members: gather(exchange, Some(own), true)?,
            fabric: network.map(|network| network.fabric.clone()).unwrap_or_default(),
        })
    }

    pub fn node_of(&self, pe: usize) -> usize {
        self.node_of[pe]
    }

    pub fn adapters(&self, pe: usize) -> &[Adapter] {
        &self.members[pe].adapters
    }

    /// Every PE has the same number.
    pub fn rails(&self) -> usize {
        self.adapters(0).len()
    }

    pub fn fabric_choice(&self) -> FabricChoice {
        match self.fabric.strip_prefix("ofi:") {
            Some(provider) => FabricChoice::Ofi(Some(provider.to_owned())),
            None if self.fabric == "verbs" => FabricChoice::Verbs,
            None => FabricChoice::Tcp,
        }
    }

    fn host(&self, node: usize) -> &Host {
        self.members[self.nodes[node][0]].host.as_ref().expect("a node's first PE describes it")
    }

    pub fn node_name(&self, node: usize) -> String {
        format!("node {node} ({})", self.host(node).name)
    }

    /// Names one rail of a PE, or with `None` all of them.
    pub fn place(&self, pe: usize, rail: Option<usize>) -> String {
        let node = self.node_name(self.node_of(pe));
        match rail {
            Some(rail) => format!("{} of {node}", self.adapters(pe)[rail].device),
            None => format!("the striped adapters of {node}"),
        }
    }

    fn adapters_of_node(&self, node: usize) -> BTreeSet<&Adapter> {
        self.nodes[node].iter().flat_map(|&pe| self.adapters(pe)).collect()
    }

    /// Tells the job's shape, with one line for all nodes that are alike, and the adapters that are left out.
    pub fn describe(&self, report: &mut Report) -> Result<()> {
        let (pes, nodes) = (counted(self.members.len(), "PE"), counted(self.nodes.len(), "node"));
        report.tell(&format!("Tally {}: {pes} on {nodes}", env!("CARGO_PKG_VERSION")))?;
        let mut kinds = BTreeMap::<String, Vec<&str>>::new();
        for (node, members) in self.nodes.iter().enumerate() {
            let mut kind = format!("{}, {}", self.host(node).system, counted(members.len(), "PE"));
            if self.rails() > 0 {
                let adapters = counted(self.adapters_of_node(node).len(), "adapter");
                kind += &format!(", {} on {adapters}, {} for each PE", self.fabric, self.rails());
            }
            kinds.entry(kind).or_default().push(&self.host(node).name);
        }
        let line = |(kind, hosts): (&String, &Vec<&str>)| {
            let more = if hosts.len() > 2 { ", ..." } else { "" };
            format!(
                "{} ({}{more}): {kind}",
                counted(hosts.len(), "node"),
                hosts[..hosts.len().min(2)].join(", ")
            )
        };
        report.list("  ", kinds.iter().map(line).collect())?;
        report.detail("Hosts", (0..self.nodes.len()).map(|node| self.describe_fully(node)));
        report.list("Left out: ", self.omissions(false))?;
        report.faults(self.omissions(true))
    }

    fn describe_fully(&self, node: usize) -> String {
        let Host { system, details, .. } = self.host(node);
        let mut text = format!("{}: {system}; {details}", self.node_name(node));
        for Adapter { device, network, rate } in self.adapters_of_node(node) {
            let network = if network.is_empty() { "unknown" } else { network };
            text += &format!(
                "\n    {device}: network {network}, rate {}",
                rate.map_or("unknown".to_owned(), gigabits)
            );
        }
        text
    }

    fn omissions(&self, has_failed: bool) -> Vec<String> {
        let mut found = BTreeMap::new();
        for (pe, member) in self.members.iter().enumerate() {
            for (device, reason, _) in member.omissions.iter().filter(|omission| omission.2 == has_failed) {
                found.entry((self.node_of(pe), device)).or_insert(reason);
            }
        }
        found
            .iter()
            .map(|((node, device), reason)| format!("{device} of {}: {reason}", self.node_name(*node)))
            .collect()
    }
}

//! Which host each PE goes to.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use crate::count::MOST_PES;
use crate::hostfile::{self, Host};
use crate::options::Options;

/// The named hosts, and the one that each PE goes to.
pub struct Assignment {
    hosts: Vec<Host>,
    by_pe: Vec<usize>,
}

impl Assignment {
    /// `None` if the command line names no host.
    pub fn from_options(options: &Options) -> Result<Option<Self>> {
        let entries: Vec<Host> = match &options.hostfile {
            Some(path) => hostfile::read(path)?,
            None if options.hosts.is_empty() => return Ok(None),
            None => options.hosts.clone(),
        };
        let mut hosts: Vec<Host> = Vec::new();
        let mut indices: HashMap<String, usize> = HashMap::new();
        for entry in entries {
            let index: usize = *indices.entry(entry.name.to_ascii_lowercase()).or_insert(hosts.len());
            match hosts.get_mut(index) {
                Some(host) => {
                    host.slots += entry.slots;
                    host.max_slots = host.max_slots.zip(entry.max_slots).map(|(a, b)| a + b);
                }
                None => hosts.push(entry),
            }
        }
        if let Some(each) = options.pes_per_node() {
            options.pes_on(hosts.len())?;
            for host in &mut hosts {
                host.slots = each;
                host.max_slots = Some(host.max_slots.unwrap_or(each).min(each));
            }
        }
        let n_pes: usize = options.pes.unwrap_or_else(|| hosts.iter().map(|host| host.slots).sum());
        ensure!(n_pes <= MOST_PES, "the hosts have {n_pes} slots, which is too many to fill; give -n");
        let by_pe: Vec<usize> = deal(&hosts, n_pes, options.deals_to_nodes_in_turn())?;
        Ok(Some(Self { hosts, by_pe }))
    }

    pub fn n_pes(&self) -> usize {
        self.by_pe.len()
    }

    pub fn is_this_machine(&self) -> bool {
        let own: String = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let names: [&str; 4] = ["localhost", "127.0.0.1", &own, own.split('.').next().unwrap_or(&own)];
        self.names_by_pe().all(|host| names.iter().any(|name| name.eq_ignore_ascii_case(host)))
    }

    pub fn names_by_pe(&self) -> impl Iterator<Item = &str> {
        self.by_pe.iter().map(|&host| self.hosts[host].name.as_str())
    }

    /// A host and a count for each run of consecutive PEs.
    pub fn runs(&self) -> Vec<(&str, usize)> {
        self.counted(&self.by_pe)
    }

    /// Each host that has PEs, and how many.
    pub fn totals(&self) -> Vec<(&str, usize)> {
        let mut sorted: Vec<usize> = self.by_pe.clone();
        sorted.sort_unstable();
        self.counted(&sorted)
    }

    fn counted(&self, hosts: &[usize]) -> Vec<(&str, usize)> {
        hosts.chunk_by(|a, b| a == b).map(|run| (self.hosts[run[0]].name.as_str(), run.len())).collect()
    }
}

/// Fills the slots, then spreads the remaining PEs evenly.
fn deal(hosts: &[Host], n_pes: usize, in_turn: bool) -> Result<Vec<usize>> {
    let most = |host: &Host| host.max_slots.unwrap_or(usize::MAX);
    let mut counts: Vec<usize> = vec![0; hosts.len()];
    let mut by_pe: Vec<usize> = Vec::with_capacity(n_pes);
    for overfill in [false, true] {
        loop {
            let before: usize = by_pe.len();
            for (index, host) in hosts.iter().enumerate() {
                let limit: usize = if overfill { most(host) } else { host.slots.min(most(host)) };
                let helping: usize = if in_turn || overfill { 1 } else { limit };
                let taken: usize = helping.min(limit - counts[index]).min(n_pes - by_pe.len());
                counts[index] += taken;
                by_pe.extend(std::iter::repeat_n(index, taken));
            }
            if by_pe.len() == before {
                break;
            }
        }
    }
    if by_pe.len() < n_pes {
        bail!("max_slots lets the hosts take {} of the {n_pes} PEs; raise it or add hosts", by_pe.len());
    }
    if !in_turn {
        by_pe.sort_unstable();
    }
    Ok(by_pe)
}

//! Which host each PE goes to.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use crate::count::MOST_PES;
use crate::hostfile::{self, Host};
use crate::message::say;
use crate::options::Options;
use crate::policy::interleave;
use crate::section::Section;

/// The named hosts, and the one that each PE goes to.
pub struct Assignment {
    hosts: Vec<Host>,
    by_pe: Vec<usize>,
    /// Whether sections have hosts of their own, so that each PE must run exactly where it was put.
    pub is_by_section: bool,
}

impl Assignment {
    /// Assigns the PEs of a command line that names hosts.
    pub fn from_options(options: &Options) -> Result<Self> {
        let mut first_file = None;
        let mut own_lists = Vec::new();
        for (index, section) in options.sections.iter().enumerate() {
            let is_repeat = index > 0 && section.hostfile == options.sections[0].hostfile;
            let path = section.hostfile.as_deref().filter(|_| !is_repeat);
            let mut file = path.map(hostfile::read).transpose()?.map(merged);
            if index == 0 {
                first_file = file.take();
            }
            own_lists.push(own_hosts(section, file, first_file.as_deref())?);
        }
        let mut all = first_file.clone().unwrap_or_default();
        let listed = HashSet::<_>::from_iter(all.iter().map(Host::key));
        all.extend(own_lists.iter().flatten().filter(|host| !listed.contains(&host.key())).cloned());
        let mut assignment = Self { hosts: merged(all), by_pe: Vec::new(), is_by_section: false };
        if options.display_allocation {
            assignment.hosts.iter().for_each(|host| say(format_args!("{} slots={}", host.name, host.slots)));
        }
        // If only the first section names hosts, they serve the whole job, unless its `-H` picks them from a file.
        let is_one_group = options.sections.len() == 1
            || (own_lists[1..].iter().all(Vec::is_empty)
                && (first_file.is_none() || own_lists[0].is_empty()));
        if is_one_group {
            assignment.add(options, own_lists.swap_remove(0), options.pes(), true)?;
        } else {
            assignment.is_by_section = true;
            for (section, own) in options.sections.iter().zip(own_lists) {
                assignment.add(options, own, section.pes, false)?;
            }
        }
        Ok(assignment)
    }

    /// Places the next PEs on `own` hosts or, if there are none, in the slots that are still free.
    fn add(
        &mut self,
        options: &Options,
        own: Vec<Host>,
        pes: Option<usize>,
        is_whole_job: bool,
    ) -> Result<()> {
        let takes_free_slots = own.is_empty();
        let mut hosts = if takes_free_slots { self.hosts.clone() } else { own };
        let positions = HashMap::<_, _>::from_iter(self.hosts.iter().map(Host::key).zip(0..));
        let indices = Vec::from_iter(hosts.iter().map(|host| positions[&host.key()]));
        let mut used = vec![0; self.hosts.len()];
        self.by_pe.iter().for_each(|&index| used[index] += 1);
        if is_whole_job {
            options.pes_on(hosts.len())?;
        }
        for (host, &index) in hosts.iter_mut().zip(&indices) {
            if let Some(each) = options.pes_per_node() {
                host.slots = each;
                host.max_slots = Some(host.max_slots.unwrap_or(each).min(each));
            }
            host.max_slots = host.max_slots.map(|most| most.saturating_sub(used[index]));
            if takes_free_slots {
                host.slots = host.slots.saturating_sub(used[index]);
            }
        }
        let slots = hosts.iter().map(|host| host.slots).sum();
        let n_pes = pes.unwrap_or(slots);
        ensure!(n_pes <= MOST_PES, "the hosts have {n_pes} slots, which is too many to fill; give -n");
        ensure!(
            !options.nooversubscribe || n_pes <= slots,
            "--nooversubscribe allows {slots} of the {n_pes} PEs on these hosts; add slots, or leave it out"
        );
        let spreads = options.maps_by_node() || options.map_by.is_some_and(|mapping| mapping.spans);
        let mut by_pe = distribute(&hosts, n_pes, spreads)?;
        if !options.ranks_by_node() {
            by_pe.sort_unstable();
        } else if !spreads {
            by_pe = interleave(by_pe, |&host| host);
        }
        self.by_pe.extend(by_pe.into_iter().map(|host| indices[host]));
        Ok(())
    }

    pub fn n_pes(&self) -> usize {
        self.by_pe.len()
    }

    pub fn is_this_machine(&self) -> bool {
        let own = own_name();
        let names = ["localhost", "127.0.0.1", &own, own.split('.').next().unwrap_or(&own)];
        self.names_by_pe().all(|host| names.iter().any(|name| name.eq_ignore_ascii_case(host)))
    }

    pub fn names_by_pe(&self) -> impl Iterator<Item = &str> {
        self.by_pe.iter().map(|&host| self.hosts[host].name.as_str())
    }

    /// A host and a count for each run of consecutive PEs.
    pub fn runs(&self) -> Vec<(&str, usize)> {
        let runs = self.by_pe.chunk_by(|a, b| a == b);
        runs.map(|run| (self.hosts[run[0]].name.as_str(), run.len())).collect()
    }

    /// Each host that has PEs, in the order of their first PEs, and how many.
    pub fn totals(&self) -> Vec<(&str, usize)> {
        let mut counts = vec![0; self.hosts.len()];
        self.by_pe.iter().for_each(|&host| counts[host] += 1);
        let all = self
            .by_pe
            .iter()
            .map(|&host| (self.hosts[host].name.as_str(), std::mem::take(&mut counts[host])));
        all.filter(|&(_, count)| count > 0).collect()
    }
}

pub fn own_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// The hosts that a section has for itself. It has none if it names none, or only the file of the first section.
fn own_hosts(
    section: &Section,
    own_file: Option<Vec<Host>>,
    first_file: Option<&[Host]>,
) -> Result<Vec<Host>> {
    if section.hosts.is_empty() {
        return Ok(own_file.unwrap_or_default());
    }
    let Some(file) = own_file.as_deref().or(first_file) else { return Ok(merged(section.hosts.clone())) };
    let choose = |wanted: Host| {
        let listed = file.iter().find(|host| host.is_called(&wanted.name)).with_context(|| {
            format!(
                "--host names {:?}, which is not in the host file; add it there, or leave one out",
                wanted.name
            )
        })?;
        Ok(Host { slots: if wanted.has_count { wanted.slots } else { listed.slots }, ..listed.clone() })
    };
    merged(section.hosts.clone()).into_iter().map(choose).collect()
}

/// Merges the entries that name the same host.
fn merged(entries: Vec<Host>) -> Vec<Host> {
    let mut hosts = Vec::<Host>::new();
    let mut indices = HashMap::new();
    for entry in entries {
        let index = *indices.entry(entry.key()).or_insert(hosts.len());
        match hosts.get_mut(index) {
            Some(host) => {
                host.slots += entry.slots;
                host.has_count = true;
                host.max_slots = host.max_slots.zip(entry.max_slots).map(|(a, b)| a + b);
            }
            None => hosts.push(entry),
        }
    }
    hosts
}

/// Returns the host of each PE. It fills the slots first, and then spreads the remaining PEs evenly.
fn distribute(hosts: &[Host], n_pes: usize, in_turn: bool) -> Result<Vec<usize>> {
    let most = |host: &Host| host.max_slots.unwrap_or(usize::MAX);
    let mut counts = vec![0; hosts.len()];
    let mut by_pe = Vec::with_capacity(n_pes);
    for overfill in [false, true] {
        loop {
            let before = by_pe.len();
            for (index, host) in hosts.iter().enumerate() {
                let limit = if overfill { most(host) } else { host.slots.min(most(host)) };
                let batch = if in_turn || overfill { 1 } else { limit };
                let taken = batch.min(limit - counts[index]).min(n_pes - by_pe.len());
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
    Ok(by_pe)
}

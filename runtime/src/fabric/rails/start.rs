//! Opens one fabric on the adapters that work.
//!
//! The PEs plan, open, connect and probe in step. If a device fails at any of those on any PE, it is left out and all
//! start again, so the job that results has met no failure.

use std::collections::HashSet;

use super::endpoint::{Bundle, join};
use super::plan::{MOST_DEVICES, Offer, Plan, Terms};
use super::probe::{Target, probe};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::base::settings::Settings;
use crate::bootstrap::{Exchange, Layout};
use crate::fabric::devices::{Adapter, Device, Omission};
use crate::fabric::outcomes::{share, start_error};
use crate::fabric::survey::Survey;
use crate::fabric::{Endpoint, Rank, Unconnected, budget};

/// After this many probes with a silent rail, the job goes on with one adapter for each PE and no probe.
const MOST_PROBES: usize = 4;

/// A PE's open fabric.
pub struct Network {
    pub endpoint: Box<dyn Endpoint>,
    /// As `TALLY_FABRIC` spells it.
    pub fabric: String,
    /// By rail.
    pub adapters: Vec<Adapter>,
    pub omissions: Vec<Omission>,
}

/// The PEs that a fabric is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Job,
    Node,
}

/// What the probes have shown so far. Only `silent` differs between PEs.
#[derive(Default)]
struct Findings {
    probes: usize,
    /// This PE's devices that carried no probe.
    silent: Vec<Omission>,
    /// Adapters that claim one network do not all reach each other. Each is then paired only with those in the same
    /// position on other nodes, as when every position has a switch of its own.
    has_planes: bool,
    /// Some PE has no device left, so the fault is probably not in a device.
    are_void: bool,
}

struct Starter<'a> {
    settings: &'a Settings,
    exchange: &'a Exchange,
    survey: &'a mut Survey,
    fabric: &'a str,
    reach: Reach,
    findings: Findings,
}

/// The device of each rail, and the endpoint that holds them all.
type Connected = (Vec<String>, Box<dyn Endpoint>);

/// How an attempt ends, alike on all PEs.
enum Step {
    Done(Network),
    Again,
    Failed(Error),
}

/// Collective. The outer error is the launcher's, and is fatal; the inner one allows a fallback to another fabric.
pub(crate) fn start(
    settings: &Settings,
    exchange: &Exchange,
    survey: &mut Survey,
    fabric: &str,
    reach: Reach,
) -> Result<Result<Network>> {
    let mut starter = Starter { settings, exchange, survey, fabric, reach, findings: Findings::default() };
    loop {
        match starter.attempt()? {
            Step::Done(network) => return Ok(Ok(network)),
            Step::Again => {}
            Step::Failed(cause) => return Ok(Err(cause)),
        }
    }
}

impl Starter<'_> {
    fn n_served(&self) -> usize {
        match self.reach {
            Reach::Job => self.exchange.n_pes(),
            Reach::Node => self.exchange.layout().neighbours(self.exchange.pe()).len(),
        }
    }

    fn has_sockets(&self) -> bool {
        self.survey.rank(self.fabric) == Rank::Sockets
    }

    /// The devices that have not failed, except those in `silent`.
    fn devices(&self, silent: &[Omission]) -> Vec<Device> {
        let mut devices = self.survey.devices(self.fabric, self.findings.has_planes);
        devices.retain(|device| silent.iter().all(|omission| omission.device != device.name));
        devices.truncate(MOST_DEVICES);
        devices
    }

    fn attempt(&mut self) -> Result<Step> {
        let Findings { probes, are_void, ref silent, .. } = self.findings;
        let devices = self.devices(if are_void { &[] } else { silent });
        let may_probe = !are_void && probes < MOST_PROBES && self.survey.may_stripe(self.fabric);
        let terms = Terms {
            most_rails: if may_probe { self.survey.most_rails(self.fabric) } else { 1 },
            spare_endpoints: budget::spare_endpoints(self.exchange.n_pes(), self.has_sockets()),
            has_choice: may_probe && devices.len() > 1,
            has_sockets: self.has_sockets(),
        };
        let offer = match devices.is_empty() {
            true => Err(start_error(self.survey.first_failure(self.fabric))),
            false => Ok(Offer::new(&devices, terms).encode()),
        };
        let offers: Vec<Offer> = match share(self.exchange, offer)? {
            Ok(offers) => offers.into_iter().map(Offer::decode).collect(),
            Err(_) if probes > 0 && !are_void => {
                (self.findings.are_void, self.findings.has_planes) = (true, false);
                return Ok(Step::Again);
            }
            Err(cause) => return Ok(Step::Failed(cause)),
        };
        let plan = Plan::new(&offers, self.exchange.layout(), self.exchange.pe(), &devices);
        drop(offers);
        let Some((names, mut endpoint)) = self.connect(&plan, &devices)? else { return Ok(Step::Again) };
        if plan.has_choice && !self.passes_probe(&mut *endpoint, &names)? {
            return Ok(Step::Again);
        }
        let mut omissions = self.survey.omissions(self.fabric);
        omissions.append(&mut self.findings.silent);
        let adapters = names.iter().map(|name| self.survey.adapter(self.fabric, name)).collect();
        Ok(Step::Done(Network { endpoint, fabric: self.fabric.to_owned(), adapters, omissions }))
    }

    /// This PE's rails, or `None` if too few of its devices open.
    fn open(&mut self, plan: &Plan, devices: &[Device]) -> Option<Vec<(String, Box<dyn Unconnected>)>> {
        let (n_served, mut opened) = (self.n_served(), Vec::new());
        for share in &plan.shares {
            let wanted = opened.len() + share.rails;
            let names = share.devices.iter().map(|&index| &devices[index].name);
            let open = |name: &String| Some((name.clone(), self.survey.open(self.fabric, name, n_served)?));
            opened.extend(names.filter_map(open).take(share.rails));
            if opened.len() < wanted {
                return None;
            }
        }
        if self.has_sockets() {
            // Each back end has made room only for its own connections.
            descriptors::make_room(2 * n_served * (opened.len() - 1));
        }
        Some(opened)
    }

    /// Returns `None` if some PE has had to refuse a device.
    fn connect(&mut self, plan: &Plan, devices: &[Device]) -> Result<Option<Connected>> {
        let (exchange, layout, pe) = (self.exchange, self.exchange.layout(), self.exchange.pe());
        let failed = || Error::new(ErrorKind::Fabric, "");
        let opened = self.open(plan, devices);
        let own =
            opened.as_ref().map(|rails| rails.iter().flat_map(|(_, rail)| framed(rail.address())).collect());
        let (Ok(published), Some(opened)) = (share(exchange, own.ok_or_else(failed))?, opened) else {
            return Ok(None);
        };
        let (mut names, mut endpoints, n_rails) = (Vec::new(), Vec::new(), opened.len());
        for (rail, (name, unconnected)) in opened.into_iter().enumerate() {
            let serves = |other| self.reach == Reach::Job || layout.node_of(other) == layout.node_of(pe);
            let address = |(other, all): (usize, &Vec<u8>)| {
                frames(all).nth(rail).filter(|_| serves(other)).unwrap_or_default().to_vec()
            };
            let addresses: Vec<Vec<u8>> = published.iter().enumerate().map(address).collect();
            match unconnected.connect(pe, &addresses, exchange.token()) {
                Ok(endpoint) => endpoints.push(endpoint),
                Err(cause) => self.survey.refuse(self.fabric, &name, &cause),
            }
            names.push(name);
        }
        let (devices, spare_endpoints) = (names.clone().into(), plan.spare_endpoints);
        let bundle = Bundle { pe, token: exchange.token(), devices, spare_endpoints };
        let joined = (endpoints.len() == n_rails).then(|| join(endpoints, bundle)).and_then(|joined| {
            joined.inspect_err(|cause| self.survey.refuse(self.fabric, &names[n_rails - 1], cause)).ok()
        });
        // This exchange is also a barrier, so no packet leaves before its target knows the sender.
        let all_connected = share(exchange, joined.as_ref().map(|_| Vec::new()).ok_or_else(failed))?;
        Ok(all_connected.ok().and(joined).map(|endpoint| (names, endpoint)))
    }

    /// Whether every rail of every PE reaches the next node. If not, the findings grow.
    fn passes_probe(&mut self, endpoint: &mut dyn Endpoint, names: &[String]) -> Result<bool> {
        let (exchange, layout, pe) = (self.exchange, self.exchange.layout(), self.exchange.pe());
        let targets: Vec<Target> =
            (0..names.len()).map(|rail| Target { pe: partner(layout, pe), rail }).collect();
        let unanswered = probe(self.settings, exchange, endpoint, &targets)?;
        if unanswered.iter().all(Vec::is_empty) {
            return Ok(true);
        }
        self.findings.probes += 1;
        let verdict = Verdict::new(layout, &unanswered);
        if verdict.is_partitioned && !self.findings.has_planes && !self.has_sockets() {
            self.findings.has_planes = true;
            return Ok(false);
        }
        let blamed = verdict.blamed.iter().filter(|(at, _)| at.pe == pe);
        let own: Vec<String> = blamed.map(|(at, other)| format!("{} {other}", names[at.rail])).collect();
        // The node's other PEs must not take the device in the next attempt.
        let all = exchange.all_gather(own.join("\n").as_bytes())?;
        for &neighbour in layout.neighbours(pe) {
            let text = String::from_utf8_lossy(&all[neighbour as usize]);
            for (device, other) in text.lines().filter_map(|line| line.rsplit_once(' ')) {
                if self.findings.silent.iter().all(|known| known.device != device) {
                    let reason = format!("it carried no probe between PE {neighbour} and PE {other}");
                    self.findings.silent.push(Omission {
                        device: device.to_owned(),
                        reason,
                        has_failed: true,
                    });
                }
            }
        }
        Ok(false)
    }
}

fn framed(address: Vec<u8>) -> impl Iterator<Item = u8> {
    (address.len() as u16).to_le_bytes().into_iter().chain(address)
}

fn frames(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let address;
        (address, bytes) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        Some(address)
    })
}

/// The PE that `pe` probes: the one in its place on the next node. From the last node it is one place further, so the
/// probes form one ring, which joins PEs that have different adapters.
fn partner(layout: &Layout, pe: usize) -> usize {
    let node = (layout.node_of(pe) + 1) % layout.n_nodes();
    let members = layout.members(node);
    members[(layout.local_rank(pe) + usize::from(node == 0)) % members.len()] as usize
}

/// Which rails are to blame for unanswered probes.
struct Verdict {
    /// Each with the PE at the probe's other end.
    blamed: Vec<(Target, usize)>,
    /// A probe was lost between two rails that each carried another.
    is_partitioned: bool,
}

impl Verdict {
    /// An end of a lost probe is blamed unless it carried another probe. If both did, both are blamed.
    fn new(layout: &Layout, unanswered: &[Vec<u32>]) -> Self {
        let mut verdict = Self { blamed: Vec::new(), is_partitioned: false };
        let mut rails: Vec<u32> = unanswered.iter().flatten().copied().collect();
        rails.sort_unstable();
        rails.dedup();
        for rail in rails {
            let probes = (0..layout.n_pes()).map(|pe| [pe, partner(layout, pe)]);
            let (lost, carried): (Vec<_>, Vec<_>) =
                probes.partition(|&[pe, _]| unanswered[pe].contains(&rail));
            let working: HashSet<usize> = carried.into_iter().flatten().collect();
            for [from, to] in lost {
                let both_work = working.contains(&from) && working.contains(&to);
                verdict.is_partitioned |= both_work;
                let ends =
                    [(from, to), (to, from)].into_iter().filter(|(pe, _)| both_work || !working.contains(pe));
                verdict.blamed.extend(ends.map(|(pe, other)| (Target { pe, rail: rail as usize }, other)));
            }
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The PEs that are blamed, and whether there is a partition, if rail 1 joins only the pairs that `joins` accepts.
    fn verdict(nodes: &[u32], joins: impl Fn(usize, usize) -> bool) -> (Vec<usize>, bool) {
        let layout = Layout::from_nodes(nodes);
        let lost = |pe| if joins(pe, partner(&layout, pe)) { vec![] } else { vec![1] };
        let Verdict { blamed, is_partitioned } =
            Verdict::new(&layout, &(0..nodes.len()).map(lost).collect::<Vec<_>>());
        assert!(blamed.iter().all(|(at, _)| at.rail == 1));
        let blamed: std::collections::BTreeSet<usize> = blamed.iter().map(|(at, _)| at.pe).collect();
        (blamed.into_iter().collect(), is_partitioned)
    }

    #[test]
    fn a_dead_adapter_is_blamed_alone_wherever_the_probes_can_tell() {
        for nodes in [&[0, 1, 2][..], &[0, 0, 1, 1], &[0, 1, 2, 0, 1, 2]] {
            for dead in 0..nodes.len() {
                assert_eq!(verdict(nodes, |from, to| from != dead && to != dead), (vec![dead], false));
            }
        }
        assert_eq!(verdict(&[0, 1], |_, _| false), (vec![0, 1], false));
    }

    #[test]
    fn adapters_that_reach_only_their_own_position_are_a_partition() {
        assert!(verdict(&[0, 0, 1, 1], |from, to| from % 2 == to % 2).1);
    }
}

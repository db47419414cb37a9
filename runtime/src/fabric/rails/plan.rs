//! Decides which devices each PE opens. Every PE reaches the same decision from the offers of all.
//!
//! A job uses the fastest of the networks that all PEs have, and every PE takes the same number of devices on each. So
//! rail `r` is on one network everywhere. Devices on the remaining networks count as one further network, which routers
//! may join. That is used only if it is faster than all the others.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::{Pod, Zeroable};

use crate::bootstrap::Layout;
use crate::fabric::devices::Device;
use crate::fabric::{MOST_RAILS, budget};

/// How many devices of a node are considered, so that a word has a bit for each.
pub(super) const MOST_DEVICES: usize = u64::BITS as usize;

fn digest(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}

/// Each field has a bit for each device.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Nearness {
    /// No other device on its network, and of its speed, is closer to the PE's accelerator in the PCI tree.
    closest: u64,
    near: u64,
}

impl Nearness {
    /// The rank of a device that is neither.
    const FAR: u8 = 2;

    fn of(devices: &[Device]) -> Self {
        let is_closest = |device: &Device| {
            let mut equals =
                devices.iter().filter(|it| (&it.network, it.speed) == (&device.network, device.speed));
            device.shared_bridges > 0 && equals.all(|it| it.shared_bridges <= device.shared_bridges)
        };
        let bits = |holds: &dyn Fn(&Device) -> bool| {
            devices.iter().enumerate().map(|(index, device)| u64::from(holds(device)) << index).sum()
        };
        Self { closest: bits(&is_closest), near: bits(&|device| device.is_near) }
    }

    /// Lower is nearer.
    fn rank(self, device: usize) -> u8 {
        match (self.closest >> device & 1, self.near >> device & 1) {
            (1, _) => 0,
            (_, 1) => 1,
            _ => Self::FAR,
        }
    }
}

/// What a PE says of itself. All PEs hold all offers at once, so they are kept short.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Summary {
    nearness: Nearness,
    /// A digest of the devices. The PEs of a node that have the same one divide those devices among them.
    devices: u32,
    most_rails: u8,
    spare_endpoints: u8,
    /// Whether the PE could take another device, or do without one.
    has_choice: u8,
    /// Whether the devices are IP interfaces. The kernel routes a subnet's traffic through just one of those.
    has_sockets: u8,
}

/// A PE's fastest devices on one network.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Group {
    network: u32,
    speed: u32,
    devices: u32,
}

pub(super) struct Offer {
    summary: Summary,
    groups: Vec<Group>,
}

/// What holds for one PE, whichever devices it has.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub most_rails: usize,
    pub spare_endpoints: u8,
    pub has_choice: bool,
    pub has_sockets: bool,
}

impl Offer {
    /// There are at most [`MOST_DEVICES`] devices.
    pub(super) fn new(devices: &[Device], terms: Terms) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for device in devices {
            let alone = Group { network: digest(&device.network), speed: device.speed, devices: 1 };
            match groups.iter_mut().find(|group| group.network == alone.network) {
                Some(group) => *group = group.fastest(alone),
                None => groups.push(alone),
            }
        }
        let summary = Summary {
            nearness: Nearness::of(devices),
            devices: digest(devices.iter().map(|it| (&it.name, &it.network, it.speed)).collect::<Vec<_>>()),
            most_rails: terms.most_rails.min(1 + usize::from(terms.spare_endpoints)).min(MOST_RAILS) as u8,
            spare_endpoints: terms.spare_endpoints,
            has_choice: terms.has_choice.into(),
            has_sockets: terms.has_sockets.into(),
        };
        Self { summary, groups }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        [bytemuck::bytes_of(&self.summary), bytemuck::cast_slice(&self.groups)].concat()
    }

    /// The PEs have already checked that they run the same build.
    pub(super) fn decode(bytes: Vec<u8>) -> Self {
        let (summary, groups) = bytes.split_at(size_of::<Summary>());
        let groups = groups.chunks_exact(size_of::<Group>()).map(bytemuck::pod_read_unaligned).collect();
        Self { summary: bytemuck::pod_read_unaligned(summary), groups }
    }

    fn fastest_on(&self, network: Selection, common: &[u32]) -> Option<Group> {
        let groups = self.groups.iter().filter(|group| network.includes(group.network, common));
        groups.copied().reduce(Group::fastest)
    }
}

impl Group {
    fn fastest(self, other: Self) -> Self {
        match self.speed.cmp(&other.speed) {
            std::cmp::Ordering::Less => other,
            std::cmp::Ordering::Equal => Self { devices: self.devices + other.devices, ..self },
            std::cmp::Ordering::Greater => self,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Selection {
    Common(u32),
    /// Every network that some PE lacks.
    Routed,
}

impl Selection {
    fn includes(self, network: u32, common: &[u32]) -> bool {
        match self {
            Self::Common(selected) => network == selected,
            Self::Routed => !common.contains(&network),
        }
    }
}

/// This PE's rails on one network.
#[derive(Debug)]
pub(super) struct Share {
    pub rails: usize,
    /// Indexes of devices. The first `rails` are the PE's own, and the rest stand in for those that do not open.
    pub devices: Vec<usize>,
}

pub(super) struct Plan {
    pub shares: Vec<Share>,
    pub spare_endpoints: usize,
    /// Whether a device that reaches nobody could be left out.
    pub has_choice: bool,
}

impl Plan {
    /// `devices` are those behind the offer of `pe`.
    pub(super) fn new(offers: &[Offer], layout: &Layout, pe: usize, devices: &[Device]) -> Self {
        let least = |field: fn(&Summary) -> u8| offers.iter().map(|it| field(&it.summary)).min().unwrap_or(0);
        let has = |offer: &Offer, network| offer.groups.iter().any(|group| group.network == network);
        let networks = offers[0].groups.iter().map(|group| group.network);
        let common: Vec<u32> = networks.filter(|&it| offers.iter().all(|offer| has(offer, it))).collect();
        let chosen = fastest_networks(offers, layout, &common);
        let counts = within_limit(chosen.iter().map(|&(_, rails)| rails), least(|it| it.most_rails).into());
        let own = offers[pe].summary;
        let sharers = layout.neighbours(pe).iter().map(|&other| other as usize);
        let sharers: Vec<usize> =
            sharers.filter(|&other| offers[other].summary.devices == own.devices).collect();
        let near: Vec<_> = sharers.iter().map(|&other| offers[other].summary.nearness).collect();
        let share = |(&(network, _), rails): (&(Selection, usize), usize)| {
            let speed = offers[pe].fastest_on(network, &common).map(|group| group.speed);
            let is_equal =
                |it: &Device| Some(it.speed) == speed && network.includes(digest(&it.network), &common);
            let mut equals: Vec<usize> =
                (0..devices.len()).filter(|&index| is_equal(&devices[index])).collect();
            if own.has_sockets == 0 {
                let taken = &divide(&equals, &near, rails)[sharers.partition_point(|&other| other < pe)];
                let place = |index: usize| taken.iter().position(|&own| own == index).unwrap_or(rails);
                equals.sort_by_key(|&index| (place(index), own.nearness.rank(index)));
            }
            Share { rails, devices: equals }
        };
        Self {
            shares: chosen.iter().zip(counts).filter(|&(_, rails)| rails > 0).map(share).collect(),
            spare_endpoints: least(|it| it.spare_endpoints).into(),
            has_choice: offers.iter().any(|offer| offer.summary.has_choice == 1),
        }
    }
}

/// The devices that one PE on each of several such nodes would take.
pub(crate) fn alone(devices: &[Device], most_rails: usize, has_sockets: bool) -> Vec<String> {
    let devices = &devices[..devices.len().min(MOST_DEVICES)];
    let spare_endpoints = budget::spare_endpoints(2, has_sockets);
    let offer = Offer::new(devices, Terms { most_rails, spare_endpoints, has_choice: false, has_sockets });
    let shares = Plan::new(&[offer], &Layout::from_nodes(&[0]), 0, devices).shares;
    let taken = shares.into_iter().flat_map(|share| share.devices.into_iter().take(share.rails));
    taken.map(|index| devices[index].name.clone()).collect()
}

/// The networks to use, each with the number of rails at which the PEs of the fullest node use all its devices.
fn fastest_networks(offers: &[Offer], layout: &Layout, common: &[u32]) -> Vec<(Selection, usize)> {
    let mut sharers = HashMap::new();
    for (pe, offer) in offers.iter().enumerate() {
        *sharers.entry((layout.node_of(pe), offer.summary.devices)).or_insert(0) += 1;
    }
    let assess = |network: Selection| {
        let (mut speed, mut rails) = (u32::MAX, u32::MAX);
        for (pe, offer) in offers.iter().enumerate() {
            let group = offer.fastest_on(network, common)?;
            let fair = group.devices.div_ceil(sharers[&(layout.node_of(pe), offer.summary.devices)]);
            speed = speed.min(group.speed);
            rails = rails.min(if offer.summary.has_sockets == 1 { 1 } else { fair });
        }
        Some((speed, network, rails as usize))
    };
    let mut found: Vec<_> = common.iter().filter_map(|&network| assess(Selection::Common(network))).collect();
    let best = found.iter().map(|&(speed, ..)| speed).max();
    found.retain(|&(speed, ..)| Some(speed) == best);
    if let Some(routed) = assess(Selection::Routed).filter(|&(speed, ..)| Some(speed) > best) {
        found = vec![routed];
    }
    found.into_iter().map(|(_, network, rails)| (network, rails)).collect()
}

/// Lowers the largest of `counts`, the last first, until their sum is at most `limit`.
fn within_limit(counts: impl Iterator<Item = usize>, limit: usize) -> Vec<usize> {
    let mut counts: Vec<usize> = counts.collect();
    for _ in limit..counts.iter().sum() {
        *counts.iter_mut().max_by_key(|count| **count).expect("a sum has terms") -= 1;
    }
    counts
}

/// Gives `each` of the `devices` to every PE, whose entry in `near` ranks them.
///
/// First the PEs take the closest devices and then the near ones, but none beyond its even load. Then they take the least
/// loaded, near or not.
fn divide(devices: &[usize], near: &[Nearness], each: usize) -> Vec<Vec<usize>> {
    let even_load = (near.len() * each / devices.len()).max(1);
    let (mut taken, mut loads) = (vec![Vec::new(); near.len()], [0; MOST_DEVICES]);
    for farthest in 0..=Nearness::FAR {
        for pe in (0..each).flat_map(|_| 0..near.len()) {
            let rank = |device| near[pe].rank(device);
            let free = devices.iter().copied().filter(|device| !taken[pe].contains(device));
            let best = free
                .filter(|&device| {
                    farthest == Nearness::FAR || (rank(device) <= farthest && loads[device] < even_load)
                })
                .min_by_key(|&device| (loads[device], rank(device)));
            if let Some(device) = best.filter(|_| taken[pe].len() < each) {
                loads[device] += 1;
                taken[pe].push(device);
            }
        }
    }
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADAPTERS: Terms =
        Terms { most_rails: MOST_RAILS, spare_endpoints: 63, has_choice: true, has_sockets: false };

    fn device(index: usize, network: &str, speed: u32, is_near: bool) -> Device {
        Device { name: format!("nic{index}"), network: network.to_owned(), speed, is_near, shared_bridges: 0 }
    }

    fn on(networks: &[(&str, u32)]) -> Vec<Device> {
        networks
            .iter()
            .enumerate()
            .map(|(index, &(network, speed))| device(index, network, speed, true))
            .collect()
    }

    /// Half of `adapters` are near each of two sockets.
    fn seen_from(socket: usize, adapters: usize) -> Vec<Device> {
        (0..adapters).map(|index| device(index, "", 100, 2 * index / adapters == socket)).collect()
    }

    /// The devices that each PE opens, by rail.
    fn rails(nodes: &[u32], devices: &[Vec<Device>], terms: Terms) -> Vec<Vec<usize>> {
        let layout = Layout::from_nodes(nodes);
        let offers: Vec<Offer> =
            devices.iter().map(|own| Offer::decode(Offer::new(own, terms).encode())).collect();
        let opened = |share: Share| share.devices.into_iter().take(share.rails);
        let of_pe =
            |pe| Plan::new(&offers, &layout, pe, &devices[pe]).shares.into_iter().flat_map(opened).collect();
        (0..nodes.len()).map(of_pe).collect()
    }

    #[test]
    fn the_pes_of_a_node_use_every_adapter_evenly_and_the_near_ones_first() {
        let placements: [fn(usize, usize) -> usize; 3] =
            [|rank, _| rank % 2, |rank, pes| 2 * rank / pes, |_, _| 0];
        for (pes, adapters) in [(1, 32), (8, 32), (128, 32), (3, 32), (5, 4), (6, 4), (4, 2), (7, 5)] {
            for (placement, socket_of) in placements.into_iter().enumerate() {
                let seen: Vec<_> = (0..pes).map(|rank| seen_from(socket_of(rank, pes), adapters)).collect();
                let taken = rails(&vec![0; pes], &seen, ADAPTERS);
                assert!(taken.iter().all(|own| own.len() == adapters.div_ceil(pes)), "{taken:?}");
                let loads: Vec<usize> = (0..adapters)
                    .map(|index| taken.iter().filter(|own| own.contains(&index)).count())
                    .collect();
                let (least, most) = (loads.iter().min().unwrap(), loads.iter().max().unwrap());
                assert!(*least > 0 && most - least <= 1, "{pes} PEs: {taken:?}");
                if placement < 2 && pes % 2 == 0 {
                    let are_near =
                        |(own, seen): (&Vec<usize>, &Vec<Device>)| own.iter().all(|&it| seen[it].is_near);
                    assert!(taken.iter().zip(&seen).all(are_near), "{pes} PEs: {taken:?}");
                }
            }
        }
    }

    /// A p5 has two sockets, each with four PCI switches, each with a GPU and four adapters.
    #[test]
    fn a_pe_takes_the_adapters_beside_its_gpu_and_none_is_left_unused() {
        let beside = |gpu: usize| -> Vec<Device> {
            let seen = seen_from(gpu / 4, 32).into_iter().enumerate();
            seen.map(|(index, it)| Device { shared_bridges: if index / 4 == gpu { 3 } else { 0 }, ..it })
                .collect()
        };
        for gpus in [&[7, 2, 5, 0, 1, 6, 3, 4][..], &[1, 0, 7, 5], &[6, 1], &[3], &[0, 1, 2], &[2; 8]] {
            let seen: Vec<_> = gpus.iter().map(|&gpu| beside(gpu)).collect();
            let taken = rails(&vec![0; gpus.len()], &seen, ADAPTERS);
            assert!((0..32).all(|index| taken.iter().any(|own| own.contains(&index))), "{taken:?}");
            for (own, gpu) in taken.iter().zip(gpus).filter(|_| gpus != [2; 8]) {
                assert!(own[..4].iter().all(|index| index / 4 == *gpu), "{gpus:?}: {taken:?}");
                assert!(gpus.len() % 2 == 1 || own.iter().all(|index| index / 16 == gpu / 4), "{taken:?}");
            }
        }
    }

    #[test]
    fn the_fullest_node_and_the_lowest_cap_decide_the_number_of_rails() {
        let seen = vec![seen_from(0, 4); 3];
        assert_eq!(rails(&[0, 0, 1], &seen, ADAPTERS), [[0, 2], [1, 3], [0, 1]]);
        assert_eq!(rails(&[0, 0, 1], &seen, Terms { most_rails: 1, ..ADAPTERS }), [[0], [1], [0]]);
        assert_eq!(rails(&[0, 1, 2], &seen, Terms { spare_endpoints: 2, ..ADAPTERS }), [[0, 1, 2]; 3]);
    }

    #[test]
    fn rails_pair_by_network_and_leave_out_slower_ports() {
        let one = on(&[("management", 1), ("a", 200), ("b", 200), ("a", 100), ("private", 200)]);
        let other = on(&[("b", 200), ("a", 200), ("management", 1)]);
        assert_eq!(rails(&[0, 0, 1], &[one.clone(), one, other], ADAPTERS), [[1, 2], [1, 2], [1, 0]]);
    }

    #[test]
    fn networks_that_differ_between_nodes_are_used_only_if_nothing_common_is_as_fast() {
        let sockets = Terms { has_sockets: true, ..ADAPTERS };
        let racks = |common| ["rack 1", "rack 2"].map(|rack| on(&[(rack, 25), ("flat", common)]));
        assert_eq!(rails(&[0, 1], &racks(1), sockets), [[0], [0]]);
        assert_eq!(rails(&[0, 1], &racks(25), sockets), [[1], [1]]);
        assert_eq!(rails(&[0, 1], &[on(&[("a", 0), ("b", 0)]), on(&[("c", 0)])], sockets), [[0], [0]]);
    }

    #[test]
    fn a_subnet_has_one_rail_of_sockets() {
        let seen = vec![on(&[("a", 10), ("a", 10), ("b", 10)]); 3];
        assert_eq!(rails(&[0, 0, 1], &seen, Terms { has_sockets: true, ..ADAPTERS }), [[0, 2]; 3]);
    }
}

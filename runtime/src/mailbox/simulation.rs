//! Runs real stations without a job: whole teams on a network that reorders, and one member of a team of 65,536.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;

use super::batches::batches;
use super::buffers::Pool;
use super::link::{Link, Region, Wire};
use super::routes::{Hop, Neighbour, Routes};
use super::sizes::{MAX_ALIGNMENT, Sizes, affords_direct_links};
use super::station::{FIRST_THREAD, Station};
use crate::base::counting_allocator::{measure, uncounted};

/// A member's region. Only the pages that are touched take memory.
struct Memory(Vec<u8>);

impl Memory {
    fn new(sizes: &Sizes) -> Self {
        Self(vec![0; sizes.region_bytes() + MAX_ALIGNMENT])
    }

    fn start(&mut self) -> *mut u8 {
        let start = self.0.as_mut_ptr();
        start.wrapping_add(start.align_offset(MAX_ALIGNMENT))
    }
}

/// The data is read only when the put arrives, so a buffer that is reused too early shows.
struct Put(*mut u8, *const [u8], *mut u64, u64);

impl Put {
    fn arrive(self) {
        let Self(dest, data, word, value) = self;
        // SAFETY: the promise of `Wire::put`.
        unsafe {
            dest.copy_from_nonoverlapping(data.cast(), data.len());
            word.write(value);
        }
    }
}

/// Without a queue, puts arrive at once.
#[derive(Clone, Default)]
struct Network(Option<Rc<RefCell<VecDeque<Put>>>>);

impl Wire for Network {
    unsafe fn put(&self, _member: usize, dest: *mut u8, data: &[u8], word: *mut u64, value: u64) {
        let put = Put(dest, data, word, value);
        match &self.0 {
            Some(queue) => queue.borrow_mut().push_back(put),
            None => put.arrive(),
        }
    }
}

/// Handles up to `most` items from each link, and returns whether there were any.
fn deliver(
    station: &mut Station<Network>,
    sizes: &Sizes,
    most: usize,
    mut handle: impl FnMut(*const u8, usize),
) -> bool {
    (0..station.last_links).fold(false, |is_active, link| {
        let Some(arrival) = station.take(link, most) else { return is_active };
        let each = |items: *const u8, count, sender| {
            (0..count).for_each(|index| handle(items.wrapping_add(index * sizes.item), sender))
        };
        // SAFETY: it is this station's place.
        unsafe { batches(&arrival, station.links[link].member, sizes, station.gathering_place(), each) };
        station.release(link, arrival);
        station.send_credits(link, 0);
        true
    })
}

#[test]
#[cfg_attr(miri, ignore = "the regions are too large")]
fn every_item_arrives_once_and_in_order_whatever_the_placement_and_the_schedule() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let (members, n_nodes) = (random.usize(1..60), random.usize(1..12));
        let nodes: Vec<usize> = (0..members).map(|_| random.usize(..n_nodes)).collect();
        let routes = |me| match seed % 4 {
            0 => Routes::direct(me, members),
            _ => Routes::through_nodes(me, members, |member| nodes[member]),
        };
        let mut sizes = Sizes::new(8, routes(0).is_routed(), routes(0).most_links, false);
        // Small buffers and few slots fill every queue.
        (sizes.buffer, sizes.slots) = (sizes.record * random.usize(1..6), 1 << random.u32(..4));
        let mut memories: Vec<Memory> = (0..members).map(|_| Memory::new(&sizes)).collect();
        let starts: Vec<*mut u8> = memories.iter_mut().map(Memory::start).collect();
        let puts = Rc::new(RefCell::new(VecDeque::new()));
        let station = |me: usize| {
            let region =
                |member: usize| Region { start: starts[member], is_mapped: nodes[member] == nodes[me] };
            // SAFETY: the memories are zeroed, and outlive the stations.
            let mut station =
                unsafe { Station::new(Network(Some(puts.clone())), sizes, Arc::new(routes(me)), region) };
            station.add_sender();
            station
        };
        let mut stations: Vec<Station<Network>> = (0..members).map(station).collect();

        // By sender, its thread and target, the items that were sent and handled.
        let mut counts: BTreeMap<(usize, u32, usize), [u32; 2]> = BTreeMap::new();
        let (mut to_send, mut unhandled) = (1500, 0);
        for step in 0.. {
            assert!(step < 2_000_000, "seed {seed} is deadlocked");
            let (me, thread) = (random.usize(..members), FIRST_THREAD + random.usize(..2));
            let station = &mut stations[me];
            match random.u32(..12) {
                0..4 if to_send > 0 => {
                    let target = if random.bool() { 0 } else { random.usize(..members) };
                    for _ in 0..random.u32(1..8).min(to_send) {
                        let [sent, _] = counts.entry((me, thread as u32, target)).or_default();
                        // SAFETY: the item has eight bytes.
                        unsafe { station.store(thread, target, [thread as u32, *sent].as_ptr().cast(), 1) };
                        (*sent, to_send, unhandled) = (*sent + 1, to_send - 1, unhandled + 1);
                    }
                }
                0 | 4 => _ = station.send_partial(Some(thread), random.bool()),
                5 => _ = station.stash_arrivals(),
                1 | 6 | 7 => _ = station.advance(),
                2 | 8 => {
                    deliver(station, &sizes, 1 << random.u32(..16), |item, sender| {
                        // SAFETY: an item, which is aligned.
                        let [thread, number] = unsafe { item.cast::<[u32; 2]>().read() };
                        let [_, handled] = counts.get_mut(&(sender, thread, me)).expect("it was sent");
                        assert_eq!(number, *handled, "seed {seed}");
                        (*handled, unhandled) = (*handled + 1, unhandled - 1);
                    });
                }
                _ => {
                    // Any put with data may overtake those before it.
                    let mut puts = puts.borrow_mut();
                    let index = random.usize(..puts.len().max(1));
                    let index = if puts.get(index).is_some_and(|put| !put.1.is_empty()) { index } else { 0 };
                    puts.remove(index).into_iter().for_each(Put::arrive);
                }
            }
            if to_send == 0 && unhandled == 0 {
                break;
            }
        }
        assert!(!stations.iter().any(Station::holds_items), "seed {seed}");
        assert_eq!(stations.iter().map(Station::sent).sum::<u64>(), 1500, "seed {seed}");
    }
}

const MEMBERS: usize = 65_536;

/// The other ends of one member's links. They send whenever they can, and take only when told.
struct Neighbours {
    links: Vec<Link>,
    pool: Pool,
    /// By hop, the targets of the items that come over such links.
    targets: [Vec<u32>; 3],
    turn: usize,
    _memories: BTreeMap<usize, Memory>,
}

impl Neighbours {
    /// Targets take turns, so that all lanes of the relay fill at the same moment.
    fn send(&mut self, sizes: &Sizes) {
        for link in &mut self.links {
            if link.queue.is_empty() {
                let (mut buffer, targets) = (self.pool.take(), &self.targets[link.hop as usize]);
                for offset in (0..sizes.buffer).step_by(sizes.record) {
                    self.turn += 1;
                    let address = [0, targets[self.turn % targets.len()]];
                    // SAFETY: the buffer has room for this record.
                    unsafe { buffer.start().add(offset).cast::<[u32; 2]>().write_unaligned(address) };
                }
                buffer.len = sizes.buffer;
                link.queue.push_back(buffer);
            }
            link.pump(&Network(None), &mut self.pool, sizes);
        }
    }

    /// Returns how many buffers there were, and asserts that each is full.
    fn take_all(&mut self, sizes: &Sizes) -> usize {
        let mut count = 0;
        for link in &mut self.links {
            while let Some(arrival) = link.take(usize::MAX, sizes) {
                assert_eq!(arrival.bytes, sizes.filling(link.is_mapped));
                link.release(arrival, &mut self.pool);
                link.send_credits(&Network(None), 0, sizes);
                count += 1;
            }
        }
        count
    }
}

/// The most memory that member `me` takes, its whole region included, while it sends, relays and handles at full speed
/// and the network stalls again and again.
fn peak_bytes(item: usize, me: usize, node_of: fn(usize) -> usize) -> usize {
    assert!(!affords_direct_links(MEMBERS, item));
    let (region_bytes, usage) = measure(|| {
        let routes = Arc::new(Routes::through_nodes(me, MEMBERS, node_of));
        let sizes = Sizes::new(item, true, routes.most_links, false);
        let (mut own, mut regions) = (uncounted(|| Memory::new(&sizes)), BTreeMap::new());
        let own_start = own.start();
        let (mut neighbours, source) = uncounted(|| {
            let mut memories = BTreeMap::new();
            let link = |(index, other): (usize, &Neighbour)| {
                // The member's links to itself are played like any other.
                let start = memories.entry(other.member).or_insert_with(|| Memory::new(&sizes)).start();
                let is_mapped = node_of(other.member) == node_of(me);
                regions.insert(other.member, Region { start, is_mapped });
                let neighbour = Neighbour { member: me, hop: other.hop, back: index };
                let region = Region { start: own_start, is_mapped };
                // SAFETY: the memories are zeroed, and outlive the links.
                (other.member != me).then(|| unsafe {
                    Link::new([other.member, other.back], start, neighbour, region, &sizes)
                })
            };
            let links = routes.neighbours.iter().enumerate().filter_map(link).collect();
            regions.insert(me, Region { start: own_start, is_mapped: true });
            let through = |hop: Hop, is_wanted: &dyn Fn(&Neighbour) -> bool| {
                let mut by_link = BTreeMap::new();
                for target in (0..MEMBERS)
                    .filter(|&target| is_wanted(&routes.neighbours[routes.link(Hop::First, target)]))
                {
                    by_link.insert(routes.link(hop, target), target as u32);
                }
                by_link.into_values().collect()
            };
            let across = through(Hop::Across, &|first| first.hop == Hop::First && first.member == me);
            let targets = [across, through(Hop::Last, &|first| first.hop == Hop::Last), vec![me as u32]];
            (
                Neighbours { links, pool: Pool::new(&sizes), targets, turn: 0, _memories: memories },
                vec![0u8; item],
            )
        });
        // SAFETY: as for the links.
        let mut station =
            unsafe { Station::new(Network(None), sizes, routes.clone(), |member| regions[&member]) };
        let (mut random, mut buffers) = (Rng::with_seed(1), 0);
        for round in 1..=24 {
            uncounted(|| neighbours.send(&sizes));
            station.advance();
            deliver(&mut station, &sizes, usize::MAX, |_, _| ());
            // Like a program, this stops at the first buffer that has to wait.
            for _ in 0..20_000 {
                let target = random.usize(..MEMBERS);
                if !station.links[routes.link(Hop::First, target)].queue.is_empty() {
                    break;
                }
                // SAFETY: the source holds an item.
                unsafe { station.store(FIRST_THREAD, target, source.as_ptr(), 1) };
            }
            if round % 8 == 0 {
                assert!(station.queued() > 0, "the stall has not held the member back");
                buffers += uncounted(|| neighbours.take_all(&sizes));
            }
        }
        assert!(buffers > station.links.len() / 2);
        drop(station);
        uncounted(|| drop((neighbours, source, own, regions)));
        println!("{} links, {} slots of {} bytes", routes.most_links, sizes.slots, sizes.buffer);
        sizes.region_bytes()
    });
    region_bytes + usage.peak as usize
}

#[test]
#[cfg_attr(miri, ignore = "the team is too large")]
fn a_member_of_65536_sends_full_buffers_and_takes_under_16_mib() {
    let placements: [fn(usize) -> usize; 4] =
        [|member| member / 32, |member| member / 128, |member| member % 1171, |member| member];
    let names = ["32 to a node", "128 to a node", "56 to a node, dealt in turn", "1 to a node"];
    for ((node_of, name), largest_kib) in placements.into_iter().zip(names).zip([64, 64, 64, 32]) {
        for item in [8, 4096, largest_kib << 10] {
            let bytes = peak_bytes(item, 40_000, node_of);
            println!("{name}, items of {item} bytes: {} KiB", bytes >> 10);
            assert!(bytes < 16 << 20, "{name}, items of {item} bytes: {bytes}");
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "the team is too large")]
fn only_the_middle_hop_leaves_a_large_node() {
    for pes in [32, 56, 64, 128] {
        let routes = Routes::through_nodes(12_345, MEMBERS, |member| member / pes);
        let leaves = |other: &&Neighbour| other.member / pes != 12_345 / pes;
        assert!(routes.neighbours.iter().filter(leaves).all(|other| other.hop == Hop::Across));
        assert!(routes.most_links <= 160, "{} links with {pes} to a node", routes.most_links);
    }
}

//! A seeded, hostile network: it delays and reorders packets, the fragments of one transfer and
//! completions, refuses posts and registrations, has tiny queues, cuts links, and stops relays.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::relays::Relays;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::{
    Address, Domain, Endpoint, Event, Limits, NicAtomic, NicAtomics, Posted, Remote, Sleep, Transfer,
};
use crate::memory::Buffer;
use crate::memory::{Atomic, apply_at_width};

/// How many each PE has.
pub const WORKERS: usize = 2;
const STRAGGLER_EVERY: usize = 13;

/// Something in flight from one endpoint to another.
struct Item {
    from: Address,
    to: Address,
    rail: usize,
    /// Rises with each post.
    serial: usize,
    work: Work,
}

enum Work {
    Packet(Vec<u8>),
    /// The source is read as late as possible, unless the write had to copy it.
    Copy {
        work_id: u32,
        dest: usize,
        source: usize,
        fragments: Vec<(usize, usize)>,
        copied: Option<Vec<u8>>,
        is_write: bool,
        immediate: Option<u32>,
    },
    Atomic {
        work_id: u32,
        word: usize,
        result: usize,
        operation: NicAtomic,
    },
    Completion {
        work_id: u32,
    },
    /// The target's notice of a write that is in place.
    Immediate(u32),
}

enum Arrival {
    Packet(Vec<u8>),
    Done(u32),
    Immediate(u32),
    Failed(Address, Option<u32>),
}

pub struct Network {
    random: fastrand::Rng,
    pub limits: Limits,
    queue_depth: usize,
    /// Out of 100.
    refusals: u8,
    items: Vec<Item>,
    arrivals: Vec<VecDeque<Arrival>>,
    posts: usize,
    /// Owner, rail, start and length, which is zero once withdrawn. A key is an index.
    exposed: Vec<(Address, usize, usize, usize)>,
    /// The pairs of PEs whose numbers add up to this cannot afford RDMA.
    unaffordable: usize,
    cut: Vec<[usize; 2]>,
    pub relays: Option<Relays>,
    pub rdma_transfers: usize,
    pub bytes_by_rail: Vec<usize>,
}

fn broken() -> Error {
    Error::new(ErrorKind::Fabric, "the simulated link is cut")
}

impl Network {
    pub fn new(random: &mut fastrand::Rng, n_pes: usize) -> Arc<Mutex<Self>> {
        let mut pick = |choices: &[usize]| choices[random.usize(..choices.len())];
        let limits = Limits {
            packet: pick(&[256, 300, 1024]),
            rdma_from: pick(&[9, 100, 400, usize::MAX]),
            rdma_max: pick(&[128, 4096]),
            rdma_small: pick(&[0, 0, 32]),
            pins_memory: true,
            atomics: NicAtomics::Coherent,
            is_ordered: pick(&[0, 1]) == 1,
            reports_arrivals: pick(&[0, 1, 1]) == 1,
            needs_target_polling: pick(&[0, 0, 1]) == 1,
            bounce_bytes: Some(pick(&[0, 64, 64, 320])).filter(|&bytes| bytes > 0),
            connections: Some(pick(&[0, usize::MAX])).filter(|&count| count > 0),
            rails: pick(&[1, 1, 2, 3]),
        };
        let (queue_depth, refusals, unaffordable) =
            (pick(&[1, 3, 200, 200]), pick(&[0, 5, 40]) as u8, pick(&[1, 9, 9, 9]));
        let network = Self::in_lockstep(limits, n_pes);
        let mut hostile = network.lock();
        (hostile.random, hostile.queue_depth) = (random.fork(), queue_depth);
        (hostile.refusals, hostile.unaffordable) = (refusals, unaffordable);
        drop(hostile);
        network
    }

    /// A network that refuses nothing, for [`Self::move_everything`].
    pub fn in_lockstep(limits: Limits, n_pes: usize) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            random: fastrand::Rng::with_seed(0),
            bytes_by_rail: vec![0; limits.rails],
            limits,
            queue_depth: usize::MAX,
            refusals: 0,
            items: Vec::new(),
            arrivals: (0..n_pes * WORKERS).map(|_| VecDeque::new()).collect(),
            posts: 0,
            exposed: Vec::new(),
            unaffordable: usize::MAX,
            cut: Vec::new(),
            relays: None,
            rdma_transfers: 0,
        }))
    }

    pub fn registrations(&self) -> usize {
        self.exposed.iter().filter(|&&(.., bytes)| bytes > 0).count()
    }

    /// Stops a relay, or lets the one that has stopped deliver what it holds.
    pub fn stop_or_resume_relay(&mut self) {
        let Some(relays) = &mut self.relays else { return };
        relays.stopped = relays.stopped.xor(Some(self.random.usize(..2)));
        std::mem::take(&mut relays.held).into_iter().for_each(|(to, packet)| self.inject(to, packet));
    }

    pub fn cut_link(&mut self, pes: [usize; 2]) {
        self.cut.extend([pes, [pes[1], pes[0]]]);
        for (from, to) in [(pes[0], pes[1]), (pes[1], pes[0])] {
            for worker in 0..WORKERS {
                let (sender, target) = (Address::new(from, worker), Address::new(to, 0));
                self.arrivals(sender).push_back(Arrival::Failed(target, None));
                self.arrivals(target).push_back(Arrival::Failed(sender, None));
            }
        }
    }

    fn is_cut(&self, from: Address, to: Address) -> bool {
        self.cut.contains(&[from.pe(), to.pe()])
    }

    fn arrivals(&mut self, address: Address) -> &mut VecDeque<Arrival> {
        &mut self.arrivals[address.pe() * WORKERS + address.worker()]
    }

    /// Takes the packets in flight away, for a test to deliver as it likes.
    pub fn intercept(&mut self) -> Vec<Vec<u8>> {
        self.items
            .drain(..)
            .filter_map(|item| if let Work::Packet(packet) = item.work { Some(packet) } else { None })
            .collect()
    }

    pub fn inject(&mut self, to: Address, packet: Vec<u8>) {
        self.arrivals(to).push_back(Arrival::Packet(packet));
    }

    /// Moves one random thing one step. A few things take far longer than the rest.
    pub fn tick(&mut self) {
        if !self.items.is_empty() {
            let index = self.random.usize(..self.items.len());
            if !self.items[index].serial.is_multiple_of(STRAGGLER_EVERY) || self.random.u8(..40) == 0 {
                self.step(index);
            }
        }
    }

    /// Takes everything that is in flight across the network once. Wherever they may, packets go first, and then the last
    /// rail and the latest writes.
    pub fn move_everything(&mut self) {
        let is_completion = |item: &Item| matches!(item.work, Work::Completion { .. });
        while let Some(index) = self.items.iter().position(is_completion) {
            self.step(index);
        }
        while let Some(index) =
            (0..self.items.len()).filter(|&index| !is_completion(&self.items[index])).min_by_key(|&index| {
                let Item { work, rail, serial, .. } = &self.items[index];
                (!matches!(work, Work::Packet(_)), Reverse((*rail, *serial)))
            })
        {
            self.step(index);
        }
    }

    /// The item that must move before this one can: itself, or the first write ahead of it on an ordered connection.
    fn head_of(&self, index: usize) -> usize {
        let item = &self.items[index];
        let is_ahead = |other: &Item| {
            (other.from, other.to, other.rail) == (item.from, item.to, item.rail)
                && other.serial < item.serial
                && matches!(other.work, Work::Copy { is_write: true, .. })
        };
        let ahead =
            (0..self.items.len()).filter(|&other| self.limits.is_ordered && is_ahead(&self.items[other]));
        ahead.min_by_key(|&other| self.items[other].serial).unwrap_or(index)
    }

    fn step(&mut self, index: usize) {
        let Item { from, to, rail, serial, work } = self.items.swap_remove(self.head_of(index));
        let next = match work {
            Work::Immediate(immediate) => return self.arrivals(to).push_back(Arrival::Immediate(immediate)),
            Work::Packet(_) if self.is_cut(from, to) => return,
            Work::Packet(packet) => return self.inject(to, packet),
            Work::Completion { work_id } => return self.arrivals(from).push_back(Arrival::Done(work_id)),
            Work::Copy { work_id, .. } | Work::Atomic { work_id, .. } if self.is_cut(from, to) => {
                return self.arrivals(from).push_back(Arrival::Failed(to, Some(work_id)));
            }
            Work::Copy { work_id, dest, source, mut fragments, copied, is_write, immediate } => {
                match fragments.pop() {
                    None => {
                        self.items.extend(immediate.map(|value| Item {
                            from,
                            to,
                            rail,
                            serial,
                            work: Work::Immediate(value),
                        }));
                        Work::Completion { work_id }
                    }
                    Some((offset, bytes)) => {
                        let from = copied.as_ref().map_or(source, |copied| copied.as_ptr() as usize);
                        // SAFETY: the remote side was checked against a registration, and the local one is lent.
                        unsafe {
                            std::ptr::copy((from + offset) as *const u8, (dest + offset) as *mut u8, bytes)
                        };
                        Work::Copy { work_id, dest, source, fragments, copied, is_write, immediate }
                    }
                }
            }
            Work::Atomic { work_id, word, result, operation } => {
                let update = match operation {
                    NicAtomic::FetchAdd(value) => Atomic::Add(value),
                    NicAtomic::CompareSwap { expected, new } => Atomic::CompareSwap { expected, new },
                };
                // SAFETY: as above.
                unsafe { (result as *mut u64).write(apply_at_width(word as *mut u8, 8, update)) };
                Work::Completion { work_id }
            }
        };
        self.items.push(Item { from, to, rail, serial, work: next });
    }

    fn accept(&mut self, (from, rail): (Address, usize), to: Address, work: Work) -> Posted {
        if self.is_cut(from, to) && self.random.bool() {
            return Posted::Failed(broken());
        }
        if self.random.u8(..100) < self.refusals
            || self.items.iter().filter(|item| item.from == from).count() >= self.queue_depth
        {
            return Posted::Busy;
        }
        self.rdma_transfers += usize::from(!matches!(work, Work::Packet(_)));
        self.posts += 1;
        self.items.push(Item { from, to, rail, serial: self.posts, work });
        Posted::Yes
    }

    fn registered(&self, transfer: &Transfer, rail: usize) -> usize {
        let (owner, owners_rail, start, bytes) = self.exposed[transfer.remote.key as usize];
        let address = transfer.remote.address as usize;
        assert!(
            (owner, owners_rail) == (Address::new(transfer.pe, 0), rail)
                && start <= address
                && address + transfer.bytes <= start + bytes,
            "outside its window"
        );
        assert!(transfer.bytes <= self.limits.rdma_max);
        address
    }

    fn copy(&mut self, from: (Address, usize), transfer: Transfer, is_write: bool) -> Posted {
        let (remote, local) = (self.registered(&transfer, from.1), transfer.local as usize);
        let is_registered = self.exposed.iter().any(|&(owner, rail, start, bytes)| {
            (owner, rail) == from && start <= local && local + transfer.bytes <= start + bytes
        });
        let bounce_bytes = self.limits.bounce_bytes.filter(|_| !is_registered);
        assert!(bounce_bytes.is_none_or(|most| transfer.bytes <= most), "too long to bounce");
        assert!(transfer.immediate.is_none() || (is_write && self.limits.reports_arrivals));
        assert_ne!(from.0.pe() + transfer.pe, self.unaffordable, "RDMA was not admitted");
        if self.random.u8(..200) < self.refusals {
            return Posted::Declined;
        }
        let fragment = (transfer.bytes / 16).max(96);
        let mut fragments: Vec<_> =
            (0..transfer.bytes).step_by(fragment).map(|at| (at, fragment.min(transfer.bytes - at))).collect();
        self.random.shuffle(&mut fragments);
        // SAFETY: the source is lent at least for this call.
        let copied = (is_write && (transfer.bytes <= self.limits.rdma_small || bounce_bytes.is_some()))
            .then(|| unsafe { std::slice::from_raw_parts(transfer.local, transfer.bytes) }.to_vec());
        let (dest, source) = if is_write { (remote, local) } else { (local, remote) };
        let Transfer { pe, work_id, immediate, bytes, .. } = transfer;
        self.bytes_by_rail[from.1] += bytes;
        self.accept(
            from,
            Address::new(pe, 0),
            Work::Copy { work_id, dest, source, fragments, copied, is_write, immediate },
        )
    }
}

pub struct SimulatedEndpoint {
    address: Address,
    rail: usize,
    network: Arc<Mutex<Network>>,
    further_rails: Vec<Self>,
}

impl SimulatedEndpoint {
    pub fn new(address: Address, network: &Arc<Mutex<Network>>) -> Self {
        let on = |rail| Self { address, rail, network: network.clone(), further_rails: Vec::new() };
        let rails = network.lock().limits.rails;
        Self { further_rails: (1..rails).map(on).collect(), ..on(0) }
    }
}

impl Endpoint for SimulatedEndpoint {
    fn describe(&self) -> String {
        "a simulation".into()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        unreachable!("the simulation opens its endpoints itself")
    }

    fn limits(&self) -> Limits {
        self.network.lock().limits.clone()
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        assert!(packet.len() <= self.limits().packet && (self.address.worker() == 0 || to.worker() == 0));
        let network = &mut *self.network.lock();
        if network.relays.as_mut().is_some_and(|relays| relays.hold(self.address, to, packet)) {
            return Posted::Yes;
        }
        network.accept((self.address, 0), to, Work::Packet(packet.to_vec()))
    }

    fn relay_for(&self, _to: Address) -> Option<usize> {
        self.network.lock().relays.as_ref().map(|relays| relays.in_use(self.address.pe()))
    }

    fn avoid_relay(&mut self, relay: usize) {
        self.network.lock().relays.iter_mut().for_each(|relays| relays.avoid(self.address.pe(), relay));
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        self.network.lock().copy((self.address, self.rail), transfer, true)
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        self.network.lock().copy((self.address, self.rail), transfer, false)
    }

    unsafe fn atomic(&mut self, transfer: Transfer, operation: NicAtomic) -> Posted {
        let mut network = self.network.lock();
        let work = Work::Atomic {
            work_id: transfer.work_id,
            word: network.registered(&transfer, 0),
            result: transfer.local as usize,
            operation,
        };
        network.accept((self.address, 0), Address::new(transfer.pe, 0), work)
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        let start = memory.as_ptr();
        let mut network = self.network.lock();
        if network.random.u8(..200) < network.refusals {
            return Err(Error::new(ErrorKind::Resource, "no locked memory"));
        }
        network.exposed.push((self.address, self.rail, start as usize, bytes));
        Ok(Remote { address: start as u64, key: network.exposed.len() as u64 - 1 })
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        let range = memory.as_ptr().addr()..memory.as_ptr().addr() + bytes;
        for (owner, rail, start, length) in &mut self.network.lock().exposed {
            if (*owner, *rail) == (self.address, self.rail) && range.contains(start) {
                *length = 0;
            }
        }
    }

    fn further_rail(&mut self, rail: usize) -> &mut dyn Endpoint {
        &mut self.further_rails[rail - 1]
    }

    fn admits_rdma(&mut self, other: Address) -> bool {
        // Only the higher PE of such a pair refuses, so that both an origin's and a target's refusal occur.
        self.address.pe() + other.pe() != self.network.lock().unaffordable || self.address.pe() < other.pe()
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        let arrivals = std::mem::take(self.network.lock().arrivals(self.address));
        for arrival in arrivals {
            match arrival {
                Arrival::Packet(packet) => events(Event::Packet(&packet)),
                Arrival::Immediate(immediate) => events(Event::Arrived { immediate }),
                Arrival::Done(work_id) => events(Event::Done { work_id }),
                Arrival::Failed(address, work_id) => {
                    events(Event::Failed { address: Some(address), work_id, cause: broken() })
                }
            }
        }
    }

    fn is_sending(&self) -> bool {
        false
    }

    fn prepare_sleep(&mut self) -> Sleep {
        Sleep::Briefly
    }
}

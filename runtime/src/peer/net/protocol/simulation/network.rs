//! A seeded, hostile network: it delays and reorders packets, the fragments of one transfer and
//! completions, refuses posts and registrations, has tiny queues, and cuts links.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::{
    Address, Domain, Endpoint, Event, Limits, NicAtomic, NicAtomics, Posted, Remote, Sleep, Transfer,
};
use crate::memory::Buffer;
use crate::memory::{Atomic, apply_at_width};

/// How many each PE has.
pub const WORKERS: usize = 2;

/// Something in flight from one endpoint to another.
struct Item {
    from: Address,
    to: Address,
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
}

enum Arrival {
    Packet(Vec<u8>),
    Done(u32),
    Failed(Address, Option<u32>),
}

pub struct Network {
    random: fastrand::Rng,
    limits: Limits,
    queue_depth: usize,
    /// Out of 100.
    refusals: u8,
    items: Vec<Item>,
    arrivals: Vec<VecDeque<Arrival>>,
    /// PE, start and length; a key is an index.
    exposed: Vec<(usize, usize, usize)>,
    cut: Vec<[usize; 2]>,
    pub rdma_transfers: usize,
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
            is_ordered: false,
            reports_arrivals: false,
            needs_target_polling: false,
            bounce_bytes: None,
            connections: None,
            rails: 1,
        };
        let (queue_depth, refusals) = (pick(&[1, 3, 200]), pick(&[0, 5, 40]) as u8);
        let (items, exposed, cut) = Default::default();
        let arrivals = (0..n_pes * WORKERS).map(|_| VecDeque::new()).collect();
        Arc::new(Mutex::new(Self {
            random: random.fork(),
            limits,
            queue_depth,
            refusals,
            items,
            arrivals,
            exposed,
            cut,
            rdma_transfers: 0,
        }))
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

    /// Moves one random thing one step.
    pub fn tick(&mut self) {
        if self.items.is_empty() {
            return;
        }
        let Item { from, to, work } = self.items.swap_remove(self.random.usize(..self.items.len()));
        let next = match work {
            Work::Packet(_) if self.is_cut(from, to) => return,
            Work::Packet(packet) => return self.inject(to, packet),
            Work::Completion { work_id } => return self.arrivals(from).push_back(Arrival::Done(work_id)),
            Work::Copy { work_id, .. } | Work::Atomic { work_id, .. } if self.is_cut(from, to) => {
                return self.arrivals(from).push_back(Arrival::Failed(to, Some(work_id)));
            }
            Work::Copy { work_id, dest, source, mut fragments, copied } => match fragments.pop() {
                None => Work::Completion { work_id },
                Some((offset, bytes)) => {
                    let from = copied.as_ref().map_or(source, |copied| copied.as_ptr() as usize);
                    // SAFETY: the remote side was checked against a registration, and the local one is lent.
                    unsafe {
                        std::ptr::copy((from + offset) as *const u8, (dest + offset) as *mut u8, bytes)
                    };
                    Work::Copy { work_id, dest, source, fragments, copied }
                }
            },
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
        self.items.push(Item { from, to, work: next });
    }

    fn accept(&mut self, from: Address, to: Address, work: Work) -> Posted {
        if self.is_cut(from, to) && self.random.bool() {
            return Posted::Failed(broken());
        }
        if self.random.u8(..100) < self.refusals
            || self.items.iter().filter(|item| item.from == from).count() >= self.queue_depth
        {
            return Posted::Busy;
        }
        self.rdma_transfers += usize::from(!matches!(work, Work::Packet(_)));
        self.items.push(Item { from, to, work });
        Posted::Yes
    }

    fn registered(&self, transfer: &Transfer) -> usize {
        let (owner, start, bytes) = self.exposed[transfer.remote.key as usize];
        let address = transfer.remote.address as usize;
        assert!(
            owner == transfer.pe && start <= address && address + transfer.bytes <= start + bytes,
            "outside its window"
        );
        assert!(transfer.bytes <= self.limits.rdma_max);
        address
    }

    fn copy(&mut self, from: Address, transfer: Transfer, is_write: bool) -> Posted {
        let (remote, local) = (self.registered(&transfer), transfer.local as usize);
        if self.random.u8(..200) < self.refusals {
            return Posted::Declined;
        }
        let mut fragments: Vec<_> =
            (0..transfer.bytes).step_by(96).map(|at| (at, 96.min(transfer.bytes - at))).collect();
        self.random.shuffle(&mut fragments);
        // SAFETY: the source is lent at least for this call.
        let copied = (is_write && transfer.bytes <= self.limits.rdma_small)
            .then(|| unsafe { std::slice::from_raw_parts(transfer.local, transfer.bytes) }.to_vec());
        let (dest, source) = if is_write { (remote, local) } else { (local, remote) };
        self.accept(
            from,
            Address::new(transfer.pe, 0),
            Work::Copy { work_id: transfer.work_id, dest, source, fragments, copied },
        )
    }
}

pub struct SimulatedEndpoint {
    pub address: Address,
    pub network: Arc<Mutex<Network>>,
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
        self.network.lock().accept(self.address, to, Work::Packet(packet.to_vec()))
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        self.network.lock().copy(self.address, transfer, true)
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        self.network.lock().copy(self.address, transfer, false)
    }

    unsafe fn atomic(&mut self, transfer: Transfer, operation: NicAtomic) -> Posted {
        let mut network = self.network.lock();
        let work = Work::Atomic {
            work_id: transfer.work_id,
            word: network.registered(&transfer),
            result: transfer.local as usize,
            operation,
        };
        network.accept(self.address, Address::new(transfer.pe, 0), work)
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        let start = memory.as_ptr();
        let mut network = self.network.lock();
        if network.random.u8(..200) < network.refusals {
            return Err(Error::new(ErrorKind::Resource, "no locked memory"));
        }
        network.exposed.push((self.address.pe(), start as usize, bytes));
        Ok(Remote { address: start as u64, key: network.exposed.len() as u64 - 1 })
    }

    unsafe fn withdraw(&mut self, _memory: Buffer, _bytes: usize) {
        unreachable!("the protocol keeps its windows until the job ends");
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        let arrivals = std::mem::take(self.network.lock().arrivals(self.address));
        for arrival in arrivals {
            match arrival {
                Arrival::Packet(packet) => events(Event::Packet(&packet)),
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

//! A hostile fabric under a job's routers: it reorders messages, refuses them at random, and has tiny queues.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, NicAtomics, Posted, Remote, Sleep, Transfer};
use crate::memory::Buffer;

/// The limits of an adapter that needs connections.
pub fn limits(packet: usize, rails: usize) -> Limits {
    Limits {
        packet,
        rdma_from: packet,
        rdma_max: 2 << 20,
        rdma_small: packet,
        pins_memory: true,
        atomics: NicAtomics::None,
        is_ordered: true,
        reports_arrivals: false,
        needs_target_polling: false,
        bounce_bytes: None,
        connections: Some(usize::MAX),
        rails,
    }
}

#[derive(Default)]
pub struct Port {
    /// Messages, with their senders.
    pub inbox: Vec<(usize, Vec<u8>)>,
    /// The PEs whose connections have broken, and that have yet to be reported.
    pub broken: Vec<usize>,
    pub connections: BTreeSet<usize>,
}

pub struct Network {
    pub random: fastrand::Rng,
    pub limits: Limits,
    pub ports: Vec<Port>,
    /// How many messages from one PE may wait at another.
    pub queue_depth: usize,
    pub refusals_in_100: u32,
    cuts: BTreeSet<(usize, usize)>,
}

impl Network {
    pub fn new(n_pes: usize, mut random: fastrand::Rng) -> Self {
        Self {
            limits: limits(random.usize(256..600), random.usize(1..=3)),
            ports: (0..n_pes).map(|_| Port::default()).collect(),
            queue_depth: random.choice([1, 3, 1000]).unwrap(),
            refusals_in_100: random.choice([0, 10, 60]).unwrap(),
            cuts: BTreeSet::new(),
            random,
        }
    }

    /// Breaks the connection between two PEs, and loses what is on its way.
    pub fn cut(&mut self, one: usize, other: usize) {
        for (here, there) in [(one, other), (other, one)] {
            let port = &mut self.ports[here];
            port.inbox.retain(|(from, _)| *from != there);
            if self.cuts.insert((here, there)) && port.connections.contains(&there) {
                port.broken.push(there);
            }
        }
    }
}

fn broken() -> Error {
    Error::new(ErrorKind::Fabric, "the cable is cut")
}

pub struct HostileEndpoint {
    pub pe: usize,
    pub network: Arc<Mutex<Network>>,
}

impl Endpoint for HostileEndpoint {
    fn describe(&self) -> String {
        "a hostile network".to_owned()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        unreachable!("a router opens no further endpoint")
    }

    fn limits(&self) -> Limits {
        self.network.lock().limits.clone()
    }

    fn send(&mut self, to: Address, message: &[u8]) -> Posted {
        let (network, to) = (&mut *self.network.lock(), to.pe());
        assert!(message.len() <= network.limits.packet);
        if network.cuts.contains(&(self.pe, to)) {
            return Posted::Failed(broken());
        }
        network.ports[self.pe].connections.insert(to);
        network.ports[to].connections.insert(self.pe);
        let queued = network.ports[to].inbox.iter().filter(|(from, _)| *from == self.pe).count();
        if queued >= network.queue_depth || network.random.u32(..100) < network.refusals_in_100 {
            return Posted::Busy;
        }
        network.ports[to].inbox.push((self.pe, message.to_vec()));
        Posted::Yes
    }

    unsafe fn write(&mut self, _transfer: Transfer) -> Posted {
        Posted::Busy
    }

    unsafe fn read(&mut self, _transfer: Transfer) -> Posted {
        Posted::Busy
    }

    unsafe fn register(&mut self, _memory: Buffer, _bytes: usize) -> Result<Remote> {
        unreachable!("these tests register nothing")
    }

    unsafe fn withdraw(&mut self, _memory: Buffer, _bytes: usize) {}

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        let Network { random, ports, .. } = &mut *self.network.lock();
        let port = &mut ports[self.pe];
        for _ in 0..random.usize(..=port.inbox.len()) {
            let (_, message) = port.inbox.swap_remove(random.usize(..port.inbox.len()));
            events(Event::Packet(&message));
        }
        if let Some(pe) = port.broken.pop_if(|_| random.bool()) {
            events(Event::Failed { address: Some(Address::new(pe, 0)), work_id: None, cause: broken() });
        }
    }

    fn is_sending(&self) -> bool {
        false
    }

    fn prepare_sleep(&mut self) -> Sleep {
        Sleep::Briefly
    }
}

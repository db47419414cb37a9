//! The rest of a very large job, as one PE sees it.
//!
//! In all-to-all traffic each PE does to this one what this one does to it. So every packet comes back as if its target
//! had sent it, and is then just what that PE's protocol would have sent. The other PEs take no memory at all.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use super::super::endpoint::Router;
use super::super::grid::Grid;
use super::super::link::{Window, cost};
use super::super::wire::{Credit, Header, Kind};
use super::network::limits;
use super::plans::{blocks, on_connectx};
use crate::base::counting_allocator::uncounted;
use crate::base::error::Result;
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, Posted, Remote, Sleep, Transfer};
use crate::memory::Buffer;

/// Makes a packet look as if this PE had sent it.
pub type Reflect = fn(&mut [u8], usize);

pub struct Mirror {
    pe: usize,
    token: u64,
    reflect: Reflect,
    limits: Limits,
    /// Set if the PE has a router.
    links: Option<(Grid, Window)>,
    arrivals: VecDeque<Vec<u8>>,
    completions: Vec<u32>,
    /// While this is set, the fabric takes nothing.
    pub is_stalled: bool,
    /// The PEs to which a fabric with connections would have one.
    pub connections: HashSet<usize>,
    /// The other PEs' packets that this PE has been given to relay, and has not passed on.
    pub unrelayed: usize,
}

type Rig = (Box<dyn Endpoint>, Arc<Mutex<Mirror>>);

impl Mirror {
    /// An endpoint on a fabric that needs no connections.
    pub fn direct(pe: usize, token: u64, packet: usize, reflect: Reflect) -> Rig {
        let (arrivals, completions, is_stalled, connections, unrelayed) = Default::default();
        let (limits, links) = (limits(packet, 1), None);
        let mirror = Self {
            pe,
            token,
            reflect,
            limits,
            links,
            arrivals,
            completions,
            is_stalled,
            connections,
            unrelayed,
        };
        let mirror = Arc::new(Mutex::new(mirror));
        (Box::new(MirrorEndpoint(mirror.clone())), mirror)
    }

    /// The router that a PE gets on a ConnectX adapter, in a job of `n_pes` with `pes_on_node`.
    pub fn routed(
        pe: usize,
        token: u64,
        packet: usize,
        reflect: Reflect,
        (n_pes, pes_on_node): (u32, u32),
    ) -> Rig {
        // The layout is among the job's tables, which are measured with its start-up.
        let plan = on_connectx(&uncounted(|| blocks(n_pes, pes_on_node))).expect("the job needs relays");
        let (endpoint, mirror) = Self::direct(pe, token, packet, reflect);
        let router = Router::new(endpoint, &plan, pe, token);
        mirror.lock().links = Some((plan.grid, router.switch.window));
        (Box::new(router), mirror)
    }

    /// Has every link send as many packets to relay as its credit allows. They are zeros, and their sizes vary.
    pub fn fill_relay(&mut self) {
        let Some((grid, window)) = self.links.clone() else { return };
        uncounted(|| {
            let linked: Vec<usize> = grid.links(self.pe).flatten().collect();
            for &source in &linked {
                let mut others = linked.iter().copied().cycle().skip(source % 7).take(linked.len());
                let Some(target) = others.find(|&other| grid.relay(source, other) == Some(self.pe)) else {
                    continue;
                };
                let packet = vec![0; if source % 8 == 0 { 40 } else { window.packet }];
                for _ in 0..window.bytes / cost(&packet) {
                    self.arrive(source, (Kind::Relay, target), 0, &packet);
                    self.unrelayed += 1;
                }
            }
        });
    }

    fn arrive(&mut self, from: usize, (kind, pe): (Kind, usize), delivered: usize, body: &[u8]) {
        let header = Header::new(self.token, from, kind, pe, delivered);
        self.arrivals.push_back([bytemuck::bytes_of(&header), body].concat());
    }

    fn answer(&mut self, to: usize, message: &[u8]) {
        self.connections.insert(to);
        let reflect = self.reflect;
        let reflected = |packet: &[u8], from: usize| {
            let mut packet = packet.to_vec();
            reflect(&mut packet, from);
            packet
        };
        if self.links.is_none() {
            return self.arrivals.push_back(reflected(message, to));
        }
        let (header, body) = Header::read(self.token, message).unwrap();
        match header.kind().unwrap() {
            Kind::Deliver if body.starts_with(&[0; 8]) => {
                self.unrelayed -= 1;
                self.arrive(to, (Kind::Credit, 0), cost(body), &[]);
            }
            Kind::Deliver => self.arrive(to, (Kind::Deliver, to), cost(body), &reflected(body, to)),
            Kind::Relay => {
                let credit = Credit { target: header.pe, bytes: cost(body) as u32 };
                self.arrive(to, (Kind::Credit, 0), 0, bytemuck::bytes_of(&credit));
                self.arrive(to, (Kind::Deliver, header.pe as usize), 0, &reflected(body, header.pe as usize));
            }
            kind => assert_eq!(kind, Kind::Credit),
        }
    }
}

struct MirrorEndpoint(Arc<Mutex<Mirror>>);

impl MirrorEndpoint {
    fn post(&self, take: impl FnOnce(&mut Mirror)) -> Posted {
        let mirror = &mut *self.0.lock();
        if mirror.is_stalled {
            return Posted::Busy;
        }
        uncounted(|| take(mirror));
        Posted::Yes
    }

    /// No bytes move, since only the transfer's state is of interest.
    fn transfer(&self, transfer: Transfer) -> Posted {
        self.post(|mirror| {
            mirror.connections.insert(transfer.pe);
            mirror.completions.push(transfer.work_id);
        })
    }
}

impl Endpoint for MirrorEndpoint {
    fn describe(&self) -> String {
        "a mirror".to_owned()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        unreachable!("the PE opens no further endpoint")
    }

    fn limits(&self) -> Limits {
        Limits { is_ordered: false, ..self.0.lock().limits.clone() }
    }

    fn send(&mut self, to: Address, message: &[u8]) -> Posted {
        self.post(|mirror| mirror.answer(to.pe(), message))
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        self.transfer(transfer)
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        self.transfer(transfer)
    }

    unsafe fn register(&mut self, memory: Buffer, _bytes: usize) -> Result<Remote> {
        Ok(Remote { address: memory.as_ptr().addr() as u64, key: 0 })
    }

    unsafe fn withdraw(&mut self, _memory: Buffer, _bytes: usize) {}

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        let mirror = &mut *self.0.lock();
        while let Some(message) = mirror.arrivals.pop_front() {
            events(Event::Packet(&message));
            uncounted(|| drop(message));
        }
        mirror.completions.drain(..).for_each(|work_id| events(Event::Done { work_id }));
    }

    fn is_sending(&self) -> bool {
        false
    }

    fn prepare_sleep(&mut self) -> Sleep {
        Sleep::Briefly
    }
}

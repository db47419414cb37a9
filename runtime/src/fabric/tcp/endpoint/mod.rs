//! A PE's connections as a [`Endpoint`]: who is reached by which, and what is posted on them.

mod accept;
mod poll;
mod receive;

use std::collections::VecDeque;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use slab::Slab;

use super::frame::{self, Frame, PACKET_BYTES};
use super::links::Links;
use super::socket;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::by_address::ByAddress;
use crate::fabric::registrations::Registrations;
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, NicAtomics, Posted, Remote, Sleep, Transfer};
use crate::fabric::{budget, host_pointer};
use crate::memory::Buffer;
use poll::Attention;

/// From this size on, a write or a read is faster than copying the data into packets.
const RDMA_FROM: usize = 32 << 10;
/// The largest single transfer. It is small enough that completions keep arriving on a slow network, which would
/// otherwise be taken for dead.
const RDMA_MAX: usize = 8 << 20;
/// What may wait for one PE before a post is refused.
const MOST_TRANSFERS: usize = 64;
const MOST_COPIED_BYTES: usize = 2 * PACKET_BYTES;

type Events<'a> = dyn FnMut(Event<'_>) + 'a;

/// What a PE's endpoints have in common.
#[derive(Clone)]
pub(super) struct TcpDomain {
    pub description: String,
    pub pe: usize,
    pub token: u64,
    /// Where the first worker of each PE listens.
    pub listeners: Arc<[SocketAddr]>,
    pub affordable_workers: u8,
}

impl Domain for TcpDomain {
    /// A further worker has no listener. It makes all of its connections, and replies come back on them.
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        budget::admit(worker, self.affordable_workers, "`ulimit -n`", self.listeners.len())?;
        Ok(Box::new(TcpEndpoint::new(self.clone(), worker, None)?))
    }
}

/// An endpoint that this one has exchanged frames with.
struct Partner {
    /// The link that we send on, or why there is none any more.
    link: Result<usize>,
    /// Our writes and reads, by the number that they have on the wire; true for a read.
    transfers: Slab<(Transfer, bool)>,
}

pub(super) struct TcpEndpoint {
    domain: TcpDomain,
    address: Address,
    partners: ByAddress<Box<Partner>>,
    listener: Option<TcpListener>,
    /// How many connections the limit on open files has been raised for.
    reserved_descriptors: usize,
    links: Links,
    /// Links whose callers have not said who they are, oldest first.
    strangers: VecDeque<usize>,
    registered: Registrations<()>,
    attention: Attention,
    spare_buffers: Vec<Vec<u8>>,
}

// SAFETY: the pointers inside name segments and buffers that are lent to any thread.
unsafe impl Send for TcpEndpoint {}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Fabric, cause)
}

impl TcpEndpoint {
    pub(super) fn new(domain: TcpDomain, worker: usize, listener: Option<TcpListener>) -> Result<Self> {
        // Two PEs that call each other at once have two connections for a moment.
        let reserved_descriptors = 2 * domain.listeners.len();
        if listener.is_some() {
            descriptors::make_room(reserved_descriptors);
        }
        let links = Links::new(listener.as_ref())
            .map_err(|cause| failure(format_args!("cannot watch sockets: {}", socket::explain(cause))))?;
        Ok(Self {
            address: Address::new(domain.pe, worker),
            partners: ByAddress::new(domain.listeners.len()),
            domain,
            listener,
            reserved_descriptors,
            links,
            strangers: VecDeque::new(),
            registered: Registrations::default(),
            attention: Attention::new(),
            spare_buffers: Vec::new(),
        })
    }

    #[inline]
    fn n_pes(&self) -> usize {
        self.domain.listeners.len()
    }

    /// Returns the partner that this one replaces.
    fn set_partner(&mut self, address: Address, link: Result<usize>) -> Option<Box<Partner>> {
        self.partners.insert(address, Box::new(Partner { link, transfers: Slab::new() }))
    }

    /// Whether the first post to `to` must wait, because strangers hold the last descriptors.
    #[inline]
    fn awaits_descriptor(&mut self, to: Address) -> bool {
        self.partners.get(to).is_none() && !self.make_room(1)
    }

    /// The link to send on, which is made on first use.
    #[inline]
    fn link_to(&mut self, to: Address) -> Result<usize> {
        match self.partners.get(to) {
            Some(partner) => partner.link.clone(),
            None => self.call(to),
        }
    }

    #[cold]
    fn call(&mut self, to: Address) -> Result<usize> {
        if to.worker() != 0 {
            return Err(self.broken(to, "that worker has never connected".to_owned()));
        }
        let link = socket::call(self.domain.listeners[to.pe()])
            .and_then(|socket| self.links.add(socket, Some(to)))
            .map_err(|cause| self.broken(to, self.explain(cause)));
        if let Ok(index) = link {
            let hello = Frame::Hello { from: self.address, proof: frame::proof(self.domain.token, to.pe()) };
            self.links.send(index, hello, &[]);
        }
        self.set_partner(to, link.clone());
        link
    }

    /// Adopts a connection whose caller has proved to be `from`. If two PEs have called each other, they keep the lower
    /// PE's connection, because TCP can attach its acknowledgements to replies only on the same connection.
    fn welcome(&mut self, index: usize, from: Address) -> std::io::Result<()> {
        self.strangers.retain(|&stranger| stranger != index);
        self.links.all[index].remote = Some(from);
        let is_preferred = from.pe() < self.address.pe();
        match self.partners.get_mut(from).map(Box::as_mut) {
            None => _ = self.set_partner(from, Ok(index)),
            Some(Partner { link: Ok(own), .. }) if is_preferred => {
                let own = std::mem::replace(own, index);
                self.links.all[own].is_retiring = true;
                self.links.flush(own);
            }
            Some(Partner { link: Ok(_), .. }) => {}
            Some(Partner { link: Err(_), .. }) => {
                return Err(std::io::Error::other("an earlier one was lost"));
            }
        }
        Ok(())
    }

    fn broken(&self, remote: Address, cause: String) -> Error {
        failure(format_args!(
            "the TCP connection with {} failed: {cause}",
            self.domain.listeners[remote.pe()]
        ))
    }

    /// Closes every link to `remote`, after which nothing refers to the buffers of its transfers, and fails those.
    #[cold]
    fn lose(&mut self, remote: Address, cause: String, events: &mut Events<'_>) {
        let cause = self.broken(remote, cause);
        let links = self.links.all.iter().filter(|(_, link)| link.remote == Some(remote));
        for index in links.map(|(index, _)| index).collect::<Vec<usize>>() {
            self.links.close(index);
        }
        let lost = self.set_partner(remote, Err(cause.clone()));
        let work_ids =
            lost.into_iter().flat_map(|lost| lost.transfers).map(|(_, (transfer, _))| Some(transfer.work_id));
        for work_id in work_ids.chain([None]) {
            events(Event::Failed { address: Some(remote), work_id, cause: cause.clone() });
        }
    }

    fn start(&mut self, transfer: Transfer, is_read: bool) -> Posted {
        let to = Address::new(transfer.pe, 0);
        if self.awaits_descriptor(to) {
            return Posted::Busy;
        }
        let index = match self.link_to(to) {
            Ok(index) => index,
            Err(cause) => return Posted::Failed(cause),
        };
        let partner = self.partners.get_mut(to).expect("a link has a partner");
        if partner.transfers.len() >= MOST_TRANSFERS {
            return Posted::Busy;
        }
        let id = partner.transfers.insert((transfer, is_read)) as u16;
        let (address, bytes) = (transfer.remote.address, transfer.bytes as u32);
        if is_read {
            self.links.send(index, Frame::Read { id, address, bytes }, &[]);
        } else {
            self.links.lend(index, Frame::Write { id, address, bytes }, transfer.local, transfer.bytes);
        }
        Posted::Yes
    }
}

impl Endpoint for TcpEndpoint {
    fn describe(&self) -> String {
        self.domain.description.clone()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(self.domain.clone())
    }

    fn limits(&self) -> Limits {
        Limits {
            packet: PACKET_BYTES,
            rdma_from: RDMA_FROM,
            rdma_max: RDMA_MAX,
            rdma_small: 0,
            pins_memory: false,
            atomics: NicAtomics::None,
        }
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        if self.awaits_descriptor(to) {
            return Posted::Busy;
        }
        match self.link_to(to) {
            Ok(index) if self.links.all[index].outgoing.copied_bytes >= MOST_COPIED_BYTES => Posted::Busy,
            Ok(index) => {
                self.links.send(index, Frame::Packet { bytes: packet.len() as u32 }, packet);
                Posted::Yes
            }
            Err(cause) => Posted::Failed(cause),
        }
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        self.start(transfer, false)
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        self.start(transfer, true)
    }

    /// No key is needed: only PEs of the job get past a link's first frame.
    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        let start = host_pointer(memory);
        self.registered.insert(start.addr(), bytes, ());
        Ok(Remote { address: start.expose_provenance() as u64, key: 0 })
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        self.registered.withdraw(host_pointer(memory).addr(), bytes);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        self.attend(events);
    }

    fn is_sending(&self) -> bool {
        self.links.blocked > 0
    }

    fn is_disarmed(&self) -> bool {
        self.links.unwatched.is_some()
    }

    fn prepare_sleep(&mut self) -> Sleep {
        self.attention.widen();
        self.links.watch_all();
        if self.is_disarmed() { Sleep::Briefly } else { Sleep::Until(self.links.descriptor()) }
    }
}

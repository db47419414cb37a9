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
use crate::fabric::exposed::Exposed;
use crate::fabric::{Address, Domain, Endpoint, Event, Limits, NicAtomics, Posted, Remote, Sleep, Transfer};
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

/// A PE that this one has met.
struct Partner {
    /// The link that we send on, or why there is none any more.
    link: Result<usize>,
    /// Our writes and reads, by the number that they have on the wire; true for a read.
    transfers: Slab<(Transfer, bool)>,
}

pub(super) struct TcpEndpoint {
    description: String,
    pe: usize,
    token: u64,
    addresses: Vec<SocketAddr>,
    partners: Vec<Option<Box<Partner>>>,
    listener: TcpListener,
    links: Links,
    /// Links whose callers have not said who they are, oldest first.
    strangers: VecDeque<usize>,
    exposed: Exposed<()>,
    attention: Attention,
    spare_buffers: Vec<Vec<u8>>,
}

// SAFETY: the pointers inside name segments and buffers that are lent to any thread.
unsafe impl Send for TcpEndpoint {}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Fabric, cause)
}

impl TcpEndpoint {
    pub(super) fn new(
        listener: TcpListener,
        description: String,
        pe: usize,
        addresses: Vec<SocketAddr>,
        token: u64,
    ) -> Result<Self> {
        // Two PEs that call each other at once have two connections for a moment.
        descriptors::make_room(2 * addresses.len());
        let links = Links::new(&listener)
            .map_err(|cause| failure(format_args!("cannot watch sockets: {}", socket::explain(cause))))?;
        Ok(Self {
            description,
            pe,
            token,
            partners: addresses.iter().map(|_| None).collect(),
            addresses,
            listener,
            links,
            strangers: VecDeque::new(),
            exposed: Exposed::default(),
            attention: Attention::new(),
            spare_buffers: Vec::new(),
        })
    }

    /// Whether the first post to `pe` must wait, because strangers hold the last descriptors.
    #[inline]
    fn awaits_descriptor(&mut self, pe: usize) -> bool {
        self.partners[pe].is_none() && !self.make_room(1)
    }

    /// The link to send on, which is made on first use.
    #[inline]
    fn link_to(&mut self, pe: usize) -> Result<usize> {
        match &self.partners[pe] {
            Some(partner) => partner.link.clone(),
            None => self.call(pe),
        }
    }

    #[cold]
    fn call(&mut self, pe: usize) -> Result<usize> {
        let link: Result<usize> = socket::call(self.addresses[pe])
            .and_then(|socket| self.links.add(socket, Some(pe)))
            .map_err(|cause| self.broken(pe, self.explain(cause)));
        if let Ok(index) = link {
            let hello = Frame::Hello { from: self.pe as u32, proof: frame::proof(self.token, pe) };
            self.links.send(index, hello, &[]);
        }
        self.partners[pe] = Some(Box::new(Partner { link: link.clone(), transfers: Slab::new() }));
        link
    }

    /// Adopts a connection whose caller has proved to be `pe`. If both PEs have connected, they keep the lower PE's
    /// connection, because TCP can attach its acknowledgements to replies only on the same connection.
    fn welcome(&mut self, index: usize, pe: usize) -> std::io::Result<()> {
        self.strangers.retain(|&stranger| stranger != index);
        self.links.all[index].pe = Some(pe);
        match self.partners[pe].as_deref_mut() {
            None => self.partners[pe] = Some(Box::new(Partner { link: Ok(index), transfers: Slab::new() })),
            Some(Partner { link: Ok(own), .. }) if pe < self.pe => {
                let own: usize = std::mem::replace(own, index);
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

    fn broken(&self, pe: usize, cause: String) -> Error {
        failure(format_args!("the TCP connection with {} failed: {cause}", self.addresses[pe]))
    }

    /// Closes every link to `pe`, after which nothing refers to the buffers of its transfers, and fails those.
    #[cold]
    fn lose(&mut self, pe: usize, cause: String, events: &mut Events<'_>) {
        let cause: Error = self.broken(pe, cause);
        let links = self.links.all.iter().filter(|(_, link)| link.pe == Some(pe));
        for index in links.map(|(index, _)| index).collect::<Vec<usize>>() {
            self.links.close(index);
        }
        let lost =
            self.partners[pe].replace(Box::new(Partner { link: Err(cause.clone()), transfers: Slab::new() }));
        let work_ids =
            lost.into_iter().flat_map(|lost| lost.transfers).map(|(_, (transfer, _))| Some(transfer.work_id));
        for work_id in work_ids.chain([None]) {
            events(Event::Failed { address: Some(Address::new(pe, 0)), work_id, cause: cause.clone() });
        }
    }

    fn start(&mut self, transfer: Transfer, is_read: bool) -> Posted {
        if self.awaits_descriptor(transfer.pe) {
            return Posted::Busy;
        }
        let index: usize = match self.link_to(transfer.pe) {
            Ok(index) => index,
            Err(cause) => return Posted::Failed(cause),
        };
        let partner: &mut Partner = self.partners[transfer.pe].as_mut().expect("a link has a partner");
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
        self.description.clone()
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(crate::fabric::SingleEndpoint)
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
        let pe = to.pe();
        if self.awaits_descriptor(pe) {
            return Posted::Busy;
        }
        match self.link_to(pe) {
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
        let start = memory.as_ptr();
        self.exposed.insert(start.addr(), bytes, ());
        Ok(Remote { address: start.expose_provenance() as u64, key: 0 })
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

//! The TCP back end's [`Domain`] and [`Endpoint`].

mod accept;
mod poll;
mod receive;
mod recent;
mod state;

use std::sync::Arc;

use super::frame::{Frame, PACKET_BYTES};
use crate::base::error::Result;
use crate::fabric::{
    Address, Domain, Endpoint, Event, LONGEST_OVER_SOCKETS, Limits, NicAtomics, Posted, Remote, Sleep,
    Transfer, budget, host_pointer,
};
use crate::memory::Buffer;
pub(super) use state::{TcpDomain, TcpEndpoint};

/// From this size on, a write or a read is faster than copying the data into packets.
const RDMA_FROM: usize = 32 << 10;
/// What may wait for one PE before a post is refused.
const MOST_TRANSFERS: usize = 64;
const MOST_COPIED_BYTES: usize = 2 * PACKET_BYTES;

impl Domain for TcpDomain {
    /// A further worker has no listener. It makes all of its connections, and replies come back on them.
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        budget::admit(worker, self.affordable_workers, "`ulimit -n`", self.listeners.len())?;
        Ok(Box::new(TcpEndpoint::new(self.clone(), worker, None)?))
    }
}

impl TcpEndpoint {
    fn start(&mut self, transfer: Transfer, is_read: bool) -> Posted {
        let to = Address::new(transfer.pe, 0);
        if self.awaits_descriptor(to) {
            return Posted::Busy;
        }
        let index = match self.connection_to(to) {
            Ok(index) => index,
            Err(cause) => return Posted::Failed(cause),
        };
        let partner = self.partners.get_mut(to).expect("a connection has a partner");
        if partner.transfers.len() >= MOST_TRANSFERS {
            return Posted::Busy;
        }
        let id = partner.transfers.insert((transfer, is_read)) as u16;
        let (address, bytes) = (transfer.remote.address, transfer.bytes as u32);
        if is_read {
            self.connections.send(index, Frame::Read { id, address, bytes }, &[]);
        } else {
            self.connections.lend(
                index,
                Frame::Write { id, address, bytes, is_followed: transfer.is_followed },
                (transfer.local, transfer.bytes),
                transfer.immediate.map(Frame::Immediate),
            );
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
            rdma_max: LONGEST_OVER_SOCKETS,
            rdma_small: 0,
            pins_memory: false,
            atomics: NicAtomics::None,
            is_ordered: true,
            reports_arrivals: true,
            needs_target_polling: false,
            bounce_bytes: None,
            connections: Some(usize::MAX),
            rails: 1,
        }
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        if self.awaits_descriptor(to) {
            return Posted::Busy;
        }
        match self.connection_to(to) {
            Ok(index) if self.connections.all[index].outgoing.copied_bytes >= MOST_COPIED_BYTES => {
                Posted::Busy
            }
            Ok(index) => {
                self.connections.send(index, Frame::Packet { bytes: packet.len() as u32 }, packet);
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

    /// No key is needed: only PEs of the job get past a connection's first frame.
    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        let start = host_pointer(memory, "TCP")?;
        self.registered.insert(start.addr(), bytes, ());
        Ok(Remote { address: start.expose_provenance() as u64, key: 0 })
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        self.registered.withdraw(memory.as_ptr().addr(), bytes);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        self.connections.flush_held();
        self.poll_sockets(events);
    }

    fn is_sending(&self) -> bool {
        self.connections.blocked > 0 || self.connections.held.is_some()
    }

    fn is_disarmed(&self) -> bool {
        self.connections.unwatched.is_some()
    }

    fn prepare_sleep(&mut self) -> Sleep {
        self.recent.widen();
        self.connections.flush_held();
        self.connections.watch_all();
        if self.is_disarmed() { Sleep::Briefly } else { Sleep::Until(self.connections.descriptor()) }
    }
}

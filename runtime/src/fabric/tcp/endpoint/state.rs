//! The state of an endpoint: which connection reaches each other endpoint, and how connections begin and end.

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsFd;
use std::sync::Arc;

use slab::Slab;

use super::recent::RecentArrivals;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::by_address::ByAddress;
use crate::fabric::registrations::Registrations;
use crate::fabric::tcp::connections::Connections;
use crate::fabric::tcp::frame::{self, Frame};
use crate::fabric::tcp::socket;
use crate::fabric::{Address, Event, EventHandler, Transfer, strangers};

/// What a PE's endpoints have in common.
#[derive(Clone)]
pub(crate) struct TcpDomain {
    pub description: String,
    pub pe: usize,
    pub token: u64,
    /// Where the first worker of each PE listens.
    pub listeners: Arc<[SocketAddr]>,
    pub affordable_workers: u8,
}

/// An endpoint that this one has exchanged frames with.
pub(super) struct Partner {
    /// The connection that we send on, or why there is none any more.
    pub(super) connection: Result<usize>,
    /// The other side's connection, to which we move once no write could be overtaken on it.
    pub(super) successor: Option<usize>,
    /// Our writes and reads, by the number that they have on the wire; true for a read.
    pub(super) transfers: Slab<(Transfer, bool)>,
}

pub(crate) struct TcpEndpoint {
    pub(super) domain: TcpDomain,
    pub(super) address: Address,
    pub(super) partners: ByAddress<Box<Partner>>,
    pub(super) listener: Option<TcpListener>,
    /// How many connections the limit on open files has been raised for.
    pub(super) reserved_descriptors: usize,
    pub(super) connections: Connections,
    /// Connections whose callers have not said who they are, oldest first.
    pub(super) strangers: VecDeque<usize>,
    pub(super) registered: Registrations<()>,
    pub(super) recent: RecentArrivals,
    pub(super) spare_buffers: Vec<Vec<u8>>,
}

// SAFETY: the pointers inside name segments and buffers that are lent to any thread.
unsafe impl Send for TcpEndpoint {}

pub(super) fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Fabric, cause)
}

impl TcpEndpoint {
    pub(crate) fn new(domain: TcpDomain, worker: usize, listener: Option<TcpListener>) -> Result<Self> {
        // Two PEs that call each other at once have two connections for a moment.
        let reserved_descriptors = 2 * domain.listeners.len();
        if listener.is_some() {
            descriptors::make_room(reserved_descriptors);
        }
        let connections = Connections::new(listener.as_ref())
            .map_err(|cause| failure(format_args!("cannot watch sockets: {}", socket::explain(cause))))?;
        Ok(Self {
            address: Address::new(domain.pe, worker),
            partners: ByAddress::new(domain.listeners.len()),
            domain,
            listener,
            reserved_descriptors,
            connections,
            strangers: VecDeque::new(),
            registered: Registrations::default(),
            recent: RecentArrivals::new(),
            spare_buffers: Vec::new(),
        })
    }

    #[inline]
    pub(super) fn n_pes(&self) -> usize {
        self.domain.listeners.len()
    }

    /// Returns the partner that this one replaces.
    pub(super) fn set_partner(
        &mut self,
        address: Address,
        connection: Result<usize>,
    ) -> Option<Box<Partner>> {
        self.partners
            .insert(address, Box::new(Partner { connection, successor: None, transfers: Slab::new() }))
    }

    /// Whether the first post to `to` must wait, because strangers hold the last descriptors.
    #[inline]
    pub(super) fn awaits_descriptor(&mut self, to: Address) -> bool {
        self.partners.get(to).is_none() && !self.make_room(1)
    }

    /// The connection to send on, which is made on first use.
    #[inline]
    pub(super) fn connection_to(&mut self, to: Address) -> Result<usize> {
        match self.partners.get(to) {
            Some(partner) => partner.connection.clone(),
            None => self.call(to),
        }
    }

    #[cold]
    pub(super) fn call(&mut self, to: Address) -> Result<usize> {
        if to.worker() != 0 {
            return Err(self.broken(to, "that worker has never connected".to_owned()));
        }
        let connection = socket::call(self.domain.listeners[to.pe()])
            .and_then(|socket| self.connections.add(socket, Some(to)))
            .map_err(|cause| self.broken(to, self.explain(cause)));
        if let Ok(index) = connection {
            let hello = Frame::Hello { from: self.address, proof: frame::proof(self.domain.token, to.pe()) };
            self.connections.send(index, hello, &[]);
        }
        self.set_partner(to, connection.clone());
        connection
    }

    /// Adopts a connection whose caller has proved to be `from`. If two PEs have called each other, they keep the lower
    /// PE's connection, because TCP can attach its acknowledgements to replies only on the same connection.
    pub(super) fn welcome(&mut self, index: usize, from: Address) -> io::Result<()> {
        self.strangers.retain(|&stranger| stranger != index);
        self.connections.all[index].remote = Some(from);
        let is_preferred = from.pe() < self.address.pe();
        match self.partners.get_mut(from).map(Box::as_mut) {
            None => _ = self.set_partner(from, Ok(index)),
            Some(Partner { connection: Ok(_), successor, .. }) if is_preferred => {
                *successor = Some(index);
                self.move_to_successor(from);
            }
            Some(Partner { connection: Ok(_), .. }) => {}
            Some(Partner { connection: Err(_), .. }) => {
                return Err(io::Error::other("an earlier one was lost"));
            }
        }
        Ok(())
    }

    /// Retires our own connection to `remote`, if it has a successor and carries no transfer.
    pub(super) fn move_to_successor(&mut self, remote: Address) {
        if let Some(Partner { connection: Ok(own), successor, transfers }) =
            self.partners.get_mut(remote).map(Box::as_mut)
            && let Some(successor) = successor.take_if(|_| transfers.is_empty())
        {
            let own = std::mem::replace(own, successor);
            self.connections.all[own].is_retiring = true;
            self.connections.flush(own);
        }
    }

    pub(super) fn broken(&self, remote: Address, cause: String) -> Error {
        failure(format_args!(
            "the TCP connection with {} failed: {cause}",
            self.domain.listeners[remote.pe()]
        ))
    }

    /// Closes every connection to `remote` and fails its transfers. Nothing refers to their buffers afterwards.
    #[cold]
    pub(super) fn lose(&mut self, remote: Address, cause: String, events: &mut EventHandler<'_>) {
        let cause = self.broken(remote, cause);
        let connections =
            self.connections.all.iter().filter(|(_, connection)| connection.remote == Some(remote));
        for index in connections.map(|(index, _)| index).collect::<Vec<usize>>() {
            self.connections.close(index);
        }
        let lost = self.set_partner(remote, Err(cause.clone()));
        let work_ids =
            lost.into_iter().flat_map(|lost| lost.transfers).map(|(_, (transfer, _))| Some(transfer.work_id));
        for work_id in work_ids.chain([None]) {
            events(Event::Failed { address: Some(remote), work_id, cause: cause.clone() });
        }
    }

    /// Drops idle strangers until `wanted` descriptors are free. Returns false if fewer are free, and it is worth
    /// waiting because some callers may still turn out to be strangers.
    pub(super) fn make_room(&mut self, wanted: usize) -> bool {
        while !self.strangers.is_empty() && descriptors::spare(wanted) < wanted {
            let is_idle = |&index: &usize| strangers::is_idle(self.connections.all[index].socket.as_fd());
            let Some(idle) = self.strangers.iter().copied().find(is_idle) else { return false };
            self.dismiss(idle);
        }
        true
    }

    pub(super) fn dismiss(&mut self, stranger: usize) {
        self.strangers.retain(|&other| other != stranger);
        self.connections.close(stranger);
    }

    /// The cause of a failed call on a socket, with its remedy.
    pub(super) fn explain(&self, cause: io::Error) -> String {
        if descriptors::is_exhaustion(&cause) {
            return strangers::describe_shortage(self.n_pes());
        }
        socket::explain(cause)
    }
}

//! Where the first worker of each PE receives greetings, in six bytes for each PE.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};

pub(super) struct Directory {
    hosts: Vec<IpAddr>,
    /// For each PE, the index of its host and its UDP port.
    host_of: Vec<u32>,
    port_of: Vec<u16>,
}

impl Directory {
    pub(super) fn new(sockets: impl Iterator<Item = SocketAddr> + Clone) -> Self {
        let hosts = Vec::from_iter(sockets.clone().map(|socket| socket.ip()).collect::<BTreeSet<_>>());
        let index = |socket: SocketAddr| hosts.partition_point(|host| *host < socket.ip()) as u32;
        let (host_of, port_of) = sockets.map(|socket| (index(socket), socket.port())).unzip();
        Self { hosts, host_of, port_of }
    }

    pub(super) fn n_pes(&self) -> usize {
        self.port_of.len()
    }

    pub(super) fn socket(&self, pe: usize) -> SocketAddr {
        SocketAddr::new(self.hosts[self.host_of[pe] as usize], self.port_of[pe])
    }
}

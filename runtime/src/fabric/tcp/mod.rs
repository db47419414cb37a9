//! The native back end for any IP network: each worker has one TCP connection to each PE that it uses.

mod connections;
mod endpoint;
mod frame;
mod outgoing;
mod pipe;
mod socket;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};

use super::devices::LOOPBACK;
use super::{Candidate, Endpoint, Opener, Rank, Unconnected, budget};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::ip;
use endpoint::{TcpDomain, TcpEndpoint};

const FABRIC: &str = "tcp";

/// One candidate for each interface that is running and has an address. The survey adds its network and rate.
pub(super) fn candidates(links: &BTreeMap<String, ip::Link>) -> Vec<Candidate> {
    let running = links.iter().filter(|(_, link)| link.is_running);
    let interfaces = Vec::from_iter(running.map(|(name, link)| (name.clone(), link.address)));
    if interfaces.is_empty() {
        return vec![Candidate::absent(FABRIC, Rank::Sockets, "no network interface is up with an address")];
    }
    let candidate = |(device, address): (String, IpAddr)| {
        let name = device.clone();
        let opener: Opener = Box::new(move |n_pes| Ok(Box::new(Listening::on(&name, address, n_pes)?)));
        Candidate {
            fabric: FABRIC.to_owned(),
            rank: Rank::Sockets,
            sysfs: ip::sysfs(&device),
            network: String::new(),
            rate: None,
            opener: ip::check_tcp_interface(&device).map(|()| opener),
            device,
        }
    };
    interfaces.into_iter().map(candidate).collect()
}

/// An endpoint that reaches only the PEs of this node.
pub(crate) fn listen_on_loopback(n_pes: usize) -> Result<Box<dyn Unconnected>> {
    Ok(Box::new(Listening::on(LOOPBACK, Ipv4Addr::LOCALHOST.into(), n_pes)?))
}

struct Listening {
    listener: TcpListener,
    address: SocketAddr,
    description: String,
    affordable_workers: u8,
}

impl Listening {
    fn on(device: &str, ip: IpAddr, n_pes: usize) -> Result<Self> {
        let (listener, address) = socket::listen(ip).map_err(|cause| {
            Error::new(ErrorKind::Fabric, format_args!("cannot listen on {ip}: {}", socket::explain(cause)))
        })?;
        let description = format!("{FABRIC} on {device} ({address})");
        Ok(Self { listener, address, description, affordable_workers: budget::workers_by_descriptors(n_pes) })
    }
}

impl Unconnected for Listening {
    fn address(&self) -> Vec<u8> {
        [&[self.affordable_workers], self.address.to_string().as_bytes()].concat()
    }

    fn connect(self: Box<Self>, pe: usize, addresses: &[Vec<u8>], token: u64) -> Result<Box<dyn Endpoint>> {
        let parse = |(pe, published): (usize, &Vec<u8>)| {
            let address = published.get(1..).and_then(|text| String::from_utf8_lossy(text).parse().ok());
            address.ok_or_else(|| Error::new(ErrorKind::Fabric, format_args!("PE {pe} has no TCP address")))
        };
        let domain = TcpDomain {
            description: self.description,
            pe,
            token,
            listeners: addresses.iter().enumerate().map(parse).collect::<Result<_>>()?,
            affordable_workers: addresses.iter().map(|published| published[0]).min().unwrap_or(0),
        };
        Ok(Box::new(TcpEndpoint::new(domain, 0, Some(self.listener))?))
    }
}

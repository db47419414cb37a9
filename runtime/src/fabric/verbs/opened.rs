//! A port that is open, before the other PEs are known.

use std::net::{IpAddr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rustix::process::{Resource, getrlimit};

use super::adapter::Adapter;
use super::endpoint::{VerbsDomain, VerbsEndpoint};
use super::gid::GidKind;
use super::hardware::Hardware;
use super::port::Port;
use super::sizes::{CONNECTION_BYTES, PACKET_BYTES, Sizes};
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::ip::host_address;
use crate::fabric::{Endpoint, Limits, NicAtomics, Unconnected, budget};

/// Long enough for the full bandwidth, and short enough that registering the next piece of a private
/// buffer overlaps the transfer, within a small locked-memory limit.
const LONGEST_TRANSFER: u32 = 2 << 20;
/// From the weakest to the strongest.
const ATOMICS: [NicAtomics; 3] = [NicAtomics::None, NicAtomics::AdapterOnly, NicAtomics::Coherent];

/// What every PE learns about every other at start-up.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Published {
    ip: [u8; 16],
    longest_transfer: u32,
    affordable_workers: u32,
    udp_port: u16,
    is_infiniband: u8,
    atomics: u8,
}

impl Published {
    fn socket(&self) -> SocketAddr {
        SocketAddr::new(Ipv6Addr::from(self.ip).to_canonical(), self.udp_port)
    }

    fn network(&self) -> (&'static str, &'static str) {
        (
            if self.is_infiniband == 1 { "InfiniBand" } else { "RoCE" },
            if self.socket().is_ipv4() { "IPv4" } else { "IPv6" },
        )
    }
}

pub(super) struct Opened {
    hardware: Hardware,
    socket: UdpSocket,
    address: Published,
}

impl Opened {
    pub(super) fn new(port: Port, n_pes: usize) -> Result<Self> {
        let ip = port.gid.routable_address().or_else(host_address).ok_or_else(|| {
            Error::new(
                ErrorKind::Fabric,
                "connections are made over IP, and this node has no routable IPv4 address",
            )
        })?;
        let adapter = Arc::new(Adapter::open(port)?);
        let (hardware, socket) = Hardware::open(&adapter, Sizes::FIRST, ip)?;
        let udp_port =
            socket.local_addr().map_err(|cause| Sizes::FIRST.explain("name a UDP socket", cause))?.port();
        let port = &adapter.port;
        let address = Published {
            ip: match ip {
                IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
                IpAddr::V6(ip) => ip.octets(),
            },
            longest_transfer: port.link.max_msg_sz.min(LONGEST_TRANSFER),
            affordable_workers: affordable_workers(port, n_pes).into(),
            udp_port,
            is_infiniband: u8::from(port.gid.protocol == GidKind::InfiniBand),
            atomics: ATOMICS.iter().take_while(|kind| **kind != port.atomics()).count() as u8,
        };
        Ok(Self { hardware, socket, address })
    }
}

/// How many further workers fit this PE's locked memory and the device's queue pairs, if all PEs open as many.
fn affordable_workers(port: &Port, n_pes: usize) -> u8 {
    // A worker calls every PE, and the worker with its number on every PE calls this one.
    let connections = 2 * n_pes;
    let limit = getrlimit(Resource::Memlock).current.unwrap_or(u64::MAX) as usize;
    let by_memory =
        budget::workers_within(limit, Sizes::FURTHER.locked_bytes() + connections * CONNECTION_BYTES);
    // SAFETY: it only returns a number.
    let cpus = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
    // The PEs of a node share the device, and there are seldom more of them than CPUs.
    by_memory.min(budget::workers_within(port.abilities.max_qp as usize, connections * n_pes.min(cpus)))
}

impl Unconnected for Opened {
    fn address(&self) -> Vec<u8> {
        bytemuck::bytes_of(&self.address).to_vec()
    }

    fn connect(self: Box<Self>, pe: usize, addresses: &[Vec<u8>], token: u64) -> Result<Box<dyn Endpoint>> {
        let mut weakest = self.address;
        let mut sockets = Vec::with_capacity(addresses.len());
        for (other, bytes) in addresses.iter().enumerate() {
            let refuse = |cause: &str| Error::new(ErrorKind::Fabric, format_args!("PE {other} {cause}"));
            let address: Published = bytemuck::try_pod_read_unaligned(bytes)
                .map_err(|_| refuse("gave a malformed verbs address; run the same build on every node"))?;
            let (theirs, ours) = (address.network(), self.address.network());
            if theirs != ours {
                return Err(refuse(&format!(
                    "uses {} with {}, but PE {pe} uses {} with {}; choose ports of one network with TALLY_DEVICES",
                    theirs.0, theirs.1, ours.0, ours.1
                )));
            }
            weakest.atomics = weakest.atomics.min(address.atomics);
            weakest.longest_transfer = weakest.longest_transfer.min(address.longest_transfer);
            weakest.affordable_workers = weakest.affordable_workers.min(address.affordable_workers);
            sockets.push(address.socket());
        }
        let limits = Limits {
            packet: PACKET_BYTES,
            rdma_from: PACKET_BYTES,
            rdma_max: weakest.longest_transfer as usize,
            rdma_small: PACKET_BYTES,
            pins_memory: true,
            atomics: ATOMICS[usize::from(weakest.atomics)],
            is_ordered: false,
            reports_arrivals: false,
            needs_target_polling: false,
            bounce_bytes: None,
            connections: Some(usize::MAX),
            rails: 1,
        };
        let domain = VerbsDomain {
            adapter: self.hardware.buffers.adapter.clone(),
            pe,
            token,
            sockets: sockets.into(),
            limits,
            affordable_workers: weakest.affordable_workers as u8,
        };
        Ok(Box::new(VerbsEndpoint::new(domain, 0, self.hardware, self.socket)))
    }
}

//! A port that is open, before the other PEs are known.

use std::net::{IpAddr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rustix::process::{Resource, getrlimit};

use super::adapter::Adapter;
use super::directory::Directory;
use super::endpoint::{VerbsDomain, VerbsEndpoint};
use super::hardware::Hardware;
use super::network::Network;
use super::port::Port;
use super::sizes::{BOUNCE_BYTES, PACKET_BYTES, Sizes};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::ip::host_address;
use crate::fabric::{Endpoint, Limits, NicAtomics, Unconnected, budget};

/// Long enough for the full bandwidth of a link.
const LONGEST_TRANSFER: u32 = 2 << 20;
/// From the weakest to the strongest.
const ATOMICS: [NicAtomics; 3] = [NicAtomics::None, NicAtomics::AdapterOnly, NicAtomics::Coherent];

/// What every PE learns about every other at start-up.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Published {
    ip: [u8; 16],
    longest_transfer: u32,
    queue_pairs: u32,
    network: Network,
    udp_port: u16,
    affordable_workers: u16,
    atomics: u16,
}

impl Published {
    fn socket(&self) -> SocketAddr {
        SocketAddr::new(Ipv6Addr::from(self.ip).to_canonical(), self.udp_port)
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
        let sizes = Sizes::of_first_worker(&port.abilities, n_pes);
        let adapter = Arc::new(Adapter::open(port, sizes, n_pes)?);
        let (hardware, socket) = Hardware::open(&adapter, sizes, ip)?;
        let udp_port = socket.local_addr().map_err(|cause| sizes.explain("name a UDP socket", cause))?.port();
        let port = &adapter.port;
        let address = Published {
            ip: match ip {
                IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
                IpAddr::V6(ip) => ip.octets(),
            },
            longest_transfer: port.link.max_msg_sz.min(LONGEST_TRANSFER),
            affordable_workers: affordable_workers(port, n_pes).into(),
            udp_port,
            queue_pairs: port.abilities.max_qp as u32,
            network: port.network(),
            atomics: ATOMICS.iter().take_while(|kind| **kind != port.atomics()).count() as u16,
        };
        Ok(Self { hardware, socket, address })
    }
}

/// How many further workers fit this PE's locked memory and the device's queue pairs, if all PEs open as many.
fn affordable_workers(port: &Port, n_pes: usize) -> u8 {
    // A worker calls every PE, and the worker with its number on every PE calls this one.
    let connections = 2 * n_pes;
    let limit = getrlimit(Resource::Memlock).current.unwrap_or(u64::MAX) as usize;
    let sizes = Sizes::of_further_worker(&port.abilities, n_pes);
    let by_memory =
        budget::workers_within(limit, sizes.locked_bytes() + connections * sizes.connection_bytes());
    // SAFETY: it only returns a number.
    let cpus = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
    // The PEs of a node share the device, and there are seldom more of them than CPUs.
    by_memory.min(budget::workers_within(port.abilities.max_qp as usize, connections * n_pes.min(cpus)))
}

/// Fails unless `pe` can reach every other PE. A connection that is refused on the wire would only time out.
fn check_reach(pe: usize, ours: &Network, all: &[Published]) -> Result<()> {
    let refuse = |cause: String| Err(Error::new(ErrorKind::Fabric, cause));
    let has_full_member = all.iter().any(|address| !address.network.is_limited_member());
    for (other, Published { network: theirs, .. }) in all.iter().enumerate().filter(|(other, _)| *other != pe)
    {
        if !ours.is_same(theirs) {
            return refuse(format!(
                "PE {other} is on {theirs}, but PE {pe} is on {ours}; choose one network with TALLY_DEVICES, \
                 TALLY_PKEY or TALLY_GID_INDEX"
            ));
        }
        // PEs that share a port usually reach each other through memory, but not if the whole job shares it.
        let is_needed = !ours.is_same_port(theirs) || !has_full_member;
        if ours.is_limited_member() && theirs.is_limited_member() && is_needed {
            return refuse(format!(
                "PEs {pe} and {other} are both limited members of {ours}, and so cannot reach each other; name \
                 another partition with TALLY_PKEY, or have the subnet manager grant full membership"
            ));
        }
    }
    Ok(())
}

impl Unconnected for Opened {
    fn address(&self) -> Vec<u8> {
        bytemuck::bytes_of(&self.address).to_vec()
    }

    fn connect(self: Box<Self>, pe: usize, addresses: &[Vec<u8>], token: u64) -> Result<Box<dyn Endpoint>> {
        let decode = |(other, bytes): (usize, &Vec<u8>)| {
            bytemuck::try_pod_read_unaligned(bytes).map_err(|_| {
                let advice = "run the same build on every node";
                Error::new(
                    ErrorKind::Fabric,
                    format_args!("PE {other} gave a malformed verbs address; {advice}"),
                )
            })
        };
        let all = addresses.iter().enumerate().map(decode).collect::<Result<Vec<Published>>>()?;
        check_reach(pe, &self.address.network, &all)?;
        let mut weakest = self.address;
        for address in &all {
            weakest.atomics = weakest.atomics.min(address.atomics);
            weakest.longest_transfer = weakest.longest_transfer.min(address.longest_transfer);
            weakest.queue_pairs = weakest.queue_pairs.min(address.queue_pairs);
            weakest.affordable_workers = weakest.affordable_workers.min(address.affordable_workers);
        }
        let limits = Limits {
            packet: PACKET_BYTES,
            rdma_from: PACKET_BYTES,
            rdma_max: weakest.longest_transfer as usize,
            rdma_small: PACKET_BYTES,
            pins_memory: true,
            atomics: ATOMICS[usize::from(weakest.atomics)],
            is_ordered: true,
            reports_arrivals: true,
            needs_target_polling: false,
            bounce_bytes: Some(BOUNCE_BYTES),
            connections: Some(weakest.queue_pairs as usize),
            rails: 1,
        };
        let domain = VerbsDomain {
            adapter: self.hardware.buffers.adapter.clone(),
            pe,
            token,
            directory: Arc::new(Directory::new(all.iter().map(Published::socket))),
            limits,
            affordable_workers: weakest.affordable_workers as u8,
        };
        Ok(Box::new(VerbsEndpoint::new(domain, 0, self.hardware, self.socket)))
    }
}

//! A port that is open, before the other PEs are known.

use std::io;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, UdpSocket};
use std::os::fd::{AsFd, OwnedFd};

use bytemuck::{Pod, Zeroable};
use rustix::event::epoll;

use super::adapter::{Adapter, start_error};
use super::buffers::Buffers;
use super::buffers::PACKET_BYTES;
use super::endpoint::{Hardware, VerbsEndpoint};
use super::fork;
use super::gid::Protocol;
use super::handshake::Handshake;
use super::port::Port;
use super::queue_pair::QueuePair;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::ip::host_address;
use crate::fabric::{Endpoint, Limits, NicAtomics, Unconnected};

/// Inline sizes to try, since a device does not tell its own. The first fills a request of 256 bytes.
const INLINE_SIZES: [usize; 3] = [220, 92, 28];
/// Long enough for the full bandwidth, and short enough that registering the next piece of a private
/// buffer overlaps the transfer, within a small locked-memory limit.
const LONGEST_TRANSFER: u32 = 2 << 20;
/// From the weakest to the strongest.
const ATOMICS: [NicAtomics; 3] = [NicAtomics::None, NicAtomics::AdapterOnly, NicAtomics::Coherent];

/// What every PE learns about every other at start-up.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Address {
    ip: [u8; 16],
    longest_transfer: u32,
    udp_port: u16,
    is_infiniband: u8,
    atomics: u8,
}

impl Address {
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
    address: Address,
}

impl Opened {
    pub(super) fn new(port: Port) -> Result<Self> {
        let ip: IpAddr = port.gid.routable_address().or_else(host_address).ok_or_else(|| {
            Error::new(
                ErrorKind::Fabric,
                "connections are made over IP, and this node has no routable IPv4 address",
            )
        })?;
        let may_register_private: bool = fork::protect();
        let adapter = Adapter::open(port)?;
        // SAFETY: `Hardware` drops the buffers before the adapter, as does an error here.
        let buffers = unsafe { Buffers::new(adapter.domain.raw(), may_register_private) }
            .map_err(|cause| start_error("register buffers", cause))?;
        let inline_bytes: usize =
            find_inline_size(&adapter).map_err(|cause| start_error("create a queue pair", cause))?;
        let (socket, udp_port, wake_up) = listen(ip, &adapter).map_err(|cause| {
            Error::new(ErrorKind::Fabric, format_args!("cannot open a UDP socket on {ip}: {cause}"))
        })?;
        let port: &Port = &adapter.port;
        let address = Address {
            ip: match ip {
                IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
                IpAddr::V6(ip) => ip.octets(),
            },
            longest_transfer: port.link.max_msg_sz.min(LONGEST_TRANSFER),
            udp_port,
            is_infiniband: u8::from(port.gid.protocol == Protocol::InfiniBand),
            atomics: ATOMICS.iter().take_while(|kind| **kind != port.atomics()).count() as u8,
        };
        Ok(Self { hardware: Hardware { buffers, adapter, wake_up, inline_bytes }, socket, address })
    }
}

fn find_inline_size(adapter: &Adapter) -> io::Result<usize> {
    // SAFETY: the queue pair is dropped at once.
    let attempt = |bytes: usize| unsafe { QueuePair::new(adapter, bytes) }.map(|_| bytes);
    INLINE_SIZES.into_iter().find_map(|bytes| attempt(bytes).ok()).map_or_else(|| attempt(0), Ok)
}

/// The socket for greetings, its port, and one descriptor that stands for it and for completions.
fn listen(ip: IpAddr, adapter: &Adapter) -> io::Result<(UdpSocket, u16, OwnedFd)> {
    let socket = descriptors::open!(UdpSocket::bind((ip, 0)))?;
    socket.set_nonblocking(true)?;
    let wake_up = descriptors::open!(epoll::create(epoll::CreateFlags::CLOEXEC))?;
    for source in [socket.as_fd(), adapter.channel()] {
        epoll::add(&wake_up, source, epoll::EventData::new_u64(0), epoll::EventFlags::IN)?;
    }
    let udp_port: u16 = socket.local_addr()?.port();
    Ok((socket, udp_port, wake_up))
}

impl Unconnected for Opened {
    fn address(&self) -> Vec<u8> {
        bytemuck::bytes_of(&self.address).to_vec()
    }

    fn connect(self: Box<Self>, pe: usize, addresses: &[Vec<u8>], token: u64) -> Result<Box<dyn Endpoint>> {
        let mut weakest: Address = self.address;
        let mut sockets: Vec<SocketAddr> = Vec::with_capacity(addresses.len());
        for (other, bytes) in addresses.iter().enumerate() {
            let refuse = |cause: &str| Error::new(ErrorKind::Fabric, format_args!("PE {other} {cause}"));
            let address: Address = bytemuck::try_pod_read_unaligned(bytes)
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
            sockets.push(address.socket());
        }
        let limits = Limits {
            packet: PACKET_BYTES,
            rdma_from: PACKET_BYTES,
            rdma_max: weakest.longest_transfer as usize,
            rdma_small: PACKET_BYTES,
            pins_memory: true,
            atomics: ATOMICS[usize::from(weakest.atomics)],
        };
        let handshake = Handshake::new(self.socket, sockets, pe, token);
        Ok(Box::new(VerbsEndpoint::new(self.hardware, handshake, addresses.len(), limits)))
    }
}

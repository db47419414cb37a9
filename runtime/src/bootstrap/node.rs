//! The PEs of one node, joined by sockets to one of them, the hub.
//!
//! A node is the set of PEs that can reach the same abstract Unix socket. Such a socket belongs to one kernel and one
//! network namespace, so containers are told apart whatever their host names. It also leaves no file behind.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};

use super::admission::{HubGreeting, admit};
use super::error::launch_error;
use super::launcher::Launcher;
use super::socket::{NodeSocket, is_same_user, meeting_error, send_all};
use crate::base::error::{Error, Result};
use crate::base::os::descriptors;

/// How long the hub may take between binding its socket and listening on it.
const ELECTION_TIMEOUT: Duration = Duration::from_secs(30);

/// Random numbers that only the job's PEs learn, from their launcher.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Rendezvous {
    /// Part of the socket's name, which anybody on the machine can list.
    name: u64,
    /// Admits a PE to its node. Unlike the token, it never crosses the data network.
    pub(super) password: [u64; 2],
    pub(super) token: u64,
}

/// A secret.
pub(super) fn random<T: Pod>() -> Result<T> {
    let mut secret = T::zeroed();
    let bytes = bytemuck::bytes_of_mut(&mut secret);
    rustix::io::retry_on_intr(|| rustix::rand::getrandom(&mut *bytes, rustix::rand::GetRandomFlags::empty()))
        .map_err(|cause| launch_error(format_args!("cannot draw the job's secret: getrandom: {cause}")))?;
    Ok(secret)
}

impl Rendezvous {
    pub(super) fn address(&self, virtual_node: Option<u32>) -> io::Result<SocketAddr> {
        let mut place = DefaultHasher::new();
        (rustix::system::uname().nodename(), rustix::process::geteuid(), virtual_node).hash(&mut place);
        SocketAddr::from_abstract_name(format!("tally-{:016x}-{:016x}", self.name, place.finish()))
    }
}

pub(super) struct LocalNode {
    pub(super) pe: usize,
    pub(super) hub: usize,
    /// On the hub, a socket to each other PE in ascending order. On any other PE, the one socket to the hub.
    pub(super) sockets: Vec<NodeSocket>,
}

enum ElectedAs {
    Hub(UnixListener),
    Member(UnixStream),
}

impl LocalNode {
    pub(super) fn alone() -> Self {
        Self { pe: 0, hub: 0, sockets: Vec::new() }
    }

    /// Collective over the job. Also returns the node's PEs, ascending.
    pub(super) fn form(
        launcher: &dyn Launcher,
        rendezvous: &Rendezvous,
        virtual_node: Option<u32>,
    ) -> Result<(Self, Vec<u32>)> {
        let pe = launcher.pe();
        let role = rendezvous.address(virtual_node).and_then(|address| elect(&address));
        match role.map_err(meeting_error)? {
            ElectedAs::Hub(listener) => {
                let node = Self { pe, hub: pe, sockets: admit(launcher, listener, rendezvous.password)? };
                let mut members: Vec<u32> = node.sockets.iter().map(|socket| socket.pe as u32).collect();
                members.push(pe as u32);
                node.broadcast(bytemuck::cast_slice(&members))?;
                members.sort_unstable();
                Ok((node, members))
            }
            ElectedAs::Member(stream) => {
                if !is_same_user(&stream) {
                    return Err(launch_error("another user holds this job's socket; start the job again"));
                }
                let greeting = HubGreeting { password: rendezvous.password, pe: pe as u64 };
                send_all(stream.as_fd(), bytemuck::bytes_of(&greeting)).map_err(meeting_error)?;
                launcher.enter_fence()?;
                let mut socket = NodeSocket { pe, stream };
                let roll = socket.read_message().map_err(meeting_error)?;
                launcher.leave_fence()?;
                let mut members = words(&roll);
                socket.pe = members.last().map_or(pe, |&hub| hub as usize);
                members.sort_unstable();
                Ok((Self { pe, hub: socket.pe, sockets: vec![socket] }, members))
            }
        }
    }

    pub(super) fn is_hub(&self) -> bool {
        self.pe == self.hub
    }

    /// Called on the hub. Returns its own part and one message from each other PE, in the order of the PEs.
    pub(super) fn gather(&self, own: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut parts: Vec<Vec<u8>> = self.sockets.iter().map(NodeSocket::receive).collect::<Result<_>>()?;
        parts.insert(self.sockets.partition_point(|socket| socket.pe < self.pe), own.to_vec());
        Ok(parts)
    }

    /// Sends on every socket: from the hub to all other PEs, or from another PE to the hub.
    pub(super) fn broadcast(&self, message: &[u8]) -> Result<()> {
        self.sockets.iter().try_for_each(|socket| socket.send(message))
    }

    pub(super) fn receive_from_hub(&self) -> Result<Vec<u8>> {
        self.sockets[0].receive()
    }

    pub(super) fn share_descriptor(&self, make: impl FnOnce() -> Result<OwnedFd>) -> Result<OwnedFd> {
        if self.is_hub() {
            let made = make();
            self.broadcast(made.as_ref().err().map(Error::to_string).unwrap_or_default().as_bytes())?;
            let descriptor = made?;
            self.sockets.iter().try_for_each(|socket| socket.send_descriptor(descriptor.as_fd()))?;
            return Ok(descriptor);
        }
        match self.receive_from_hub()?.as_slice() {
            [] => self.sockets[0].receive_descriptor(),
            failure => {
                Err(launch_error(format_args!("on PE {}: {}", self.hub, String::from_utf8_lossy(failure))))
            }
        }
    }
}

pub(super) fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks_exact(size_of::<u32>()).map(bytemuck::pod_read_unaligned).collect()
}

/// The first PE to bind the address is the hub.
fn elect(address: &SocketAddr) -> io::Result<ElectedAs> {
    let started = Instant::now();
    loop {
        match descriptors::open!(UnixListener::bind_addr(address)) {
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => {}
            bound => return bound.map(ElectedAs::Hub),
        }
        match descriptors::open!(UnixStream::connect_addr(address)) {
            // The hub has bound the address, but is not listening yet.
            Err(cause)
                if matches!(cause.kind(), ErrorKind::ConnectionRefused | ErrorKind::Interrupted)
                    && started.elapsed() < ELECTION_TIMEOUT =>
            {
                std::thread::sleep(Duration::from_micros(100));
            }
            connected => return connected.map(ElectedAs::Member),
        }
    }
}

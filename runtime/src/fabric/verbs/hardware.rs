//! The queues, buffers and descriptors of one endpoint.

use std::io;
use std::net::{IpAddr, UdpSocket};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use rustix::event::epoll;

use super::adapter::Adapter;
use super::buffers::Buffers;
use super::port::Port;
use super::queue_pair::QueuePair;
use super::queues::Queues;
use super::sizes::Sizes;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::memlock;

/// Inline sizes to try, since a device does not tell its own. The first fills a write request of 256 bytes.
const INLINE_SIZES: [usize; 3] = [220, 92, 28];

/// Fields are released in this order, and the buffers keep the adapter open.
pub(super) struct Hardware {
    pub queues: Queues,
    pub buffers: Buffers,
    /// Readable when a greeting or an armed completion arrives.
    pub wake_up: OwnedFd,
    pub inline_bytes: usize,
    pub sizes: Sizes,
}

impl Hardware {
    /// Also returns the socket for greetings, which is bound to `ip`.
    pub(super) fn open(adapter: &Arc<Adapter>, sizes: Sizes, ip: IpAddr) -> Result<(Self, UdpSocket)> {
        // SAFETY: the caller keeps the adapter during this call, and the buffers keep it afterwards.
        let queues = unsafe { Queues::new(adapter, sizes) }?;
        let buffers =
            Buffers::new(adapter, sizes).map_err(|cause| sizes.explain("register buffers", cause))?;
        let inline_bytes = find_inline_size(adapter, &queues, sizes.depth)
            .map_err(|cause| explain_lack_of_queue_pair(&adapter.port, sizes, cause))?;
        let (socket, wake_up) = listen(ip, &queues).map_err(|cause| {
            Error::new(ErrorKind::Fabric, format_args!("cannot open a UDP socket on {ip}: {cause}"))
        })?;
        Ok((Self { queues, buffers, wake_up, inline_bytes, sizes }, socket))
    }

    pub(super) fn port(&self) -> &Port {
        &self.buffers.adapter.port
    }
}

/// Drivers give one error number for a full adapter and for the locked-memory limit, so this names both remedies.
pub(super) fn explain_lack_of_queue_pair(port: &Port, sizes: Sizes, cause: io::Error) -> Error {
    Error::new(
        ErrorKind::Resource,
        format_args!(
            "cannot make a queue pair: {cause}. The adapter holds {} for all processes of its node; if they are \
             used up, lower TALLY_CONNECTIONS or TALLY_WORKERS. Each also locks {} KiB, and {}",
            port.abilities.max_qp,
            sizes.connection_bytes() >> 10,
            memlock::advice()
        ),
    )
}

fn find_inline_size(adapter: &Adapter, queues: &Queues, depth: usize) -> io::Result<usize> {
    // SAFETY: the queue pair is dropped at once.
    let attempt = |bytes: usize| unsafe { QueuePair::new(adapter, queues, depth, bytes) }.map(|_| bytes);
    INLINE_SIZES.into_iter().find_map(|bytes| attempt(bytes).ok()).map_or_else(|| attempt(0), Ok)
}

/// The socket for greetings, and one descriptor that stands for it and for completions.
fn listen(ip: IpAddr, queues: &Queues) -> io::Result<(UdpSocket, OwnedFd)> {
    let socket = descriptors::open!(UdpSocket::bind((ip, 0)))?;
    socket.set_nonblocking(true)?;
    let wake_up = descriptors::open!(epoll::create(epoll::CreateFlags::CLOEXEC))?;
    for source in [socket.as_fd(), queues.channel()] {
        epoll::add(&wake_up, source, epoll::EventData::new_u64(0), epoll::EventFlags::IN)?;
    }
    Ok((socket, wake_up))
}

//! Passes a descriptor from each PE of a node to each other, after start-up.
//!
//! No step waits. The caller runs a barrier between [`DescriptorExchange::open`], `send` and `receive`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use super::error::launch_error;
use super::exchange::Exchange;
use super::socket::{NodeSocket, is_same_user, meeting_error};
use crate::base::error::Result;
use crate::base::os::descriptors;

pub(crate) struct DescriptorExchange<'a> {
    exchange: &'a Exchange,
    listener: UnixListener,
}

/// What another PE has sent.
pub(crate) struct Delivery {
    pub pe: usize,
    pub message: Vec<u8>,
    pub descriptor: OwnedFd,
}

/// Anybody on the machine can list the name, so it does not give the job's token away.
fn address(exchange: &Exchange, pe: usize) -> io::Result<SocketAddr> {
    let mut name = DefaultHasher::new();
    (exchange.token(), pe).hash(&mut name);
    SocketAddr::from_abstract_name(format!("tally-{:016x}", name.finish()))
}

impl<'a> DescriptorExchange<'a> {
    pub fn open(exchange: &'a Exchange) -> Result<Self> {
        let listen = || {
            let address = address(exchange, exchange.pe())?;
            let listener = descriptors::open!(UnixListener::bind_addr(&address))?;
            listener.set_nonblocking(true).map(|()| listener)
        };
        Ok(Self { exchange, listener: listen().map_err(meeting_error)? })
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        let me = self.exchange.pe();
        self.exchange.layout().neighbours(me).iter().map(|&pe| pe as usize).filter(move |&pe| pe != me)
    }

    pub fn send(&self, message: &[u8], descriptor: BorrowedFd<'_>) -> Result<()> {
        let greeting = [self.exchange.token(), self.exchange.pe() as u64];
        self.others().try_for_each(|pe| {
            let connect = |address| descriptors::open!(UnixStream::connect_addr(&address));
            let stream = address(self.exchange, pe).and_then(connect).map_err(meeting_error)?;
            if !is_same_user(&stream) {
                return Err(launch_error("another user holds this job's socket; start the job again"));
            }
            let socket = NodeSocket { pe, stream };
            socket.send(&[bytemuck::bytes_of(&greeting), message].concat())?;
            socket.send_descriptor(descriptor)
        })
    }

    /// Passes what each other PE has sent to `take`.
    pub fn receive(&self, mut take: impl FnMut(Delivery) -> Result<()>) -> Result<()> {
        let mut missing = self.others().count();
        while missing > 0 {
            let stream = descriptors::open!(self.listener.accept().map(|(stream, _)| stream))
                .map_err(meeting_error)?;
            // A stranger's connection must neither be believed nor hold this PE up.
            if !is_same_user(&stream) || stream.set_nonblocking(true).is_err() {
                continue;
            }
            let mut socket = NodeSocket { pe: 0, stream };
            let message = socket.read_message().unwrap_or_default();
            if let Some((greeting, message)) = message.split_first_chunk::<16>()
                && let [token, pe] = bytemuck::pod_read_unaligned::<[u64; 2]>(greeting)
                && token == self.exchange.token()
            {
                socket.pe = pe as usize;
                take(Delivery {
                    pe: socket.pe,
                    message: message.to_vec(),
                    descriptor: socket.receive_descriptor()?,
                })?;
                missing -= 1;
            }
        }
        Ok(())
    }
}

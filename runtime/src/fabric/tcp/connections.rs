//! The connections of an endpoint, and the epoll set that tells which of them are ready.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};

use rustix::event::epoll::{self, CreateFlags, Event, EventData, EventFlags};
use rustix::net::{Shutdown, shutdown};
use slab::Slab;

use super::frame::{Frame, HEADER_BYTES};
use super::outgoing::{Outgoing, span};
use super::pipe::SparePipe;
use super::socket;
use crate::base::os::descriptors;
use crate::base::os::syscall::invoke;
use crate::fabric::Address;

/// Stands for the listening socket among the indexes of connections.
pub(super) const LISTENER: usize = usize::MAX;
/// A packet up to this size is joined to its header, since a gathering call costs more than that copy.
const JOINED_BYTES: usize = 1024;

/// A payload that is being received straight into its place.
#[derive(Clone, Copy)]
pub(super) struct Payload {
    pub to: *mut u8,
    pub left: usize,
    /// The `Write` or the `Data` that it belongs to.
    pub frame: Frame,
}

pub(super) struct TcpConnection {
    pub socket: OwnedFd,
    /// The endpoint at the other end; `None` until a caller has proved that it belongs to this job.
    pub remote: Option<Address>,
    /// The start of a frame that is not whole yet.
    pub partial: Vec<u8>,
    pub payload: Option<Payload>,
    pub outgoing: Outgoing,
    /// Why sending failed. It is reported only after all received bytes are read, since they may hold the other PE's
    /// final acknowledgements.
    pub send_failure: Option<io::Error>,
    /// Another connection has replaced this one, which closes once its queue is empty.
    pub is_retiring: bool,
    is_blocked: bool,
}

impl TcpConnection {
    fn interest(&self) -> EventFlags {
        if self.is_blocked { EventFlags::IN | EventFlags::OUT } else { EventFlags::IN }
    }
}

pub(super) struct Connections {
    pub all: Slab<TcpConnection>,
    watched: OwnedFd,
    /// The one connection that is not in the epoll set, and so must be read on every poll.
    pub unwatched: Option<usize>,
    /// How many connections are waiting for room in their sockets' send buffers.
    pub blocked: usize,
    /// The connection whose queue is being kept back, so that it shares a segment with the packet that is about to follow.
    pub held: Option<usize>,
    pipe: SparePipe,
    joined: Vec<u8>,
}

impl Connections {
    pub(super) fn new(listener: Option<impl AsFd>) -> io::Result<Self> {
        let watched = descriptors::open!(epoll::create(CreateFlags::CLOEXEC))?;
        if let Some(listener) = listener {
            epoll::add(&watched, listener, EventData::new_u64(LISTENER as u64), EventFlags::IN)?;
        }
        Ok(Self {
            all: Slab::new(),
            watched,
            unwatched: None,
            blocked: 0,
            held: None,
            pipe: SparePipe::Unmade,
            joined: Vec::new(),
        })
    }

    /// Readable while any socket is ready.
    pub(super) fn descriptor(&self) -> RawFd {
        self.watched.as_raw_fd()
    }

    /// Lists ready sockets, up to the capacity of `ready`.
    #[inline]
    pub(super) fn find_ready(&self, ready: &mut Vec<Event>) -> io::Result<()> {
        ready.clear();
        let (room, most) = (ready.as_mut_ptr().expose_provenance(), ready.capacity());
        // SAFETY: an `Event` is the kernel's, which fills as many as it says. The call has no time-out or signal mask.
        unsafe {
            match invoke(libc::SYS_epoll_pwait, [self.descriptor() as usize, room, most, 0, 0, 0]) {
                Ok(count) => ready.set_len(count),
                Err(rustix::io::Errno::INTR) => {}
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, socket: OwnedFd, remote: Option<Address>) -> io::Result<usize> {
        epoll::add(&self.watched, &socket, EventData::new_u64(self.all.vacant_key() as u64), EventFlags::IN)?;
        let (partial, payload, outgoing, send_failure, is_retiring, is_blocked) = Default::default();
        Ok(self.all.insert(TcpConnection {
            socket,
            remote,
            partial,
            payload,
            outgoing,
            send_failure,
            is_retiring,
            is_blocked,
        }))
    }

    /// Takes a connection out of the epoll set, which makes its arrivals cheaper. It must not be blocked, and no other
    /// may be unwatched.
    #[cold]
    pub(super) fn unwatch(&mut self, index: usize) {
        if self
            .all
            .get(index)
            .is_some_and(|connection| epoll::delete(&self.watched, &connection.socket).is_ok())
        {
            self.unwatched = Some(index);
        }
    }

    /// Puts the unwatched connection back, unless the kernel has no memory for that.
    pub(super) fn watch_all(&mut self) {
        if let Some(index) = self.unwatched {
            let (connection, name) = (&self.all[index], EventData::new_u64(index as u64));
            if epoll::add(&self.watched, &connection.socket, name, connection.interest()).is_ok() {
                self.unwatched = None;
            }
        }
    }

    /// Closes a connection. Bytes that the kernel has already accepted are still delivered.
    pub(super) fn close(&mut self, index: usize) {
        let mut connection = self.all.remove(index);
        connection.outgoing.abandon(&mut self.pipe);
        self.blocked -= usize::from(connection.is_blocked);
        self.unwatched.take_if(|unwatched| *unwatched == index);
        self.held.take_if(|held| *held == index);
        // While a forked child holds the socket, closing it neither leaves the epoll set nor ends the stream.
        let _ = epoll::delete(&self.watched, &connection.socket);
        let _ = shutdown(&connection.socket, Shutdown::Write);
    }

    /// Sends a frame, and copies what the socket does not take at once.
    #[inline]
    pub(super) fn send(&mut self, index: usize, frame: Frame, payload: &[u8]) {
        let (connection, header) = (&mut self.all[index], frame.encode());
        let mut taken = 0;
        if connection.outgoing.is_empty() && connection.send_failure.is_none() {
            let sent = if payload.len() <= JOINED_BYTES {
                self.joined.clear();
                self.joined.extend_from_slice(&header);
                self.joined.extend_from_slice(payload);
                socket::send(&connection.socket, &[span(&self.joined)], false)
            } else {
                socket::send(&connection.socket, &[span(&header), span(payload)], false)
            };
            match sent {
                Ok(bytes) if bytes == HEADER_BYTES + payload.len() => return,
                Ok(bytes) => taken = bytes,
                Err(cause) => return self.after_send(index, Err(cause)),
            }
        }
        connection.outgoing.copy(&header[taken.min(HEADER_BYTES)..]);
        connection.outgoing.copy(&payload[taken.saturating_sub(HEADER_BYTES)..]);
        if self.held == Some(index) { self.flush(index) } else { self.after_send(index, Ok(())) }
    }

    /// Queues a frame without a payload. It leaves with the next one on its connection, or else at [`Self::flush_held`].
    pub(super) fn send_later(&mut self, index: usize, frame: Frame) {
        self.all[index].outgoing.copy(&frame.encode());
        self.hold(index);
    }

    fn hold(&mut self, index: usize) {
        if !self.all[index].is_blocked
            && let Some(other) = self.held.replace(index).filter(|&other| other != index)
        {
            self.flush(other);
        }
    }

    #[inline]
    pub(super) fn flush_held(&mut self) {
        if let Some(index) = self.held {
            self.flush(index);
        }
    }

    /// Sends a frame whose payload stays where it is until the other PE has it, or the connection is closed. A write that
    /// a packet is to follow waits for that, as with [`Self::send_later`].
    pub(super) fn lend(
        &mut self,
        index: usize,
        frame: Frame,
        (start, bytes): (*const u8, usize),
        trailer: Option<Frame>,
    ) {
        let connection = &mut self.all[index];
        connection.outgoing.copy(&frame.encode());
        connection.outgoing.lend(start, bytes);
        trailer.inspect(|trailer| connection.outgoing.copy(&trailer.encode()));
        match frame {
            _ if connection.is_blocked => self.after_send(index, Ok(())),
            Frame::Write { is_followed: true, .. } => self.hold(index),
            _ => self.flush(index),
        }
    }

    pub(super) fn flush(&mut self, index: usize) {
        self.held.take_if(|held| *held == index);
        let connection = &mut self.all[index];
        let outcome = match connection.send_failure {
            None => connection.outgoing.flush(&connection.socket, &mut self.pipe),
            Some(_) => Ok(()),
        };
        self.after_send(index, outcome);
    }

    /// After a send: records any failure, and asks epoll to report room in the socket only while bytes remain queued.
    #[inline(never)]
    fn after_send(&mut self, index: usize, outcome: io::Result<()>) {
        let connection = &mut self.all[index];
        if let Err(cause) = outcome {
            connection.send_failure.get_or_insert(cause);
            // The next read then sees the end of the stream, and reports the failure.
            let _ = shutdown(&connection.socket, Shutdown::Both);
        }
        if connection.send_failure.is_some() {
            connection.outgoing.abandon(&mut self.pipe);
        } else if connection.is_retiring && connection.outgoing.is_empty() {
            return self.close(index);
        }
        if connection.is_blocked == connection.outgoing.is_empty() {
            connection.is_blocked = !connection.is_blocked;
            self.blocked = if connection.is_blocked { self.blocked + 1 } else { self.blocked - 1 };
            if self.unwatched != Some(index)
                && let Err(cause) = epoll::modify(
                    &self.watched,
                    &connection.socket,
                    EventData::new_u64(index as u64),
                    connection.interest(),
                )
            {
                self.after_send(index, Err(cause.into()));
            }
        }
    }
}

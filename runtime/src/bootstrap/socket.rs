//! Messages and descriptors over the socket between two PEs of a node.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use rustix::process::Pid;

use super::error::launch_error;
use crate::base::error::{Error, Result};
use crate::base::os::descriptors;
use crate::base::os::sleep::poll;

/// One end of the socket between a node's hub and another of its PEs.
pub(crate) struct NodeSocket {
    /// The PE at the other end.
    pub(crate) pe: usize,
    pub(super) stream: UnixStream,
}

impl NodeSocket {
    pub(super) fn send(&self, message: &[u8]) -> Result<()> {
        let framed = [&(message.len() as u64).to_le_bytes(), message].concat();
        send_all(self.stream.as_fd(), &framed).map_err(|cause| self.broken(cause))
    }

    pub(super) fn receive(&self) -> Result<Vec<u8>> {
        self.read_message().map_err(|cause| self.broken(cause))
    }

    pub(super) fn read_message(&self) -> io::Result<Vec<u8>> {
        let mut length = [0u8; 8];
        (&self.stream).read_exact(&mut length)?;
        let mut message = vec![0; u64::from_le_bytes(length) as usize];
        (&self.stream).read_exact(&mut message)?;
        Ok(message)
    }

    pub(super) fn send_descriptor(&self, descriptor: BorrowedFd<'_>) -> Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        let descriptors = [descriptor];
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let carrier = [IoSlice::new(&[0])];
        retry_on_intr(|| rustix::net::sendmsg(&self.stream, &carrier, &mut control, SendFlags::NOSIGNAL))
            .map(drop)
            .map_err(|cause| self.broken(cause.into()))
    }

    pub(super) fn receive_descriptor(&self) -> Result<OwnedFd> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut byte = [0u8];
        let mut carrier = [IoSliceMut::new(&mut byte)];
        let received = descriptors::open!(
            retry_on_intr(|| rustix::net::recvmsg(
                &self.stream,
                &mut carrier,
                &mut control,
                RecvFlags::CMSG_CLOEXEC
            ))
            .and_then(|received| {
                let descriptor = control.drain().find_map(|message| match message {
                    RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                    _ => None,
                });
                // The kernel silently drops a descriptor for which the receiver has no room.
                descriptor.ok_or(if received.bytes == 0 { Errno::PIPE } else { Errno::MFILE })
            })
        );
        received.map_err(|cause| self.broken(cause.into()))
    }

    pub(crate) fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }

    /// Sends one word of flags to the failure detector of the other PE. If that PE has exited, the word is dropped.
    pub(crate) fn send_flags(&self, word: u64) {
        let _ = send_all(self.as_fd(), &word.to_ne_bytes());
    }

    /// Returns the union of the flags that have arrived, and whether the other PE has gone. It never blocks.
    pub(crate) fn receive_flags(&self) -> (u64, bool) {
        // Check the process too, because a child that the PE forked keeps the socket open after the PE's death.
        let process = credentials(&self.stream).and_then(|peer| Pid::from_raw(peer.pid));
        let has_ended = process.is_some_and(|id| rustix::process::test_kill_process(id) == Err(Errno::SRCH));
        let (mut flags, mut word) = (0u64, [0u8; 8]);
        loop {
            match rustix::net::recv(&self.stream, &mut word, RecvFlags::DONTWAIT) {
                Ok((8, _)) => flags |= u64::from_ne_bytes(word),
                Err(Errno::AGAIN) => return (flags, has_ended),
                _ => return (flags, true),
            }
        }
    }

    fn broken(&self, cause: io::Error) -> Error {
        socket_error(format_args!("PE {}", self.pe), cause)
    }
}

/// A failure on a socket whose other end is not known yet.
pub(super) fn meeting_error(cause: io::Error) -> Error {
    socket_error("another PE of this node", cause)
}

/// A failure on a socket to `other`.
fn socket_error(other: impl std::fmt::Display, cause: io::Error) -> Error {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    if matches!(cause.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) {
        // A failing PE closes its sockets before it prints the cause. Wait, so that this error does not end the job first.
        std::thread::sleep(Duration::from_secs(1));
        return launch_error(format_args!("{other} ended while the job was starting"));
    }
    let out_of_descriptors = matches!(Errno::from_io_error(&cause), Some(Errno::MFILE | Errno::TOOMANYREFS));
    let remedy = if out_of_descriptors { "; raise ulimit -n" } else { "" };
    launch_error(format_args!("cannot talk to {other} over a Unix socket: {cause}{remedy}"))
}

pub(super) fn is_same_user(stream: &UnixStream) -> bool {
    credentials(stream).is_some_and(|peer| peer.uid == rustix::process::geteuid().as_raw())
}

/// The process and user at the other end. This uses libc, because rustix cannot represent PID 0, which the kernel
/// gives for a process in another PID namespace.
fn credentials(stream: &UnixStream) -> Option<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of::<libc::ucred>() as libc::socklen_t;
    let socket = stream.as_raw_fd();
    // SAFETY: `peer` is what SO_PEERCRED fills in, and `length` is its size.
    let code = unsafe {
        libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut length)
    };
    (code == 0).then_some(peer)
}

/// Writes everything; a closed socket gives an error, not SIGPIPE.
pub(super) fn send_all(socket: BorrowedFd<'_>, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[retry_on_intr(|| rustix::net::send(socket, bytes, SendFlags::NOSIGNAL))?..];
    }
    Ok(())
}

pub(super) fn becomes_ready(descriptor: BorrowedFd<'_>, events: PollFlags, limit: Option<Duration>) -> bool {
    poll(&mut [PollFd::from_borrowed_fd(descriptor, events)], limit)
}

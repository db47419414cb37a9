//! The launcher's end of a PE's PMI connection.

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rustix::io::Errno;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags};
use rustix::process::Pid;

pub struct PmiConnection {
    /// `None` once the PE has closed its end.
    socket: Option<UnixStream>,
    received: Vec<u8>,
    last_sender: Option<Pid>,
}

impl PmiConnection {
    /// Creates a connection, and also returns the PE's end of it.
    pub fn pair() -> io::Result<(Self, UnixStream)> {
        let (near, far) = UnixStream::pair()?;
        net::sockopt::set_socket_passcred(&near, true)?;
        Ok((Self { socket: Some(near), received: Vec::new(), last_sender: None }, far))
    }

    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.socket.as_ref().map(AsFd::as_fd)
    }

    /// The process that sent the latest request. That is the program itself, even if a wrapper script started it.
    /// It may have exited since.
    pub fn last_sender(&self) -> Option<Pid> {
        self.last_sender
    }

    /// The next whole request, without waiting.
    pub fn next_request(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.received.iter().position(|&byte| byte == b'\n') {
                let request: Vec<u8> = self.received.drain(..=end).collect();
                return Some(String::from_utf8_lossy(&request).trim_end().to_owned());
            }
            match self.receive() {
                Ok(()) => {}
                Err(Errno::AGAIN | Errno::INTR) => return None,
                Err(_) => {
                    self.socket = None;
                    return None;
                }
            }
        }
    }

    fn receive(&mut self) -> Result<(), Errno> {
        let socket = self.socket.as_ref().ok_or(Errno::NOTCONN)?;
        // Peek for the end of the stream first. `recvmsg` would report it with the credentials of process 0, which a
        // `Pid` cannot hold.
        if net::recv(socket, &mut [0], RecvFlags::DONTWAIT | RecvFlags::PEEK)?.0 == 0 {
            return Err(Errno::NOTCONN);
        }
        let mut buffer = [0; 4096];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmCredentials(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let message =
            net::recvmsg(socket, &mut [IoSliceMut::new(&mut buffer)], &mut control, RecvFlags::DONTWAIT)?;
        self.received.extend_from_slice(&buffer[..message.bytes]);
        if let Some(RecvAncillaryMessage::ScmCredentials(sender)) = control.drain().next() {
            self.last_sender = Some(sender.pid);
        }
        Ok(())
    }

    /// Ignores errors, since a PE that has closed its end is dealt with when it is reaped.
    pub fn send(&self, reply: &str) {
        if let Some(socket) = &self.socket {
            let _ = net::send(socket, reply.as_bytes(), SendFlags::NOSIGNAL);
        }
    }
}

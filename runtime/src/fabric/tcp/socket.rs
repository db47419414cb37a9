//! The system calls on sockets. None blocks, raises `SIGPIPE` or is a cancellation point.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::os::fd::{AsRawFd, OwnedFd};

use libc::iovec;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketFlags, SocketType, sockopt};

use crate::base::os::descriptors;
use crate::base::os::syscall::invoke;

const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);

fn open(ip: IpAddr) -> io::Result<OwnedFd> {
    let family = if ip.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = descriptors::open!(net::socket_with(family, SocketType::STREAM, FLAGS, None))?;
    sockopt::set_tcp_nodelay(&socket, true)?;
    avoid_pacing(&socket);
    Ok(socket)
}

/// Replaces BBR congestion control, which paces bursts and costs CPU time for every acknowledgement. Any other
/// algorithm is kept. Reno is the fallback, because unprivileged users may always choose it.
fn avoid_pacing(socket: &OwnedFd) {
    if sockopt::tcp_congestion(socket).is_ok_and(|name| name.starts_with("bbr")) {
        let _ = ["cubic", "reno"].iter().any(|name| sockopt::set_tcp_congestion(socket, name).is_ok());
    }
}

/// Opens a listener. The connections that it accepts inherit its options.
pub(super) fn listen(ip: IpAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::from(open(ip)?);
    net::bind(&listener, &SocketAddr::new(ip, 0))?;
    // The kernel cuts this down to its limit.
    net::listen(&listener, i32::MAX)?;
    let address = listener.local_addr()?;
    Ok((listener, address))
}

/// Starts a connection. The socket accepts no bytes until it is established.
pub(super) fn call(address: SocketAddr) -> io::Result<OwnedFd> {
    let socket = open(address.ip())?;
    match net::connect(&socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS | Errno::INTR) => Ok(socket),
        Err(cause) => Err(cause.into()),
    }
}

pub(super) fn accept(listener: &TcpListener) -> io::Result<Option<OwnedFd>> {
    match descriptors::open!(net::accept_with(listener, FLAGS)) {
        Ok(socket) => Ok(Some(socket)),
        Err(cause @ (Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::NOMEM | Errno::BADF)) => {
            Err(cause.into())
        }
        // Nobody is calling, or the error is that of a caller who has gone: accept(2).
        Err(_) => Ok(None),
    }
}

/// The bytes that a call moved; `None` if it would have blocked.
#[inline]
fn moved(outcome: Result<usize, Errno>) -> io::Result<Option<usize>> {
    match outcome {
        Ok(bytes) => Ok(Some(bytes)),
        Err(Errno::AGAIN | Errno::INTR) => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}

/// Sends the start of `parts`, and gives its length. The kernel checks the addresses.
#[inline]
pub(super) fn send(socket: &OwnedFd, parts: &[iovec], more_follows: bool) -> io::Result<usize> {
    let socket = socket.as_raw_fd() as usize;
    let flags = (libc::MSG_NOSIGNAL | if more_follows { libc::MSG_MORE } else { 0 }) as usize;
    // SAFETY: the calls only read, and zeros are a valid message header.
    let outcome = unsafe {
        if let [part] = parts {
            invoke(libc::SYS_sendto, [socket, part.iov_base.expose_provenance(), part.iov_len, flags, 0, 0])
        } else {
            let mut message: libc::msghdr = std::mem::zeroed();
            (message.msg_iov, message.msg_iovlen) = (parts.as_ptr().cast_mut(), parts.len() as _);
            invoke(libc::SYS_sendmsg, [socket, (&raw const message).expose_provenance(), flags, 0, 0, 0])
        }
    };
    Ok(moved(outcome)?.unwrap_or(0))
}

/// Receives up to `bytes`, which is not 0. The end of the stream is `UnexpectedEof`.
///
/// # Safety
/// The bytes may be written.
#[inline]
pub(super) unsafe fn receive(socket: &OwnedFd, to: *mut u8, bytes: usize) -> io::Result<usize> {
    let arguments = [socket.as_raw_fd() as usize, to.expose_provenance(), bytes, 0, 0, 0];
    // SAFETY: the caller's promise.
    match moved(unsafe { invoke(libc::SYS_recvfrom, arguments) })? {
        Some(0) => Err(io::ErrorKind::UnexpectedEof.into()),
        received => Ok(received.unwrap_or(0)),
    }
}

/// The cause of a failure, with its remedy.
pub(super) fn explain(cause: io::Error) -> String {
    let remedy = match cause.raw_os_error() {
        Some(libc::EMFILE) => "; raise `ulimit -n`",
        Some(libc::ENFILE) => "; the whole system has too many files open, so raise the sysctl fs.file-max",
        Some(libc::EFAULT) => "; check the local buffer and the count of each transfer",
        Some(libc::ECONNREFUSED | libc::EHOSTUNREACH | libc::ENETUNREACH | libc::ETIMEDOUT) => {
            "; check the firewall, and let TALLY_DEVICES name an interface that joins all nodes"
        }
        _ if cause.kind() == io::ErrorKind::UnexpectedEof => return "it was closed".to_owned(),
        _ => "",
    };
    format!("{cause}{remedy}")
}

#[cfg(test)]
#[allow(clippy::disallowed_methods)]
mod tests {
    use super::*;

    #[test]
    fn only_bbr_is_replaced() {
        for chosen in ["reno", "bbr"] {
            let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
            // Not every kernel has BBR.
            if sockopt::set_tcp_congestion(&socket, chosen).is_ok() {
                avoid_pacing(&socket);
                let used = sockopt::tcp_congestion(&socket).unwrap();
                assert!(
                    used == "reno" || (chosen, used.as_str()) == ("bbr", "cubic"),
                    "{chosen} became {used}"
                );
            }
        }
    }
}

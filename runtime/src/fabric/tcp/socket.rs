//! The system calls on sockets. None blocks, raises `SIGPIPE` or is a cancellation point.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr;

use libc::iovec;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketFlags, SocketType, sockopt};

const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);

fn open(ip: IpAddr) -> io::Result<OwnedFd> {
    let family: AddressFamily = if ip.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket: OwnedFd = net::socket_with(family, SocketType::STREAM, FLAGS, None)?;
    sockopt::set_tcp_nodelay(&socket, true)?;
    Ok(socket)
}

/// The connections that it accepts inherit its options.
pub(super) fn listen(ip: IpAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::from(open(ip)?);
    net::bind(&listener, &SocketAddr::new(ip, 0))?;
    // The kernel cuts this down to its limit.
    net::listen(&listener, i32::MAX)?;
    let address: SocketAddr = listener.local_addr()?;
    Ok((listener, address))
}

/// Starts a connection. Until it stands, the socket takes no bytes.
pub(super) fn call(address: SocketAddr) -> io::Result<OwnedFd> {
    let socket: OwnedFd = open(address.ip())?;
    match net::connect(&socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS | Errno::INTR) => Ok(socket),
        Err(cause) => Err(cause.into()),
    }
}

pub(super) fn accept(listener: &TcpListener) -> io::Result<Option<OwnedFd>> {
    match net::accept_with(listener, FLAGS) {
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
fn moved(status: libc::c_long) -> io::Result<Option<usize>> {
    if let Ok(bytes) = usize::try_from(status) {
        return Ok(Some(bytes));
    }
    let cause = io::Error::last_os_error();
    if matches!(cause.raw_os_error(), Some(libc::EAGAIN | libc::EINTR)) { Ok(None) } else { Err(cause) }
}

/// Sends the start of `parts`, and gives its length. The kernel checks the addresses.
#[inline]
pub(super) fn send(socket: &OwnedFd, parts: &[iovec], more_follows: bool) -> io::Result<usize> {
    let (socket, flags) =
        (socket.as_raw_fd(), libc::MSG_NOSIGNAL | if more_follows { libc::MSG_MORE } else { 0 });
    // SAFETY: the calls only read, and zeros are a valid message header.
    let status: libc::c_long = unsafe {
        if let [part] = parts {
            libc::syscall(libc::SYS_sendto, socket, part.iov_base, part.iov_len, flags, ptr::null::<u8>(), 0)
        } else {
            let mut message: libc::msghdr = std::mem::zeroed();
            (message.msg_iov, message.msg_iovlen) = (parts.as_ptr().cast_mut(), parts.len() as _);
            libc::syscall(libc::SYS_sendmsg, socket, &raw const message, flags)
        }
    };
    Ok(moved(status)?.unwrap_or(0))
}

/// Receives up to `bytes`, which is not 0. The end of the stream is `UnexpectedEof`.
///
/// # Safety
/// The bytes may be written.
#[inline]
pub(super) unsafe fn receive(socket: &OwnedFd, to: *mut u8, bytes: usize) -> io::Result<usize> {
    let nobody: *mut u8 = ptr::null_mut();
    // SAFETY: the caller's promise.
    match moved(unsafe {
        libc::syscall(libc::SYS_recvfrom, socket.as_raw_fd(), to, bytes, 0, nobody, nobody)
    })? {
        Some(0) => Err(io::ErrorKind::UnexpectedEof.into()),
        received => Ok(received.unwrap_or(0)),
    }
}

/// The cause of a failure, with its remedy.
pub(super) fn explain(cause: io::Error) -> String {
    let remedy: &str = match cause.raw_os_error() {
        Some(libc::EMFILE) => "; a PE needs a descriptor for each PE that it speaks to, so raise `ulimit -n`",
        Some(libc::EFAULT) => "; check the local buffer and the count of each transfer",
        Some(libc::ECONNREFUSED | libc::EHOSTUNREACH | libc::ENETUNREACH | libc::ETIMEDOUT) => {
            "; check the firewall, and let TALLY_DEVICES name an interface that joins all nodes"
        }
        _ if cause.kind() == io::ErrorKind::UnexpectedEof => return "it was closed".to_owned(),
        _ => "",
    };
    format!("{cause}{remedy}")
}

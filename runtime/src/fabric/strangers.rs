//! Recognises idle strangers on a TCP port, such as port scanners, to drop them when descriptors run short.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

/// How long a PE may take between connecting and saying who it is. A younger connection is never dropped.
const GRACE: Duration = Duration::from_secs(1);
/// The descriptors that strangers must leave free for the program, and for this PE's own connections.
pub(super) const HEADROOM: usize = 8;

/// Whether an accepted connection is older than the grace period, has never been answered, and has nothing to read.
///
/// The age is the kernel's, and so includes the time in the listener's queue. A long queue of strangers therefore
/// costs one grace period in all.
pub(super) fn is_idle(socket: BorrowedFd<'_>) -> bool {
    let mut length = size_of::<libc::tcp_info>() as libc::socklen_t;
    // SAFETY: zeros are a valid `tcp_info`, which the call fills up to `length`.
    let (status, info) = unsafe {
        let mut info = std::mem::zeroed::<libc::tcp_info>();
        let place = (&raw mut info).cast();
        (libc::getsockopt(socket.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_INFO, place, &mut length), info)
    };
    status == 0
        && info.tcpi_bytes_acked == 0
        && Duration::from_millis(info.tcpi_last_data_sent.into()) >= GRACE
        && rustix::io::ioctl_fionread(socket) == Ok(0)
}

/// The message for a PE that has no descriptor for another connection, in a job of `n_pes`.
pub(super) fn describe_shortage(n_pes: usize) -> String {
    crate::base::os::descriptors::describe_shortage(format_args!(
        "up to 2 for each PE that this one talks to, or {} in a job of this size",
        2 * (n_pes - 1)
    ))
}

//! Watches over the descriptors of a provider that makes TCP connections.
//!
//! Such a provider keeps every connection that it accepts, even a stranger's that never speaks. When it has no
//! descriptor left, it retries `accept` for ever and reports nothing, so the caller would blame the network.

use std::net::{SocketAddr, SocketAddrV4, SocketAddrV6};
use std::os::fd::{BorrowedFd, RawFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::net::sockopt::{socket_acceptconn, socket_type};
use rustix::net::{Shutdown, SocketType, getsockname, shutdown};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::{descriptors, sleep};
use crate::fabric::strangers::{self, HEADROOM};

/// How often the free descriptors are counted: usually, and while they are short.
const INTERVAL: Duration = Duration::from_millis(100);
const SHORT_INTERVAL: Duration = Duration::from_millis(5);
/// How long a connection may wait for a descriptor. Strangers are recognised as idle well within this time.
const PATIENCE: Duration = Duration::from_millis(2500);
/// About the longest that a poll of one packet takes.
const ONE_POLL: Duration = Duration::from_micros(50);

pub(super) struct Sockets {
    /// The address on which the provider listens, if its name is one.
    address: Option<SocketAddr>,
    n_pes: usize,
    /// The highest worker number for whose connections the limit on open files has been raised.
    highest_worker: usize,
    next_check: Instant,
    /// Since when no descriptor has been free while a connection waited for one.
    starved_since: Option<Instant>,
    /// A post has been put off since the last check, because its connection could not be made.
    has_postponed: bool,
    /// When the standard streams were last checked, if all were open.
    had_streams_at: Option<Instant>,
}

impl Sockets {
    /// `name` is the endpoint's, from `fi_getname`.
    pub(super) fn new(name: &[u8], n_pes: usize) -> Self {
        // Two PEs that call each other at once have two connections for a moment.
        descriptors::make_room(2 * n_pes);
        let address = socket_address(name);
        Self {
            address,
            n_pes,
            highest_worker: 0,
            next_check: Instant::now(),
            starved_since: None,
            has_postponed: false,
            had_streams_at: None,
        }
    }

    /// Whether a new socket could take the number of a standard stream.
    #[inline]
    pub(super) fn finds_closed_stream(&mut self) -> bool {
        self.had_streams_at = (!descriptors::is_any_closed()).then(Instant::now);
        self.had_streams_at.is_none()
    }

    /// The same for the step that follows a poll, which has just looked.
    pub(super) fn has_found_closed_stream(&mut self) -> bool {
        self.had_streams_at.is_none_or(|then| then.elapsed() > ONE_POLL) && self.finds_closed_stream()
    }

    /// Makes room for the connections of every PE's worker with this number.
    pub(super) fn expect_worker(&mut self, worker: usize) {
        if worker > self.highest_worker {
            descriptors::make_room((worker - self.highest_worker) * self.n_pes + HEADROOM);
            self.highest_worker = worker;
        }
    }

    /// Whether a post that has failed should be retried, since it may only lack a descriptor. [`Self::check`] then
    /// either frees one or reports the shortage.
    pub(super) fn postpones_failure(&mut self) -> bool {
        let is_short = descriptors::spare(1) == 0;
        self.has_postponed |= is_short;
        is_short
    }

    /// Drops idle strangers if descriptors are short, and fails if a connection has waited too long for one.
    #[inline]
    pub(super) fn check(&mut self) -> Result<()> {
        let now = Instant::now();
        if now < self.next_check { Ok(()) } else { self.check_now(now) }
    }

    #[cold]
    fn check_now(&mut self, now: Instant) -> Result<()> {
        let (spare, has_postponed) = (descriptors::spare(HEADROOM), std::mem::take(&mut self.has_postponed));
        let (mut has_caller, mut has_dropped) = (false, false);
        if spare < HEADROOM {
            for socket in self.on_our_port() {
                if socket_acceptconn(socket) == Ok(true) {
                    let mut listener = [PollFd::from_borrowed_fd(socket, PollFlags::IN)];
                    has_caller = sleep::poll(&mut listener, Some(Duration::ZERO));
                } else if strangers::is_idle(socket) {
                    // The provider owns the descriptor, and closes it when it reads the end of the stream.
                    has_dropped |= shutdown(socket, Shutdown::Both).is_ok();
                }
            }
        }
        let is_starved = spare == 0 && (has_caller || has_postponed);
        self.next_check = now + if is_starved || has_dropped { SHORT_INTERVAL } else { INTERVAL };
        if spare > 0 || has_dropped {
            self.starved_since = None;
        }
        if is_starved && now - *self.starved_since.get_or_insert(now) > PATIENCE {
            return Err(Error::new(ErrorKind::Resource, strangers::describe_shortage(self.n_pes)));
        }
        Ok(())
    }

    /// The provider's listener and the connections that it has accepted.
    fn on_our_port(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        // SAFETY: querying a number that is not open only fails. The sockets that pass are the provider's, which
        // closes them only within calls on the endpoint, and the caller has the endpoint to itself.
        let all = (0..descriptors::limit() as RawFd).map(|number| unsafe { BorrowedFd::borrow_raw(number) });
        all.filter(|&socket| {
            let local = getsockname(socket).ok().and_then(|name| SocketAddr::try_from(name).ok());
            local.is_some() && local == self.address && socket_type(socket) == Ok(SocketType::STREAM)
        })
    }
}

/// Decodes a `sockaddr_in` or a `sockaddr_in6`.
fn socket_address(name: &[u8]) -> Option<SocketAddr> {
    let (family, rest) = name.split_first_chunk()?;
    let (port, rest) = rest.split_first_chunk()?;
    let port = u16::from_be_bytes(*port);
    match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => Some(SocketAddrV4::new((*rest.first_chunk::<4>()?).into(), port).into()),
        libc::AF_INET6 => {
            Some(SocketAddrV6::new((*rest.get(4..)?.first_chunk::<16>()?).into(), port, 0, 0).into())
        }
        _ => None,
    }
}

//! A PE's connection to the server on PE 0, which serves it as a launcher.

use std::io::{self, ErrorKind};
use std::net::{Shutdown, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::PollFlags;

use super::meeting::{Meeting, Venue};
use super::message::{self, Greeting, Reply, Request};
use super::server::Server;
use crate::base::error::{Error, Result};
use crate::base::log;
use crate::base::os::descriptors;
use crate::base::os::signals::without_signals;
use crate::base::settings::Settings;
use crate::bootstrap::error::launch_error;
use crate::bootstrap::launcher::{Launcher, LauncherKind};
use crate::bootstrap::socket::{becomes_ready, send_all};

/// How much longer than the time-out a PE waits, so that it hears from the server which PEs are missing.
const SLACK: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// What stands for no time-out.
const FOR_EVER: Duration = Duration::from_secs(1 << 31);

pub(in crate::bootstrap) struct Client {
    pe: usize,
    n_pes: usize,
    stream: TcpStream,
    server: Mutex<Option<JoinHandle<()>>>,
    /// The server has said that it stops, so the end of the connection is no loss.
    is_over: AtomicBool,
    loss: OnceLock<String>,
}

impl Client {
    /// Returns once all PEs have joined.
    pub fn join(meeting: &Meeting, settings: &Settings) -> Result<Self> {
        let deadline = Instant::now() + settings.join_timeout.unwrap_or(FOR_EVER).min(FOR_EVER);
        let (mut venue, pe, n_pes) = (meeting.open(settings)?, meeting.pe, meeting.n_pes);
        log::set_pe(pe);
        let ending = Arc::<OnceLock<Reply>>::default();
        let serve = |listener| {
            let (server, ending) = (Server::new(listener, venue.secret, n_pes, deadline), ending.clone());
            without_signals(|| {
                thread::Builder::new().name("tally-rendezvous".into()).spawn(move || server.run(&ending))
            })
        };
        let server = venue.listener.take().map(serve).transpose();
        let server = server.map_err(|cause| {
            launch_error(format_args!("cannot start the thread that admits the PEs: {cause}"))
        })?;
        let stream = loop {
            let outcome = greet(&venue, meeting, deadline);
            // Another PE's mistake can end the server before PE 0 has reached it.
            if let Some(reply) = ending.get().filter(|_| outcome.is_err()) {
                let _ = server.map(JoinHandle::join);
                return Err(failure(reply.clone()));
            }
            let is_early = matches!(outcome, Ok((_, Reply::Stranger | Reply::Left(0))) | Err(_));
            if is_early && venue.may_open_later && Instant::now() < deadline {
                thread::sleep(RETRY_INTERVAL);
                continue;
            }
            match outcome.map_err(|cause| unreachable_server(&venue, cause))? {
                (stream, Reply::Complete) => break stream,
                (_, reply) => {
                    // This process may exit once it has the error, and the others must hear it first.
                    let _ = server.map(JoinHandle::join);
                    return Err(failure(reply));
                }
            }
        };
        meeting.note_success();
        Ok(Self { pe, n_pes, stream, server: server.into(), is_over: false.into(), loss: OnceLock::new() })
    }

    fn ask(&self, request: Request) -> Result<()> {
        // If the server has gone, its last word says why.
        message::send(&self.stream, &request).map_err(|_| failure(self.hear()))
    }

    fn hear(&self) -> Reply {
        message::receive(&self.stream)
            .unwrap_or_else(|_| Reply::Failed("PE 0 was killed, crashed or has exited".into()))
    }
}

fn greet(venue: &Venue, meeting: &Meeting, deadline: Instant) -> io::Result<(TcpStream, Reply)> {
    let patience = || deadline.saturating_duration_since(Instant::now());
    let stream = descriptors::open!(TcpStream::connect_timeout(&venue.address, patience() + SLACK))?;
    let (pe, n_pes, patience_ms) = (meeting.pe as u32, meeting.n_pes as u32, patience().as_millis() as u64);
    stream.set_nodelay(true)?;
    send_all(stream.as_fd(), bytemuck::bytes_of(&Greeting { secret: venue.secret, pe, n_pes, patience_ms }))?;
    stream.set_read_timeout(Some(patience() + SLACK))?;
    let reply = message::receive(&stream)?;
    stream.set_read_timeout(None)?;
    Ok((stream, reply))
}

fn unreachable_server(Venue { address, may_open_later, .. }: &Venue, cause: io::Error) -> Error {
    let is_late = cause.kind() == ErrorKind::WouldBlock
        || (*may_open_later && cause.kind() == ErrorKind::ConnectionRefused);
    launch_error(match is_late {
        true => format!("PE 0 at {address} did not join in time; start it, or raise TALLY_JOIN_TIMEOUT"),
        false => format!(
            "cannot reach PE 0 at {address}: {cause}; its job may have failed or ended, or FI_TCP_IFACE there must name \
             an interface that this host can reach"
        ),
    })
}

fn failure(reply: Reply) -> Error {
    launch_error(match reply {
        Reply::Failed(cause) => cause,
        Reply::Left(pe) => format!("PE {pe} has failed while the job was starting; its own error says why"),
        Reply::Stranger => {
            "PE 0 has turned this process away, because it lacks the job's secret; use PE 0's ID".into()
        }
        Reply::Complete | Reply::Value(_) => {
            "PE 0 has answered out of turn; install the same release everywhere".into()
        }
    })
}

impl Launcher for Client {
    fn pe(&self) -> usize {
        self.pe
    }

    fn n_pes(&self) -> usize {
        self.n_pes
    }

    fn put(&self, key: &str, value: &[u8]) -> Result<()> {
        self.ask(Request::Put(key.to_owned(), value.to_vec()))
    }

    fn get(&self, owner: usize, key: &str) -> Result<Vec<u8>> {
        self.ask(Request::Get(key.to_owned(), owner))?;
        match self.hear() {
            Reply::Value(Some(value)) => Ok(value),
            other => Err(failure(other)),
        }
    }

    fn enter_fence(&self) -> Result<BorrowedFd<'_>> {
        self.ask(Request::Fence).map(|()| self.stream.as_fd())
    }

    fn leave_fence(&self) -> Result<()> {
        match self.hear() {
            Reply::Complete => Ok(()),
            other => Err(failure(other)),
        }
    }

    /// Nothing can kill the other PEs, but their failure detectors end them when they hear of this.
    fn abort(&self, _status: i32) -> bool {
        let _ = message::send(&self.stream, &Request::Abort);
        false
    }

    fn finalize(&self) {
        let _ = message::send(&self.stream, &Request::Leave);
        let _ = self.server.lock().take().map(JoinHandle::join);
        let _ = self.stream.shutdown(Shutdown::Write);
    }

    fn has_vanished(&self) -> bool {
        while self.loss.get().is_none()
            && !self.is_over.load(Relaxed)
            && becomes_ready(self.stream.as_fd(), PollFlags::IN, Some(Duration::ZERO))
        {
            match self.hear() {
                Reply::Failed(cause) => _ = self.loss.set(cause),
                reply => self.is_over.store(matches!(reply, Reply::Left(0)), Relaxed),
            }
        }
        self.loss.get().is_some()
    }

    fn describe_loss(&self) -> &str {
        self.loss.get().map_or("", String::as_str)
    }

    fn kind(&self) -> LauncherKind {
        LauncherKind::Rendezvous
    }
}

//! The [`Endpoint`] of one worker: admits requests to its connections, and turns completions into events.

use std::ffi::CStr;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tally_rdma_core_sys::*;

use super::adapter::Adapter;
use super::buffers::{Direction, Local};
use super::connection::{self, VerbsConnection};
use super::handshake::Handshake;
use super::hardware::Hardware;
use super::object::verbs;
use super::queue_pair::QueuePair;
use super::queues;
use super::send_queue::{Retired, WorkKind};
use super::sizes::{CONNECTION_BYTES, Sizes};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;
use crate::fabric::by_address::ByAddress;
use crate::fabric::{
    Address, Domain, Endpoint, Event, Limits, NicAtomic, NicAtomics, Posted, Remote, Sleep, Transfer, budget,
    host_pointer, memlock,
};
use crate::memory::Buffer;

const COMPLETIONS_PER_POLL: usize = 16;
/// Looking for greetings is a system call, so a busy poll does it only this often.
const GREETING_INTERVAL: Duration = Duration::from_micros(100);
/// Keeps a poll short, however many datagrams arrive.
const GREETINGS_PER_LOOK: usize = 64;

/// What a PE's endpoints have in common.
#[derive(Clone)]
pub(super) struct VerbsDomain {
    pub adapter: Arc<Adapter>,
    pub pe: usize,
    pub token: u64,
    /// Where the first worker of each PE receives greetings.
    pub sockets: Arc<[SocketAddr]>,
    pub limits: Limits,
    pub affordable_workers: u8,
}

impl Domain for VerbsDomain {
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>> {
        budget::admit(
            worker,
            self.affordable_workers,
            "`ulimit -l`, unless the adapter is short of queue pairs",
            0,
        )?;
        let ip = self.sockets[self.pe].ip();
        let (hardware, socket) = descriptors::guarded(|| Hardware::open(&self.adapter, Sizes::FURTHER, ip))?;
        Ok(Box::new(VerbsEndpoint::new(self.clone(), worker, hardware, socket)))
    }
}

pub(super) struct VerbsEndpoint {
    /// Declared first, so that no queue pair outlives what it uses.
    connections: ByAddress<Box<VerbsConnection>>,
    hardware: Hardware,
    handshake: Handshake,
    domain: VerbsDomain,
    /// How many signalled requests are in flight, over all connections.
    signalled: usize,
    next_look: Instant,
    /// Whether a post has met an unfinished connection since the last attempt to sleep.
    calling: bool,
    /// The job is ending, so every post asks for a completion.
    is_closing: bool,
    /// A completion that `prepare_sleep` found.
    early: Option<ibv_wc>,
    /// Failures to report: the remote endpoint, the work ID and the cause.
    failures: Vec<(Option<Address>, Option<u32>, Error)>,
}

// SAFETY: the pointers inside are to libibverbs objects and to bytes that callers have lent, neither
// of which is tied to a thread.
unsafe impl Send for VerbsEndpoint {}

impl VerbsEndpoint {
    pub(super) fn new(domain: VerbsDomain, worker: usize, hardware: Hardware, socket: UdpSocket) -> Self {
        let n_pes = domain.sockets.len();
        Self {
            connections: ByAddress::new(n_pes),
            hardware,
            handshake: Handshake::new(socket, Address::new(domain.pe, worker), n_pes, domain.token),
            domain,
            signalled: 0,
            next_look: Instant::now(),
            calling: false,
            is_closing: false,
            early: None,
            failures: Vec::new(),
        }
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::new(ErrorKind::Fabric, format_args!("verbs {}: {cause}", self.hardware.port().name()))
    }

    /// Makes the queue pair for `remote` if there is none. `Ok(false)` means that locked memory must come free first.
    fn create(&mut self, remote: Address, socket: SocketAddr) -> Result<bool> {
        if self.connections.get(remote).is_none() {
            let Hardware { buffers, queues, inline_bytes, .. } = &self.hardware;
            // SAFETY: the connections are dropped before the hardware.
            match unsafe { QueuePair::new(&buffers.adapter, queues, *inline_bytes) } {
                Ok(pair) => {
                    _ = self
                        .connections
                        .insert(remote, Box::new(VerbsConnection::new(remote, socket, pair, buffers.sink)))
                }
                Err(_) if buffers.has_transients() => return Ok(false),
                Err(cause) => {
                    return Err(memlock::exhausted(
                        &format!("a connection to PE {}", remote.pe()),
                        CONNECTION_BYTES,
                        cause,
                    ));
                }
            }
        }
        Ok(true)
    }

    /// Takes the connection to `remote` one step further, and tells a post what to do meanwhile.
    #[cold]
    fn connect(&mut self, remote: Address) -> Posted {
        // A further worker always connects first, so a new connection here is to a first worker.
        if let Err(cause) = self.create(remote, self.domain.sockets[remote.pe()]) {
            return Posted::Failed(cause);
        }
        if let Some(connection) = self.connections.get_mut(remote) {
            if let Some(cause) = connection.failure() {
                return Posted::Failed(cause.clone());
            }
            if let Err(cause) = connection.call(&self.handshake, self.hardware.port()) {
                return Posted::Failed(self.fail(remote, cause));
            }
        }
        self.calling = true;
        Posted::Busy
    }

    #[cold]
    fn answer_greetings(&mut self) {
        for _ in 0..GREETINGS_PER_LOOK {
            let Some(datagram) = self.handshake.receive() else { break };
            let Some(greeting) = datagram else { continue };
            let remote = greeting.from;
            if let Err(cause) = self.create(remote, greeting.reply_to) {
                self.failures.push((Some(remote), None, cause));
            } else if let Some(connection) = self.connections.get_mut(remote)
                && let Err(cause) = connection.hear(greeting, &self.handshake, self.hardware.port())
            {
                self.fail(remote, cause);
            }
        }
        self.next_look = Instant::now() + GREETING_INTERVAL;
    }

    /// Ends the connection to `remote`; the next poll reports that, and each of its transfers.
    #[cold]
    fn fail(&mut self, remote: Address, cause: impl Display) -> Error {
        let cause = self.error(format_args!("the connection to PE {} failed: {cause}", remote.pe()));
        let connection: &mut VerbsConnection =
            self.connections.get_mut(remote).expect("only a connection fails");
        connection.fail(cause.clone());
        self.signalled -= connection.queue.signalled();
        connection.queue.abandon(|retired| match retired {
            Retired::Bytes(local) => self.hardware.buffers.release(local, false),
            Retired::WorkId(work_id) => self.failures.push((Some(remote), Some(work_id), cause.clone())),
        });
        self.failures.push((Some(remote), None, cause.clone()));
        cause
    }

    /// Posts what the connection to `remote` has batched.
    #[inline]
    fn post(&mut self, remote: Address) {
        let Some(connection) = self.connections.get_mut(remote) else { return };
        let before = connection.queue.signalled();
        // SAFETY: `submit` posts inline bytes at once, and its caller vouches for the others.
        let outcome = unsafe { connection.post(self.is_closing) };
        self.signalled += connection.queue.signalled() - before;
        if let Err(cause) = outcome {
            self.fail(remote, format_args!("the adapter refused a request: {cause}"));
        }
    }

    /// # Safety
    /// The local bytes are valid as the [`Endpoint`] method for this work demands.
    #[inline]
    unsafe fn submit(
        &mut self,
        remote: Address,
        work: WorkKind,
        start: *mut u8,
        bytes: usize,
        work_id: Option<u32>,
    ) -> Posted {
        let Some(connection) = self.connections.get_mut(remote).filter(|connection| connection.is_open())
        else {
            return self.connect(remote);
        };
        if !connection.queue.has_room() || self.signalled >= self.hardware.most_signalled {
            return Posted::Busy;
        }
        let batch = work_id.is_some() && connection.queue.would_batch(bytes);
        let buffers = &mut self.hardware.buffers;
        // SAFETY: the caller's promise; a source that is only valid now is copied now.
        let local = unsafe {
            match work {
                WorkKind::Send | WorkKind::Write(_) if bytes <= self.hardware.inline_bytes && !batch => {
                    Ok(Local::inline(start, bytes))
                }
                WorkKind::Write(_) if bytes > self.domain.limits.rdma_small => {
                    buffers.lend(start, bytes, Direction::Source)
                }
                WorkKind::Send | WorkKind::Write(_) => buffers.bounce(start, bytes, Direction::Source),
                WorkKind::Read(_) => buffers.lend(start, bytes, Direction::Destination),
                // A slot is aligned, which the caller's bytes may not be.
                WorkKind::Atomic(..) => buffers.bounce(start, bytes, Direction::Destination),
            }
        };
        match local {
            Ok(local) => connection.queue.push(work, local, work_id),
            Err(refusal) => return refusal,
        }
        if !batch {
            self.post(remote);
        }
        Posted::Yes
    }

    /// # Safety
    /// As for [`Self::submit`].
    #[inline]
    unsafe fn transfer(&mut self, work: WorkKind, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe {
            self.submit(
                Address::new(transfer.pe, 0),
                work,
                transfer.local,
                transfer.bytes,
                Some(transfer.work_id),
            )
        }
    }

    fn received(&mut self, slot: u32, completion: &ibv_wc, events: &mut dyn FnMut(Event<'_>)) {
        match completion.status {
            IBV_WC_SUCCESS => {
                events(Event::Packet(self.hardware.queues.packet(slot, completion.byte_len as usize)))
            }
            // This only follows the failure of a connection, which is reported separately.
            IBV_WC_WR_FLUSH_ERR => {}
            status => self.fail_adapter(format_args!("a receive failed: {}", explain(status))),
        }
        if let Err(cause) = self.hardware.queues.repost(slot) {
            self.fail_adapter(format_args!("cannot post receives: {cause}"));
        }
    }

    fn completed(&mut self, completion: &ibv_wc, events: &mut dyn FnMut(Event<'_>)) {
        let (remote, sequence) = connection::identify(completion.wr_id);
        // The requests of a failed connection have been given up already.
        let Some(connection) = self.connections.get_mut(remote).filter(|connection| connection.is_open())
        else {
            return;
        };
        if completion.status != IBV_WC_SUCCESS {
            self.fail(remote, explain(completion.status));
            return;
        }
        self.signalled -= 1;
        connection.queue.complete(sequence, |retired| match retired {
            Retired::Bytes(local) => self.hardware.buffers.release(local, true),
            Retired::WorkId(work_id) => events(Event::Done { work_id }),
        });
        self.post(remote);
    }

    #[inline]
    fn dispatch(&mut self, completion: &ibv_wc, events: &mut dyn FnMut(Event<'_>)) {
        match queues::receive_slot(completion) {
            Some(slot) => self.received(slot, completion, events),
            None => self.completed(completion, events),
        }
    }

    #[cold]
    fn fail_adapter(&mut self, cause: impl Display) {
        self.failures.push((None, None, self.error(cause)));
    }
}

fn explain(status: ibv_wc_status) -> String {
    // SAFETY: the library has a static string for every number.
    let text = unsafe { CStr::from_ptr((verbs().ibv_wc_status_str)(status)) }.to_string_lossy();
    match status {
        IBV_WC_RETRY_EXC_ERR => {
            format!(
                "{text}; that PE has ended, or its port cannot be reached (check TALLY_DEVICES and TALLY_GID_INDEX)"
            )
        }
        _ => text.into_owned(),
    }
}

impl Endpoint for VerbsEndpoint {
    fn describe(&self) -> String {
        let port = self.hardware.port();
        format!("verbs on {}, {}", port.name(), port.gid)
    }

    fn domain(&self) -> Arc<dyn Domain> {
        Arc::new(self.domain.clone())
    }

    fn limits(&self) -> Limits {
        self.domain.limits.clone()
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> Posted {
        debug_assert!(packet.len() <= self.domain.limits.packet);
        // SAFETY: a send only reads its bytes, and does so before it returns.
        unsafe { self.submit(to, WorkKind::Send, packet.as_ptr().cast_mut(), packet.len(), None) }
    }

    unsafe fn write(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(WorkKind::Write(transfer.remote), transfer) }
    }

    unsafe fn read(&mut self, transfer: Transfer) -> Posted {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(WorkKind::Read(transfer.remote), transfer) }
    }

    unsafe fn atomic(&mut self, transfer: Transfer, operation: NicAtomic) -> Posted {
        if self.domain.limits.atomics == NicAtomics::None {
            return Posted::Declined;
        }
        // SAFETY: the caller's promise.
        unsafe { self.transfer(WorkKind::Atomic(transfer.remote, operation), transfer) }
    }

    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote> {
        // SAFETY: the caller's promise.
        unsafe { self.hardware.buffers.register(host_pointer(memory), bytes) }
    }

    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize) {
        self.hardware.buffers.withdraw(host_pointer(memory), bytes);
    }

    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>)) {
        if let Some(completion) = self.early.take() {
            self.dispatch(&completion, events);
        }
        let mut space = [const { MaybeUninit::<ibv_wc>::uninit() }; COMPLETIONS_PER_POLL];
        match self.hardware.queues.poll(&mut space) {
            Ok(completions) => completions.iter().for_each(|completion| self.dispatch(completion, events)),
            Err(cause) => self.fail_adapter(cause),
        }
        if Instant::now() >= self.next_look {
            self.answer_greetings();
        }
        for (address, work_id, cause) in self.failures.drain(..) {
            events(Event::Failed { address, work_id, cause });
        }
    }

    fn expect_closing(&mut self) {
        self.is_closing = true;
    }

    /// The adapter sends without polling. But closing a queue pair discards its unfinished sends, so those count then.
    fn is_sending(&self) -> bool {
        self.is_closing && self.signalled > 0
    }

    fn prepare_sleep(&mut self) -> Sleep {
        if self.early.is_some() || !self.failures.is_empty() {
            return Sleep::No;
        }
        // A lost greeting is repeated only by another post, so the caller must keep retrying.
        if std::mem::take(&mut self.calling) || self.hardware.queues.arm().is_err() {
            return Sleep::Briefly;
        }
        // A completion from before the arming raises no wake-up.
        match self.hardware.queues.poll(&mut [MaybeUninit::uninit()]) {
            Ok([]) => Sleep::Until(self.hardware.wake_up.as_raw_fd()),
            found => {
                self.early = found.ok().map(|completions| completions[0]);
                Sleep::No
            }
        }
    }
}

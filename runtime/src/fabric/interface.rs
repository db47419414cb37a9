//! What the net peer asks of a network: send, receive, write, read and register.

use std::os::fd::RawFd;
use std::sync::Arc;

use crate::base::error::{Error, ErrorKind, Result};
use crate::memory::{Buffer, MemoryDomain};

/// Names an endpoint: a world PE, and one of its workers.
///
/// Worker 0 exists from start-up, and is the target of every operation. Any other worker sends only to the first
/// workers of PEs, and they send to it only in reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address(u32);

impl Address {
    const PE_BITS: u32 = 24;

    #[inline(always)]
    pub fn new(pe: usize, worker: usize) -> Self {
        debug_assert!(pe >> Self::PE_BITS == 0 && worker >> (u32::BITS - Self::PE_BITS) == 0);
        Self(pe as u32 | (worker as u32) << Self::PE_BITS)
    }

    #[inline(always)]
    pub fn pe(self) -> usize {
        (self.0 & ((1 << Self::PE_BITS) - 1)) as usize
    }

    #[inline(always)]
    pub fn worker(self) -> usize {
        (self.0 >> Self::PE_BITS) as usize
    }

    /// The address as it travels.
    pub fn to_bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

/// An adapter and its registrations, which all of a PE's endpoints on it share.
pub trait Domain: Send + Sync {
    /// Opens the endpoint of a further worker, without any other PE taking part. Each number is asked for once, from 1.
    /// The error says why this fabric, or a limit of the job, allows no such worker.
    fn open_endpoint(&self, worker: usize) -> Result<Box<dyn Endpoint>>;
}

/// The most adapters of an endpoint, which is as many as a packet can name.
pub const MOST_RAILS: usize = 32;

/// The largest single transfer over TCP. It is small enough that completions keep arriving on a slow network, which would
/// otherwise be taken for dead.
pub const LONGEST_OVER_SOCKETS: usize = 8 << 20;

/// Sizes and abilities, fixed once the fabric is connected.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The largest message that every PE can receive; at least 256 bytes.
    pub packet: usize,
    /// Transfers of at least this size take the RDMA lane; `usize::MAX` where there is none.
    pub rdma_from: usize,
    /// The largest single write or read.
    pub rdma_max: usize,
    /// A transfer up to this size also takes the RDMA lane if nothing else is in flight, since the adapter needs no
    /// help from the target's CPU. A write this small copies its source before it returns. 0 on software fabrics.
    pub rdma_small: usize,
    /// Registered pages are pinned, so they must not be handed back to the system.
    pub pins_memory: bool,
    /// Whether [`Endpoint::atomic`] is available, and whether it is atomic against the CPUs.
    pub atomics: NicAtomics,
    /// A write is in place before any later write, read, atomic or message of this endpoint to the same PE takes
    /// effect. It says nothing of other rails.
    pub is_ordered: bool,
    /// Writes can carry [`Transfer::immediate`], on every PE of the job.
    pub reports_arrivals: bool,
    /// Software carries writes or reads, so they advance only while their target polls, and that is not woken.
    pub needs_target_polling: bool,
    /// Set if the adapter reaches only registered memory. A transfer whose local bytes do not lie in one range from
    /// [`Endpoint::register`] is then at most this long, and passes through a buffer of the endpoint's. Such a write has
    /// copied its source when the call returns.
    pub bounce_bytes: Option<usize>,
    /// How many connections the adapter holds for all PEs of its node; `usize::MAX` if they are sockets, and `None` if
    /// the fabric needs none.
    pub connections: Option<usize>,
    /// How many adapters the endpoint has: see [`Endpoint::further_rail`]. Every PE has the same number.
    pub rails: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NicAtomics {
    None,
    /// Atomic only against other operations of the target's adapter.
    AdapterOnly,
    Coherent,
}

/// How another PE names one byte of a registered range. Later bytes have later addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remote {
    pub address: u64,
    pub key: u64,
}

/// One write or read on the RDMA lane.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub pe: usize,
    /// Any host memory of this process: stack, malloc, read-only (for a write) or symmetric. Or else a registered range
    /// of the device heap, which is never copied, and so is lent until the work ID comes back whatever its size.
    pub local: *mut u8,
    pub bytes: usize,
    pub remote: Remote,
    /// Given back in exactly one [`Event::Done`] or [`Event::Failed`].
    pub work_id: u32,
    /// For a write: the target gets this in an [`Event::Arrived`].
    pub immediate: Option<u32>,
    /// For a write: a packet that asks for an answer is likely to follow at once. The write may wait to leave with it, and
    /// its completion to return with that answer, but neither waits beyond its endpoint's next poll.
    pub is_followed: bool,
}

/// A 64-bit operation of the adapter.
#[derive(Clone, Copy, Debug)]
pub enum NicAtomic {
    FetchAdd(u64),
    CompareSwap { expected: u64, new: u64 },
}

/// The answer to a post. An event follows only if it is `Yes`.
#[derive(Debug)]
pub enum Posted {
    Yes,
    /// There is no room, or no connection yet. Poll, then try again.
    Busy,
    /// The RDMA lane cannot carry this transfer, say for want of locked memory; the packed lane will.
    Declined,
    /// The PE cannot be reached any more.
    Failed(Error),
}

#[derive(Debug)]
pub enum Event<'a> {
    /// One whole message, from any endpoint. Messages arrive once each, in any order.
    Packet(&'a [u8]),
    /// A write is placed in the target's memory, or a read's or an atomic's result in ours.
    Done { work_id: u32 },
    /// All of another endpoint's write, which carried this value, is in this PE's memory and visible to its CPUs.
    Arrived { immediate: u32 },
    /// A transfer (with a work ID), a send or a connection failed. `address` is `None` if it is unknown.
    Failed { address: Option<Address>, work_id: Option<u32>, cause: Error },
}

pub(super) type EventHandler<'a> = dyn FnMut(Event<'_>) + 'a;

/// Whether a thread may sleep until the fabric has work.
#[derive(Clone, Copy, Debug)]
pub enum Sleep {
    /// Work is waiting: poll again.
    No,
    /// This descriptor, open while the fabric lives, becomes readable when there is work.
    Until(RawFd),
    /// The fabric cannot signal; poll it at intervals.
    Briefly,
}

/// The address by which a back end that reaches only host memory registers `memory`.
pub(super) fn host_pointer(memory: Buffer, fabric: &str) -> Result<*mut u8> {
    match memory.domain() {
        MemoryDomain::Host => Ok(memory.as_ptr()),
        MemoryDomain::Device => {
            Err(Error::new(ErrorKind::Fabric, format_args!("{fabric} cannot reach device memory")))
        }
    }
}

/// One worker's endpoint. Calls come from any thread, one at a time, and never block. `pe` is a world
/// number and may be the caller. Dropping it releases everything.
pub trait Endpoint: Send {
    /// The back end, provider and device, for people.
    fn describe(&self) -> String;

    fn domain(&self) -> Arc<dyn Domain>;

    fn limits(&self) -> Limits;

    /// Sends one message reliably, copying it before the call returns. Success raises no event.
    fn send(&mut self, to: Address, packet: &[u8]) -> Posted;

    /// # Safety
    /// The local bytes stay valid until the work ID comes back (but see [`Limits::rdma_small`]).
    unsafe fn write(&mut self, transfer: Transfer) -> Posted;

    /// # Safety
    /// The local bytes stay valid and writable until the work ID comes back.
    unsafe fn read(&mut self, transfer: Transfer) -> Posted;

    /// Applies `operation` to the remote word and stores its old value in the transfer's 8 local bytes.
    ///
    /// # Safety
    /// As for [`Endpoint::read`].
    unsafe fn atomic(&mut self, _transfer: Transfer, _operation: NicAtomic) -> Posted {
        Posted::Declined
    }

    /// Opens a range of symmetric memory to other PEs' writes and reads. The error gives the limit, the need and the
    /// remedy; the packed lane then serves that range.
    ///
    /// A further worker is never a target. It registers a range only to transfer from and to it without a copy, and
    /// its [`Remote`] must not be published.
    ///
    /// # Safety
    /// The range stays mapped until it is withdrawn or the endpoint is dropped.
    unsafe fn register(&mut self, memory: Buffer, bytes: usize) -> Result<Remote>;

    /// Withdraws this endpoint's registrations that overlap the range. Once every endpoint that registered it has done
    /// so, its pages are not pinned, and a write or read of another PE fails.
    ///
    /// # Safety
    /// No transfer of any PE is using those registrations.
    unsafe fn withdraw(&mut self, memory: Buffer, bytes: usize);

    /// The endpoint on another of this PE's adapters, from 1 to below [`Limits::rails`]. It reaches the same rail of
    /// other PEs, and serves only to register, write and read. Its events come from [`Endpoint::poll`] of this one.
    fn further_rail(&mut self, rail: usize) -> &mut dyn Endpoint {
        unreachable!("there is no rail {rail}")
    }

    /// Whether this endpoint can afford writes and reads between itself and `other`, which need a connection of their
    /// own on some fabrics. Both sides ask before the first. Once given, the answer stands.
    fn admits_rdma(&mut self, _other: Address) -> bool {
        true
    }

    /// The PE that now relays the packets for `to`, if another could.
    fn relay_for(&self, _to: Address) -> Option<usize> {
        None
    }

    /// A relay seems to have stopped. Packets go by others until it is heard from.
    fn avoid_relay(&mut self, _relay: usize) {}

    /// Drives the fabric and hands over what has happened. The hot path of every wait.
    fn poll(&mut self, events: &mut dyn FnMut(Event<'_>));

    /// Says that the job is ending. From now on, [`Endpoint::is_sending`] also covers messages that closing the
    /// endpoint would lose.
    fn expect_closing(&mut self) {}

    /// Whether sent messages still depend on this process polling.
    fn is_sending(&self) -> bool;

    /// Whether polling has undone [`Endpoint::prepare_sleep`], so that a thread which is asleep must call it again.
    fn is_disarmed(&self) -> bool {
        false
    }

    /// Arms the wake-up. The thread then sleeps without the worker's lock, and others may use the endpoint meanwhile.
    fn prepare_sleep(&mut self) -> Sleep;
}

/// An endpoint that is open but does not know the other PEs yet.
pub trait Unconnected {
    /// What other PEs need to reach this one.
    fn address(&self) -> Vec<u8>;

    /// Takes every PE's address, by world number; connections are made on first use. `token` is the
    /// job's secret, by which to refuse a stranger's connection.
    fn connect(self: Box<Self>, pe: usize, addresses: &[Vec<u8>], token: u64) -> Result<Box<dyn Endpoint>>;
}

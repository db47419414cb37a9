//! The long way of an operation: check it, pick its peer, post it, and wait if the call is blocking.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Account, Atomic, Context, Kind, Signal, State, Strided, Word};
use crate::counter::PeerCounter;
use crate::error::Routine;
use crate::fatal::fatal;
use crate::job::{self, Job};
use crate::memory::{OWN, Place, Segment};
use crate::peer::net::NetPeer;
use crate::peer::{Caller, Handback, Operation, Peer};
use crate::wait;

/// A call as the user made it, with this PE's addresses.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    Put { dest: *mut u8, source: *const u8, shape: Strided },
    Get { dest: *mut u8, source: *const u8, shape: Strided },
    Atomic { dest: *mut u8, width: usize, update: Atomic<u64>, fetch: Option<*mut u8> },
    PutSignal { dest: *mut u8, source: *const u8, bytes: usize, signal: Signal },
    Signal(Signal),
}

impl Request {
    #[inline(always)]
    pub fn atomic<W: Word>(dest: *mut W, operation: Atomic<W>, fetch: Option<*mut W>) -> Self {
        Self::Atomic {
            dest: dest.cast(),
            width: size_of::<W>(),
            update: operation.map(W::into),
            fetch: fetch.map(|fetch| fetch.cast()),
        }
    }

    #[inline(always)]
    fn kind(&self) -> Kind {
        match self {
            Self::Put { .. } | Self::PutSignal { .. } => Kind::Put,
            Self::Get { .. } => Kind::Get,
            Self::Atomic { fetch: None, .. } | Self::Signal(_) => Kind::Atomic,
            Self::Atomic { .. } => Kind::FetchingAtomic,
        }
    }
}

/// A checked call, for posting later.
pub struct Prepared {
    pub pe: usize,
    /// `None` if it moves nothing.
    pub operation: Option<Operation>,
    pub counter: Arc<PeerCounter>,
    pub(crate) account: Arc<Account>,
}

#[cold]
#[inline(never)]
pub(crate) fn not_symmetric(routine: Routine, role: &str, address: *const u8, bytes: usize) -> ! {
    let cause: &str = match OWN.locate(address, 1).map(|place| place.segment) {
        Some(Segment::Heap) => "runs past the end of the symmetric heap; check the count and the strides",
        Some(Segment::Globals) => {
            "runs past the end of the global variables; check the count and the strides"
        }
        _ => {
            "is not in symmetric memory; use a block from shmem_malloc, or a global or static variable of the executable"
        }
    };
    fatal(routine, format_args!("{role} {address:p} ({bytes} bytes) {cause}"))
}

impl State {
    #[inline(always)]
    fn world_pe(&self, routine: Routine, pe: i32) -> usize {
        let size: usize = self.members.len();
        if pe as u32 as usize >= size {
            fatal(routine, format_args!("PE {pe} is out of range; the PEs are numbered 0 to {}", size - 1));
        }
        self.members.world_pe(pe as usize)
    }

    #[inline(always)]
    fn place(&self, routine: Routine, role: &str, address: *const u8, bytes: usize) -> Place {
        let place: Option<Place> =
            OWN.locate(address, bytes).filter(|place| place.segment != Segment::Control || self.is_internal);
        place.unwrap_or_else(|| not_symmetric(routine, role, address, bytes))
    }

    #[inline(always)]
    fn word(&self, routine: Routine, role: &str, address: *const u8, width: usize) -> Place {
        let place: Place = self.place(routine, role, address, width);
        if address.addr() & (width - 1) != 0 {
            fatal(
                routine,
                format_args!(
                    "{role} {address:p} is misaligned; an atomic word must be aligned to its {width} bytes"
                ),
            );
        }
        place
    }

    /// The operation for a peer; `None` if the call moves nothing.
    #[inline(always)]
    fn check(&self, routine: Routine, request: Request) -> Option<Operation> {
        let local = |role: &str, address: *const u8| {
            if address.is_null() {
                fatal(routine, format_args!("{role} is NULL, which only a count of 0 allows"));
            }
        };
        let signalled = |signal: Signal, to: Option<Place>, from: *const u8, bytes: usize| {
            let place: Place = self.word(routine, "sig_addr", signal.address.cast(), 8);
            Operation::PutSignal {
                to: to.unwrap_or(place),
                from,
                bytes,
                signal: place,
                update: signal.update(),
            }
        };
        Some(match request {
            Request::Put { shape, .. } | Request::Get { shape, .. } if shape.bytes() == 0 => return None,
            Request::Put { dest, source, shape } => {
                local("source", source);
                Operation::Put {
                    to: self.place(routine, "dest", dest, shape.dest().span(shape.bytes())),
                    from: source,
                    shape,
                }
            }
            Request::Get { dest, source, shape } => {
                local("dest", dest);
                Operation::Get {
                    to: dest,
                    from: self.place(routine, "source", source, shape.source().span(shape.bytes())),
                    shape,
                }
            }
            Request::Atomic { dest, width, update, fetch } => {
                fetch.inspect(|&fetch| local("fetch", fetch));
                Operation::Atomic {
                    at: self.word(routine, "dest", dest, width),
                    width,
                    update,
                    fetch: fetch.unwrap_or_default(),
                }
            }
            Request::Signal(signal) | Request::PutSignal { bytes: 0, signal, .. } => {
                signalled(signal, None, std::ptr::null(), 0)
            }
            Request::PutSignal { dest, source, bytes, signal } => {
                local("source", source);
                signalled(signal, Some(self.place(routine, "dest", dest, bytes)), source, bytes)
            }
        })
    }
}

/// The net peer for an operation, or `None` for the shm peer.
#[inline(always)]
pub(super) fn choose_peer<'a>(
    routine: Routine,
    job: &'a Job,
    pe: usize,
    operation: &Operation,
) -> Option<&'a NetPeer> {
    if job.loops_atomics_back
        && matches!(operation, Operation::Atomic { width: 8, at, .. } if at.segment != Segment::Control)
    {
        return job.adapter();
    }
    (!job.shm.reaches(pe, operation)).then(|| {
        job.net_to(pe).unwrap_or_else(|| {
            let cause = "are not mapped and libfabric did not start (SHMEM_DEBUG=1 says why); install libfabric, or use the heap";
            fatal(routine, format_args!("the global variables of PE {pe} {cause}"))
        })
    })
}

/// Hands an operation to its peer. Returns the net peer if operations are piling up in it.
///
/// # Safety
/// As for [`Peer::post`].
#[inline(always)]
pub unsafe fn dispatch<'a>(
    routine: Routine,
    job: &'a Job,
    pe: usize,
    operation: Operation,
    counter: &Arc<PeerCounter>,
    caller: Caller,
    on_net: impl FnOnce(),
) -> Option<&'a NetPeer> {
    // SAFETY: passed on from our caller.
    unsafe {
        let Some(net) = choose_peer(routine, job, pe, &operation) else {
            job.shm.post(pe, operation, counter, caller);
            return None;
        };
        on_net();
        (!net.post(pe, operation.by_value(), counter, caller)).then_some(net)
    }
}

impl Context {
    /// # Safety
    /// The local buffers stay valid until the call returns if it `waits`, and else until completion.
    #[inline(always)]
    pub(super) unsafe fn route(&self, routine: Routine, request: Request, pe: i32, waits: bool) {
        let (state, job) = (self.state(routine), job::current(routine));
        let usage = state.begin_use(routine);
        let pe: usize = state.world_pe(routine, pe);
        // SAFETY: passed on from our caller.
        let operation: Option<Operation> =
            if unsafe { read_constant(job, request) } { None } else { state.check(routine, request) };
        if usage.is_some() {
            // SAFETY: passed on from our caller.
            unsafe { state.observe(routine, job, request, operation, pe, waits) };
        }
        state.account.give_way(routine);
        let handback = Handback::default();
        let is_exclusive: bool = state.options.private || state.options.serialized;
        // SAFETY: the options promise that no other thread uses the context now. This call waits for the
        // handback below, and our caller vouches for the buffers.
        let crowded: Option<&NetPeer> = unsafe {
            let (counter, _binding) = state.account.counter(request.kind(), is_exclusive);
            let caller: Caller = if waits { Caller::waiting_on(&handback) } else { Caller::ABSENT };
            match operation {
                Some(operation) => dispatch(routine, job, pe, operation, counter, caller, || self.track()),
                None => {
                    counter.succeed_at_once();
                    None
                }
            }
        };
        if waits && operation.is_some() && handback.outcome() != Some(true) {
            await_handback(routine, job, pe, &handback, request.kind());
        } else if let Some(net) = crowded {
            wait::until_answered(
                routine,
                || format!("for PE {pe} to take more operations"),
                || !net.is_crowded(pe),
            );
        }
    }

    #[inline(always)]
    fn track(&self) {
        if !self.is_tracked.load(Relaxed) {
            self.is_tracked.store(true, Relaxed);
        }
    }

    /// Checks a call now, and makes this context's fence and quiet cover it once it is posted.
    pub fn prepare(&self, routine: Routine, request: Request, pe: i32) -> Prepared {
        let state: &State = self.state(routine);
        let _usage = state.begin_use(routine);
        self.track();
        state.account.has_triggers.store(true, Relaxed);
        // SAFETY: it takes the lock.
        let counter: Arc<PeerCounter> = unsafe { state.account.counter(request.kind(), false).0.clone() };
        Prepared {
            pe: state.world_pe(routine, pe),
            operation: state.check(routine, request),
            counter,
            account: state.account.clone(),
        }
    }
}

/// Serves a get of a `const` variable, which is the same on every PE, from this PE's copy.
#[inline(always)]
unsafe fn read_constant(job: &Job, request: Request) -> bool {
    let Request::Get { dest, source, shape } = request else { return false };
    let span: usize = shape.source().span(shape.bytes());
    let is_constant: bool =
        OWN.locate(source, span).is_none() && !dest.is_null() && job.memory.program.is_constant(source, span);
    if is_constant {
        // SAFETY: the source is mapped, and our caller vouches for the destination.
        unsafe { shape.copy(dest, source) };
    }
    is_constant
}

#[inline(never)]
fn await_handback(routine: Routine, job: &Job, pe: usize, handback: &Handback, kind: Kind) {
    wait::until_answered(routine, || format!("for an answer from PE {pe}"), || handback.outcome().is_some());
    // A failed write shows on the user's counter, but a failed read has no value to return.
    if handback.outcome() == Some(false) && matches!(kind, Kind::Get | Kind::FetchingAtomic) {
        let cause: Option<String> = job.nets().find_map(|net| net.failure(pe)).map(|cause| cause.to_string());
        fatal(routine, format_args!("PE {pe} cannot be reached: {}", cause.unwrap_or_default()));
    }
}

//! The long way of an operation: check it, pick its peer, post it, and wait if the call is blocking.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Account, Context, Kind, Request, State, dispatch};
use crate::counter::PeerCounter;
use crate::error::Routine;
use crate::fatal::fatal;
use crate::job::{self, Job};
use crate::memory::OWN;
use crate::peer::net::NetPeer;
use crate::peer::{Caller, Handback, Operation};
use crate::wait;

/// A checked call, for posting later.
pub struct Prepared {
    pub pe: usize,
    /// `None` if it moves nothing.
    pub operation: Option<Operation>,
    pub counter: Arc<PeerCounter>,
    pub(crate) account: Arc<Account>,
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
        // SAFETY: the options promise that no other thread uses the context now. This call waits for the
        // handback below, and our caller vouches for the buffers.
        let crowded: Option<(&NetPeer, usize)> = unsafe {
            let (counter, _binding) = state.account.counter(request.kind(), state.options.is_exclusive());
            let caller: Caller = if waits { Caller::waiting_on(&handback) } else { Caller::ABSENT };
            match operation {
                Some(operation) => dispatch(routine, job, pe, operation, counter, caller, |net| {
                    self.track();
                    state.feed_into(job, net)
                }),
                None => {
                    counter.succeed_at_once();
                    None
                }
            }
        };
        if waits && operation.is_some() && handback.outcome() != Some(true) {
            await_handback(routine, job, pe, &handback, request.kind());
        } else if let Some((net, pe)) = crowded.filter(|_| !state.is_internal) {
            // The runtime's own operations are few, and a hang report must not wait for the PE that it is about.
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
        job.insist_reachable(routine, pe);
        fatal(routine, format_args!("a read from PE {pe} failed"));
    }
}

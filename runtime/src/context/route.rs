//! The long way of an operation: check it, pick its peer, post it, and wait if the call is blocking.

use std::sync::atomic::Ordering::Relaxed;

use super::request::Read;
use super::{Context, Kind, Request, dispatch};
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::job::{self, Job};
use crate::memory::{Constant, not_symmetric};
use crate::peer::net::NetPeer;
use crate::peer::{CompletionHandle, LocalCompletion, Operation};
use crate::progress::{background, wait};

impl Context {
    /// # Safety
    /// The local buffers stay valid until the call returns if it `waits`, and else until completion.
    #[inline(always)]
    pub(super) unsafe fn route(&self, routine: Routine, request: Request, pe: i32, waits: bool) {
        let (state, job) = (self.state(routine), job::current(routine));
        let usage = state.begin_use(routine);
        let pe: usize = state.world_pe(routine, pe);
        let operation = match request.as_read().filter(|read| read.is_outside_segments()) {
            // SAFETY: passed on from our caller.
            Some(read) => unsafe { read_constant(routine, job, read) },
            None => state.check(routine, request),
        };
        if usage.is_some() {
            // SAFETY: passed on from our caller.
            unsafe { state.observe(routine, job, request, operation, pe, waits) };
        }
        state.account.give_way(routine);
        let completion = LocalCompletion::default();
        // SAFETY: the options promise that no other thread uses the context now. This call waits for the
        // completion below, and our caller vouches for the buffers.
        let crowded: Option<(&NetPeer, usize)> = unsafe {
            let (counter, _binding) = state.account.counter(request.kind(), state.options.is_exclusive());
            let caller: CompletionHandle =
                if waits { CompletionHandle::waiting_on(&completion) } else { CompletionHandle::ABSENT };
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
        if state.account.is_bound() {
            background::issue_due();
        }
        if waits && operation.is_some() && completion.outcome() != Some(true) {
            await_completion(routine, job, pe, &completion, request.kind());
        } else if let Some((net, pe)) = crowded.filter(|_| !state.is_internal) {
            // The runtime's own operations are few, and a hang report must not wait for the PE that it is about.
            wait::until_answered(
                routine,
                || format!("for PE {pe} to take more operations"),
                || !net.has_back_pressure(pe),
            );
        }
    }

    #[inline(always)]
    pub(super) fn track(&self) {
        if !self.is_tracked.load(Relaxed) {
            self.is_tracked.store(true, Relaxed);
        }
    }
}

/// The operation that reads a `const` variable, unless this PE's own copy has served. Any other source ends the job.
///
/// # Safety
/// The destination is valid for the read.
#[cold]
#[inline(never)]
unsafe fn read_constant(routine: Routine, job: &Job, read: Read) -> Option<Operation> {
    let Read { dest, source, shape } = read;
    match job.memory.program.constants.find(source, read.span()) {
        Some(Constant::Copied(from)) => Some(Operation::Get { to: dest, from, shape }),
        Some(Constant::Same) => {
            // SAFETY: the source is mapped, and our caller vouches for the destination.
            unsafe { shape.copy(dest, source) };
            None
        }
        None => not_symmetric(routine, "source", source, read.span()),
    }
}

#[inline(never)]
fn await_completion(routine: Routine, job: &Job, pe: usize, completion: &LocalCompletion, kind: Kind) {
    wait::until_answered(
        routine,
        || format!("for an answer from PE {pe}"),
        || completion.outcome().is_some(),
    );
    // A failed write shows on the user's counter, but a failed read has no value to return.
    if completion.outcome() == Some(false) && matches!(kind, Kind::Get | Kind::FetchingAtomic) {
        job.insist_reachable(routine, pe);
        fatal(routine, format_args!("a read from PE {pe} failed"));
    }
}

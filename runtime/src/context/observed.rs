//! What checking and profiling do around each call on a user's context.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, ThreadId};

use super::dispatch::choose_peer;
use super::{Request, State, Strided};
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::instrument::rules::{check_buffer, require_live};
use crate::instrument::{self, CallGuard, tallies};
use crate::job::Job;
use crate::peer::Operation;

pub(super) struct Observer {
    creator: ThreadId,
    is_in_use: AtomicBool,
    is_destroyed: AtomicBool,
}

impl Observer {
    pub fn new() -> Self {
        Self {
            creator: thread::current().id(),
            is_in_use: AtomicBool::new(false),
            is_destroyed: AtomicBool::new(false),
        }
    }

    pub fn mark_destroyed(&self) {
        self.is_destroyed.store(true, Release);
    }
}

/// One thread's use of a context.
pub(super) struct Use<'a> {
    exclusive: Option<&'a AtomicBool>,
    _call: CallGuard,
}

impl Drop for Use<'_> {
    fn drop(&mut self) {
        self.exclusive.inspect(|is_in_use| is_in_use.store(false, Release));
    }
}

impl State {
    /// Holds the caller to the context's options.
    #[inline(always)]
    pub(super) fn begin_use(&self, routine: Routine) -> Option<Use<'_>> {
        self.observer.as_ref().map(|observer| self.begin_observed(routine, observer))
    }

    #[cold]
    #[inline(never)]
    fn begin_observed<'a>(&self, routine: Routine, observer: &'a Observer) -> Use<'a> {
        let _call: CallGuard = instrument::enter(routine);
        let is_checking: bool = instrument::is_checking();
        if observer.is_destroyed.load(Acquire) {
            fatal(routine, "the context has been destroyed, by itself or with its team");
        }
        if is_checking && self.options.private && thread::current().id() != observer.creator {
            fatal(routine, "the context is private to the thread that created it; give this thread its own");
        }
        let exclusive: Option<&AtomicBool> =
            (is_checking && self.options.serialized).then_some(&observer.is_in_use);
        if exclusive.is_some_and(|is_in_use| is_in_use.swap(true, Acquire)) {
            fatal(
                routine,
                "two threads are using a serialized context at once; take turns, or drop SHMEM_CTX_SERIALIZED",
            );
        }
        Use { exclusive, _call }
    }

    /// Records and checks a call that has passed the checks that every call gets.
    ///
    /// # Safety
    /// The local buffers are valid as for the call.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn observe(
        &self,
        routine: Routine,
        job: &Job,
        request: Request,
        operation: Option<Operation>,
        pe: usize,
        waits: bool,
    ) {
        if instrument::is_profiling() {
            let takes_net: bool =
                operation.is_some_and(|operation| choose_peer(routine, job, pe, &operation).is_some());
            tallies::record_transfer(pe, operation.map_or(0, |operation| operation.bytes()), takes_net);
        }
        if operation.is_some() {
            request.show_to_sanitizer();
        }
        if instrument::is_checking() && operation.is_some() {
            // SAFETY: passed on from our caller.
            unsafe { self.scrutinize(routine, job, request, pe, waits) };
        }
    }

    pub(super) unsafe fn scrutinize(
        &self,
        routine: Routine,
        job: &Job,
        request: Request,
        pe: usize,
        waits: bool,
    ) {
        let overlap = |first: *const u8, first_bytes: usize, second: *const u8, second_bytes: usize| {
            first.addr() < second.addr() + second_bytes && second.addr() < first.addr() + first_bytes
        };
        let (dest, source, shape) = match request {
            Request::Put { dest, source, shape } | Request::Get { dest, source, shape } => {
                (dest, source, shape)
            }
            Request::Atomic { dest, width, .. } => return check_buffer(routine, "dest", dest, width),
            Request::Signal(signal) => return check_buffer(routine, "sig_addr", signal.address.cast(), 8),
            Request::PutSignal { dest, source, bytes, signal } => {
                require_live(routine, "sig_addr", signal.address.cast(), 8);
                if bytes > 0 && overlap(dest, bytes, signal.address.cast(), 8) {
                    fatal(routine, "dest and sig_addr overlap; keep the signal outside the data");
                }
                (dest, source, Strided::contiguous(bytes))
            }
        };
        if shape.count > 1 && shape.dest_stride.min(shape.source_stride) < shape.block {
            fatal(routine, "a stride is below 1, or below the block size");
        }
        check_buffer(routine, "dest", dest, shape.dest().span(shape.bytes()));
        check_buffer(routine, "source", source, shape.source().span(shape.bytes()));
        // A transfer onto itself changes nothing, and loops over all PEs make one.
        if pe == job.pe
            && shape.is_dense()
            && dest.cast_const() != source
            && overlap(dest, shape.bytes(), source, shape.bytes())
        {
            fatal(routine, "dest and source overlap on this PE; use memmove");
        }
        // A bound counter may tell the program of completion long before any quiet.
        if !waits && !matches!(request, Request::Get { .. }) && !self.account.is_bound() {
            // SAFETY: a non-blocking put borrows its source until the next quiet.
            unsafe { self.account.loans.lock().lend(routine, source, shape.bytes()) };
        }
    }
}

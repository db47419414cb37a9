//! What checking, profiling and sanitizers do around each call on a user's context.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, ThreadId};

use super::counters::{ContextCounters, Kind};
use crate::base::error::Routine;
use crate::base::sanitizer::{self, BufferUse, check_access};
use crate::fatal::fatal;
use crate::instrument::rules::{check_buffer, require_live};
use crate::instrument::{self, CallGuard, tallies};
use crate::memory::{LOCAL_SEGMENTS, Spacing, Strided, SymmetricAddress};
use crate::peer::Operation;

pub(super) struct Observer {
    /// The only thread that may use a private context.
    owner: Option<ThreadId>,
    is_serialized: bool,
    is_in_use: AtomicBool,
    is_destroyed: AtomicBool,
}

/// One thread's use of a context.
pub(super) struct Use<'a> {
    exclusive: Option<&'a AtomicBool>,
    _call: CallGuard,
}

impl Drop for Use<'_> {
    #[inline]
    fn drop(&mut self) {
        self.exclusive.inspect(|is_in_use| is_in_use.store(false, Release));
    }
}

impl Observer {
    pub fn new(is_private: bool, is_serialized: bool) -> Self {
        let (is_in_use, is_destroyed) = Default::default();
        Self { owner: is_private.then(|| thread::current().id()), is_serialized, is_in_use, is_destroyed }
    }

    pub fn mark_destroyed(&self) {
        self.is_destroyed.store(true, Release);
    }

    #[cold]
    #[inline(never)]
    pub fn begin_use(&self, routine: Routine) -> Use<'_> {
        let (_call, is_checking) = (instrument::enter(routine), instrument::is_checking());
        if self.is_destroyed.load(Acquire) {
            fatal(routine, "the context has been destroyed, by itself or with its team");
        }
        if is_checking && self.owner.is_some_and(|owner| owner != thread::current().id()) {
            fatal(routine, "the context is private to the thread that created it; give this thread its own");
        }
        let exclusive = (is_checking && self.is_serialized).then_some(&self.is_in_use);
        if exclusive.is_some_and(|is_in_use| is_in_use.swap(true, Acquire)) {
            fatal(
                routine,
                "two threads are using a serialized context at once; take turns, or drop SHMEM_CTX_SERIALIZED",
            );
        }
        Use { exclusive, _call }
    }
}

/// Adds an operation, or a call that moves nothing, to the profile.
pub(super) fn record(counters: &ContextCounters, pe: usize, peer: usize, operation: Option<&Operation>) {
    if instrument::is_profiling() {
        let takes_net = !counters.connection(peer).is_synchronous;
        tallies::record_transfer(pe, operation.map_or(0, Operation::bytes), takes_net);
    }
}

/// This PE's copy of a symmetric object.
fn local(at: SymmetricAddress) -> *mut u8 {
    LOCAL_SEGMENTS.start(at.segment).wrapping_add(at.offset)
}

/// Shows a sanitizer the memory that an operation uses, so that it finds the program's overflows and races there too.
pub(super) fn show_to_sanitizer(operation: &Operation) {
    let blocks = |access: BufferUse, start: *mut u8, spacing: Spacing, count: usize| {
        let (block, count) =
            if spacing.is_dense() { (spacing.block * count, 1) } else { (spacing.block, count) };
        (0..count).for_each(|index| check_access(access, start.wrapping_add(index * spacing.stride), block));
    };
    match *operation {
        _ if !sanitizer::is_present() => {}
        Operation::PutWord { to, bytes, .. } => check_access(BufferUse::RemoteWrite, local(to), bytes),
        Operation::Put { to, from, shape } => {
            blocks(BufferUse::Read, from.as_ptr(), shape.source(), shape.count);
            blocks(BufferUse::RemoteWrite, local(to), shape.dest(), shape.count);
        }
        Operation::Get { to, from, shape } => {
            blocks(BufferUse::RemoteRead, local(from), shape.source(), shape.count);
            blocks(BufferUse::Write, to.as_ptr(), shape.dest(), shape.count);
        }
        Operation::Atomic { at, width, fetch, .. } => {
            check_access(BufferUse::RemoteWrite, local(at), width);
            fetch.inspect(|fetch| check_access(BufferUse::Write, fetch.as_ptr(), width));
        }
        Operation::PutSignal { to, from, bytes, signal, .. } => {
            check_access(BufferUse::Read, from.as_ptr(), bytes);
            check_access(BufferUse::RemoteWrite, local(to), bytes);
            check_access(BufferUse::RemoteWrite, local(signal), size_of::<u64>());
        }
    }
}

/// The checks of checking mode. `lends_source` says that a put's source must stay as it is until the next quiet.
///
/// # Safety
/// The local buffers are valid as for the call.
pub(super) unsafe fn check(
    routine: Routine,
    counters: &ContextCounters,
    pe: usize,
    operation: &Operation,
    lends_source: bool,
) {
    let overlap = |first: *mut u8, first_bytes: usize, second: *mut u8, second_bytes: usize| {
        first.addr() < second.addr() + second_bytes && second.addr() < first.addr() + first_bytes
    };
    let (dest, source, shape) = match *operation {
        _ if !instrument::is_checking() => return,
        Operation::Put { to, from, shape } => (local(to), from.as_ptr(), shape),
        Operation::Get { to, from, shape } => (to.as_ptr(), local(from), shape),
        Operation::PutWord { to: at, bytes: width, .. } | Operation::Atomic { at, width, .. } => {
            return check_buffer(routine, "dest", local(at), width);
        }
        Operation::PutSignal { to, from, bytes, signal, .. } => {
            require_live(routine, "sig_addr", local(signal), 8);
            if bytes > 0 && overlap(local(to), bytes, local(signal), 8) {
                fatal(routine, "dest and sig_addr overlap; keep the signal outside the data");
            }
            (local(to), from.as_ptr(), Strided::contiguous(bytes))
        }
    };
    if shape.count > 1 && shape.dest_stride.min(shape.source_stride) < shape.block {
        fatal(routine, "a stride is below 1, or below the block size");
    }
    check_buffer(routine, "dest", dest, shape.dest().span(shape.bytes()));
    check_buffer(routine, "source", source, shape.source().span(shape.bytes()));
    // A transfer onto itself changes nothing, and loops over all PEs make one.
    if pe == counters.job.pe
        && shape.is_dense()
        && dest != source
        && overlap(dest, shape.bytes(), source, shape.bytes())
    {
        fatal(routine, "dest and source overlap on this PE; use memmove");
    }
    // A bound counter may tell the program of completion long before any quiet.
    if lends_source && !operation.is_read() && !Kind::ALL.into_iter().any(|kind| counters.is_bound(kind)) {
        // SAFETY: a non-blocking put borrows its source until the next quiet.
        unsafe { counters.loans.lock().lend(routine, source, shape.bytes()) };
    }
}

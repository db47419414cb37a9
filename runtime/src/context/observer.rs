//! Turns the calls on a program's context into events, and checks that threads use the context as they promised.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use super::counters::{ContextCounters, Events, Kind};
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::instrument::{
    self, AccessKind, ArgumentRole, CallGuard, Location, MemoryAccess, ObjectId, ProgramEvent, RmaOperation,
    SyncObject, Timing, Until,
};
use crate::memory::{Atomic, Buffer, Strided};
use crate::peer::Operation;
use crate::peer::counter::Counter;

/// A context has one of these only if the job has a consumer of events.
pub(super) struct Observer {
    /// The only thread that may use a private context.
    owner: Option<ThreadId>,
    is_serialized: bool,
    is_in_use: AtomicBool,
    is_destroyed: AtomicBool,
    is_in_shared_domain: AtomicBool,
    /// The counter that is bound to each kind of operation.
    bound: Mutex<[Option<SyncObject>; 3]>,
}

/// One call on an observed context.
pub(super) struct Use<'a> {
    observer: &'a Observer,
    /// This call has set `is_in_use`.
    is_exclusive: bool,
    call: CallGuard,
}

impl Drop for Use<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.is_exclusive {
            self.observer.is_in_use.store(false, Release);
        }
    }
}

impl Observer {
    pub fn new(is_private: bool, is_serialized: bool) -> Self {
        let (is_in_use, is_destroyed, is_in_shared_domain, bound) = Default::default();
        let owner = is_private.then(|| thread::current().id());
        Self { owner, is_serialized, is_in_use, is_destroyed, is_in_shared_domain, bound }
    }

    pub fn mark_destroyed(&self) {
        self.is_destroyed.store(true, Release);
    }

    pub fn join_shared_domain(&self) {
        self.is_in_shared_domain.store(true, Release);
    }

    pub fn bind(&self, events: Events, counter: Option<&Counter>) {
        for (kind, event) in [(Kind::Put, Events::PUT), (Kind::Get, Events::GET), (Kind::Atomic, Events::AMO)]
        {
            if events | event == events {
                self.bound.lock()[kind as usize] = counter.map(SyncObject::of_counter);
            }
        }
    }

    #[cold]
    #[inline(never)]
    pub fn begin_use(&self, routine: Routine) -> Use<'_> {
        let (call, is_checking) = (instrument::enter(routine), instrument::is_checking());
        if self.is_destroyed.load(Acquire) {
            fatal(routine, "the context has been destroyed, by itself or with its team");
        }
        if is_checking && self.owner.is_some_and(|owner| owner != thread::current().id()) {
            fatal(routine, "the context is private to the thread that created it; give this thread its own");
        }
        let is_exclusive = is_checking && self.is_serialized;
        if is_exclusive && self.is_in_use.swap(true, Acquire) {
            fatal(
                routine,
                "two threads are using a serialized context at once; take turns, or drop SHMEM_CTX_SERIALIZED",
            );
        }
        Use { observer: self, is_exclusive, call }
    }
}

/// An operation on its way to a peer. `operation` is `None` if the call moves nothing.
#[derive(Clone, Copy)]
pub(super) struct ResolvedCall<'a> {
    pub counters: &'a ContextCounters,
    pub pe: usize,
    pub peer: usize,
    pub operation: &'a Option<Operation>,
}

// `issue` and `fence` take the value, because a reference would make their callers store it even when it is absent.
impl Use<'_> {
    /// Reports an operation that this call is about to issue.
    #[cold]
    #[inline(never)]
    pub fn issue(mut self, resolved: ResolvedCall<'_>, kind: Kind, is_blocking: bool) -> Self {
        let event = self.describe(resolved, kind, Timing::Immediate, is_blocking);
        self.call.report(|call| {
            call.emit(ProgramEvent::Rma(&event));
            released_word(&event).inspect(|&word| call.release(word));
            if event.access(ArgumentRole::Fetch).is_some_and(|fetch| fetch.until == Until::Return) {
                event
                    .access(ArgumentRole::Dest)
                    .and_then(remote_word)
                    .inspect(|&word| call.acquire_at_end(word));
            }
        });
        self
    }

    /// Reports a triggered operation that this call is about to arm.
    #[cold]
    #[inline(never)]
    pub fn arm(&mut self, resolved: ResolvedCall<'_>, kind: Kind) {
        let event = self.describe(resolved, kind, Timing::Armed, false);
        self.call.report(|call| call.emit(ProgramEvent::Rma(&event)));
    }

    #[cold]
    #[inline(never)]
    pub fn fence(mut self, counters: &ContextCounters) -> Self {
        self.call.report(|call| call.release(SyncObject::Fence { context: ObjectId::of(counters) }));
        self
    }

    fn describe(
        &self,
        resolved: ResolvedCall<'_>,
        kind: Kind,
        timing: Timing,
        is_blocking: bool,
    ) -> RmaOperation {
        RmaOperation {
            counter: self.observer.bound.lock()[kind as usize],
            is_in_shared_domain: self.observer.is_in_shared_domain.load(Acquire),
            ..resolved.describe(timing, is_blocking)
        }
    }
}

impl ResolvedCall<'_> {
    /// Reports that the triggered operation `armed` is about to be issued.
    #[inline(always)]
    pub fn fire(self, routine: Routine, armed: &impl Sized) {
        drop(instrument::observe(routine, move |call| {
            let event = self.describe(Timing::Fired { trigger: ObjectId::of(armed) }, false);
            call.emit(ProgramEvent::Rma(&event));
            released_word(&event).inspect(|&word| call.release(word));
        }));
    }

    /// Reports an operation that a kernel has asked for. The kernel itself answers for its buffers.
    #[inline(always)]
    pub fn report_for_kernel(self, routine: Routine) {
        drop(instrument::observe(routine, move |call| {
            call.emit(ProgramEvent::Rma(&self.describe(Timing::Immediate, true)))
        }));
    }

    fn describe(self, timing: Timing, is_blocking: bool) -> RmaOperation {
        let Self { counters, pe, peer, operation } = self;
        RmaOperation {
            context: ObjectId::of(counters),
            pe,
            timing,
            bytes: operation.as_ref().map_or(0, Operation::bytes),
            takes_net: !counters.connection(peer).is_synchronous,
            counter: None,
            is_in_shared_domain: false,
            context_has_counter: Kind::ALL.into_iter().any(|kind| counters.is_bound(kind)),
            update: operation.and_then(|operation| match operation {
                Operation::Atomic { update, .. } | Operation::PutSignal { update, .. } => Some(update),
                Operation::PutWord { value, .. } => Some(Atomic::Swap(value)),
                _ => None,
            }),
            accesses: operation.map_or([None; 3], |operation| accesses(operation, pe, is_blocking)),
        }
    }
}

fn accesses(operation: Operation, pe: usize, is_blocking: bool) -> [Option<MemoryAccess>; 3] {
    use AccessKind::{AtomicRead, AtomicUpdate, Read, Write};
    // A blocking call finishes with its local buffers, but with the target only if it waits for a result.
    let until = |ends_with_call: bool| if ends_with_call { Until::Return } else { Until::Quiet };
    let local = |role, kind, buffer: Buffer, bytes| MemoryAccess {
        until: until(is_blocking),
        ..MemoryAccess::new(role, kind, Location::Local(buffer.as_ptr()), bytes)
    };
    let remote = |role, kind, at, bytes| MemoryAccess {
        until: until(is_blocking && operation.is_read()),
        ..MemoryAccess::new(role, kind, Location::Remote { pe, at }, bytes)
    };
    let strided =
        |source: MemoryAccess, dest: MemoryAccess, Strided { source_stride, dest_stride, count, .. }| {
            [
                Some(MemoryAccess { stride: source_stride, count, ..source }),
                Some(MemoryAccess { stride: dest_stride, count, ..dest }),
                None,
            ]
        };
    match operation {
        Operation::PutWord { to, bytes, .. } => {
            [Some(remote(ArgumentRole::Dest, Write, to, bytes)), None, None]
        }
        Operation::Put { to, from, shape } => strided(
            local(ArgumentRole::Source, Read, from, shape.block),
            remote(ArgumentRole::Dest, Write, to, shape.block),
            shape,
        ),
        Operation::Get { to, from, shape } => strided(
            remote(ArgumentRole::Source, Read, from, shape.block),
            local(ArgumentRole::Dest, Write, to, shape.block),
            shape,
        ),
        Operation::Atomic { at, width, update, fetch } => {
            let kind = if update == Atomic::Fetch { AtomicRead } else { AtomicUpdate };
            [
                Some(remote(ArgumentRole::Dest, kind, at, width)),
                fetch.map(|to| local(ArgumentRole::Fetch, Write, to, width)),
                None,
            ]
        }
        Operation::CopyWithin { .. } => unreachable!("no context posts a copy"),
        Operation::PutSignal { to, from, bytes, signal, .. } => [
            (bytes > 0).then(|| local(ArgumentRole::Source, Read, from, bytes)),
            (bytes > 0).then(|| remote(ArgumentRole::Dest, Write, to, bytes)),
            Some(remote(ArgumentRole::Signal, AtomicUpdate, signal, size_of::<u64>())),
        ],
    }
}

fn remote_word(access: &MemoryAccess) -> Option<SyncObject> {
    let Location::Remote { pe, at } = access.location else { return None };
    Some(SyncObject::Words { pe, at, bytes: access.block })
}

/// The word that an atomic or a signal updates.
fn released_word(operation: &RmaOperation) -> Option<SyncObject> {
    operation.accesses().find(|access| access.kind == AccessKind::AtomicUpdate).and_then(remote_word)
}

//! A context's side of a triggered operation: it is checked when it is armed, and posted when it is due.
//!
//! From the moment that it is due it counts as issued, so the context's fence and quiet wait until it has been posted.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

use super::counters::{ContextCounters, Kind, Starved};
use super::definition::Context;
use super::observer::ResolvedCall;
use super::resolve::Resolver;
use super::signal::Signal;
use crate::base::error::Routine;
use crate::memory::{Atomic, Strided};
use crate::peer::counter::{Counter, PeerCounter};
use crate::peer::{CompletionHandle, LocalCompletion, Operation, Worker};
use crate::progress::background::{self, Deferred};

/// A context may have this many due operations that its peers have no room for. Beyond that, arming one waits.
const MOST_DUE: usize = 1024;

/// What can be triggered. A put's source is read when it leaves.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Put {
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
    },
    Get {
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
    },
    PutSignal {
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
    },
    /// An atomic that fetches nothing, on a word of `width` bytes, 4 or 8.
    Atomic {
        dest: *mut u8,
        width: usize,
        update: Atomic<u64>,
    },
}

impl Context {
    /// Checks an action and passes it to `hold`, which keeps it until it is due. It then counts on the counter that is
    /// bound to this context now. `is_watching` says that it waits for a signal word.
    ///
    /// # Safety
    /// A transfer's local buffer stays valid until the transfer is complete or dropped. The caller keeps its own handle
    /// of `completion` until that has an outcome.
    pub(crate) unsafe fn defer<R>(
        &self,
        routine: Routine,
        (action, pe): (Action, i32),
        completion: Option<Arc<LocalCompletion>>,
        is_watching: bool,
        hold: impl FnOnce(Box<dyn Deferred>) -> R,
    ) -> R {
        let state = self.state(routine);
        let (counters, mut usage) = (&state.counters, state.begin_use(routine));
        let resolver = Resolver { routine, counters };
        let pe = resolver.world_pe(&state.members, pe);
        let (kind, operation) = match action {
            Action::Put { dest, source, bytes } => {
                (Kind::Put, resolver.put(dest, source, Strided::contiguous(bytes)))
            }
            Action::Get { dest, source, bytes } => (Kind::Get, resolver.later_get(dest, source, bytes)),
            Action::PutSignal { dest, source, bytes, signal } => {
                (Kind::Put, resolver.put_signal(dest, source, bytes, signal))
            }
            Action::Atomic { dest, width, update } => {
                // SAFETY: it has no result.
                (Kind::Atomic, unsafe { resolver.atomic(dest, width, update, None) })
            }
        };
        let peer = resolver.peer(pe, operation.as_ref());
        if let Some(usage) = &mut usage {
            usage.arm(ResolvedCall { counters, pe, peer, operation: &operation }, kind);
        }
        self.track();
        counters.give_way(routine);
        // A worker that has to be opened is opened now, and not by whichever thread issues the operation.
        counters.worker(peer);
        // SAFETY: the handle is cloned while the guard is held.
        let bound = counters.is_bound(kind).then(|| unsafe { counters.handle(kind, peer) }.0.clone());
        let held = hold(Box::new(Armed {
            routine,
            pe,
            peer,
            operation,
            bound,
            completion,
            counters: counters.clone(),
            fences_before: counters.triggers.arm(is_watching),
            is_watching,
            phase: Phase::Waiting,
        }));
        background::issue_due();
        counters.await_triggers(routine, MOST_DUE);
        held
    }
}

/// A checked operation that has yet to be posted.
struct Armed {
    routine: Routine,
    pe: usize,
    peer: usize,
    /// `None` if it moves nothing.
    operation: Option<Operation>,
    /// The handle of the counter that was bound when it was armed, if one was.
    bound: Option<Arc<PeerCounter>>,
    completion: Option<Arc<LocalCompletion>>,
    counters: Arc<ContextCounters>,
    /// How many fences and quiets its context had made when it was armed.
    fences_before: u64,
    /// Its counter reads a signal word.
    is_watching: bool,
    phase: Phase,
}

enum Phase {
    Waiting,
    Due,
    /// It is due behind a fence that has to wait, and holds other threads' operations back so that the wait ends.
    Fencing {
        _hold: Starved,
    },
}

impl Armed {
    /// Repeats a fence that the program made between arming an operation that has left and arming this one.
    /// Returns false if that fence is not done yet.
    fn pass_fence(&mut self) -> bool {
        // Only the issuing thread uses this field.
        let oldest = &self.counters.triggers.oldest_unfenced;
        if oldest.load(Relaxed) < self.fences_before {
            if self.counters.must_wait_to_fence() && self.counters.busy_workers().next().is_some() {
                self.phase = Phase::Fencing { _hold: Starved::on(&self.counters) };
                return false;
            }
            fence(Release);
            self.counters.busy_workers().for_each(Worker::fence);
        }
        oldest.store(self.fences_before, Relaxed);
        true
    }
}

impl Deferred for Armed {
    fn become_due(&mut self) {
        self.counters.triggers.due.fetch_add(1, Release);
        self.phase = Phase::Due;
    }

    fn describe_for(&self, counter: &Counter) -> Option<String> {
        self.bound.as_ref()?.counts_on(counter).then(|| format!("{} to PE {}", self.routine, self.pe))
    }

    fn try_issue(&mut self) -> bool {
        if self.counters.worker(self.peer).has_back_pressure(self.pe) || !self.pass_fence() {
            return false;
        }
        ResolvedCall { counters: &self.counters, pe: self.pe, peer: self.peer, operation: &self.operation }
            .fire(self.routine, self);
        let handle = self.bound.as_ref().unwrap_or(&self.counters.connection(self.peer).unbound);
        // SAFETY: whoever armed the operation keeps the completion, and this is its only handle.
        let mut completion = self
            .completion
            .as_ref()
            .map_or(CompletionHandle::ABSENT, |it| unsafe { CompletionHandle::waiting_on(it) });
        match &self.operation {
            // SAFETY: whoever armed the operation lends its buffer until it is complete.
            Some(operation) => unsafe {
                self.counters.worker(self.peer).post(self.pe, operation, handle, completion);
            },
            None => {
                handle.succeed_at_once();
                completion.release(true);
            }
        }
        true
    }
}

impl Drop for Armed {
    /// The operation has been posted or cancelled, or the job has ended.
    fn drop(&mut self) {
        let triggers = &self.counters.triggers;
        if !matches!(self.phase, Phase::Waiting) {
            triggers.due.fetch_sub(1, Release);
        }
        // Doing this here, and not when it becomes due, keeps an atomic instruction out of a trigger's latency.
        if self.is_watching {
            triggers.watching.fetch_sub(1, Release);
        }
    }
}

//! Operations that leave, once, when a counter reaches a threshold.
//!
//! An operation is *due* from the moment that any thread can see its counter at the threshold. From then on it counts
//! as issued: it cannot be cancelled, and its context's fence and quiet wait until it has been handed to its peer.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

use super::account::Starved;
use super::dispatch::choose_peer;
use super::{Atomic, Context, ContextCounters, Request, Signal, Strided, dispatch};
use crate::base::error::Routine;
use crate::instrument::{self, tallies};
use crate::job::{self, Job};
use crate::peer::counter::{Counter, PeerCounter};
use crate::peer::{CompletionHandle, Operation};
use crate::progress::background::{self, Deferred, Entry, Key, Waitlist};

/// A context may have this many due operations that its peers have no room for. Beyond that, arming one waits.
const MOST_DUE: usize = 1024;

/// A put's source is read when it leaves.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Put {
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
    /// An atomic add to a word of `width` bytes, 4 or 8.
    Add {
        dest: *mut u8,
        width: usize,
        value: u64,
    },
}

impl Action {
    fn request(self) -> Request {
        match self {
            Self::Put { dest, source, bytes } => {
                Request::Put { dest, source, shape: Strided::contiguous(bytes) }
            }
            Self::PutSignal { dest, source, bytes, signal } => {
                Request::PutSignal { dest, source, bytes, signal }
            }
            Self::Add { dest, width, value } => {
                Request::Atomic { dest, width, update: Atomic::Add(value), fetch: None }
            }
        }
    }
}

/// Names an armed operation among those of its counter.
#[derive(Clone, Copy, Debug)]
pub struct Trigger(Key);

impl Trigger {
    /// Whether the operation is neither due nor cancelled.
    pub fn is_waiting(self, counter: &Counter) -> bool {
        Waitlist::of(counter).holds_operation(counter, self.0)
    }

    /// Withdraws the operation if it is waiting, and says whether it was.
    pub fn cancel(self, counter: &Counter) -> bool {
        Waitlist::of(counter).remove_operation(counter, self.0)
    }
}

/// Withdraws and counts the operations that wait for `counter` to reach `threshold` or more. Due ones still leave.
pub fn cancel_from(counter: &Counter, threshold: u64) -> usize {
    if counter.has_listener() { Waitlist::of(counter).remove_operations_from(counter, threshold) } else { 0 }
}

impl Context {
    /// Issues `action` when `counter` reaches `threshold`; at once if it has. The operation then counts on the counter
    /// that is bound to this context now. Until it is due, no fence or quiet waits for it.
    ///
    /// # Safety
    /// A put's source stays valid until the put is complete or cancelled, or the job has ended.
    pub unsafe fn arm(
        &self,
        routine: Routine,
        action: Action,
        pe: i32,
        counter: &Counter,
        threshold: u64,
    ) -> Trigger {
        let (state, request) = (self.state(routine), action.request());
        let (account, _usage) = (&state.account, state.begin_use(routine));
        let (pe, operation) = (state.world_pe(routine, pe), state.check(routine, request));
        if instrument::is_checking() && operation.is_some() {
            // SAFETY: passed on from our caller. The source may change until the put leaves, as for a blocking one.
            unsafe { state.scrutinize(routine, job::current(routine), request, pe, true) };
        }
        self.track();
        account.give_way(routine);
        let is_watching = counter.signal_word().is_some();
        let armed = Armed {
            routine,
            pe,
            operation,
            // SAFETY: the handle is cloned while the guard is held.
            completion: unsafe { account.counter(request.kind(), false).0.clone() },
            account: account.clone(),
            fences_before: account.triggers.arm(is_watching),
            stage: Stage::Waiting { is_watching },
        };
        let key = background::defer(counter, threshold, Entry::Operation(Box::new(armed)));
        background::issue_due();
        account.await_triggers(routine, MOST_DUE);
        Trigger(key)
    }
}

/// A checked operation that has yet to be handed to its peer.
struct Armed {
    routine: Routine,
    pe: usize,
    /// `None` if it moves nothing.
    operation: Option<Operation>,
    completion: Arc<PeerCounter>,
    account: Arc<ContextCounters>,
    /// How many fences and quiets its context had made when it was armed.
    fences_before: u64,
    stage: Stage,
}

enum Stage {
    Waiting {
        /// Its counter reads a signal word.
        is_watching: bool,
    },
    Due,
    /// It is due behind a fence that has to wait, and holds other threads' operations back so that the wait ends.
    Fencing {
        _hold: Starved,
    },
}

impl Armed {
    /// Repeats a fence that the program made between arming an operation that has left and arming this one.
    /// Returns false if that fence is not done yet.
    fn pass_fence(&mut self, job: &Job) -> bool {
        // Only the issuing thread uses this field.
        let oldest = &self.account.triggers.oldest_unfenced;
        if oldest.load(Relaxed) >= self.fences_before {
            oldest.store(self.fences_before, Relaxed);
            return true;
        }
        fence(Release);
        if self.account.has_operations_in_flight() {
            if job.has_split_paths() {
                self.stage = Stage::Fencing { _hold: Starved::on(&self.account) };
                return false;
            }
            job.nets().for_each(|net| net.fence(None));
        }
        oldest.store(self.fences_before, Relaxed);
        true
    }
}

impl Deferred for Armed {
    fn become_due(&mut self) {
        // Counted as due before it stops counting as watching, so that a fence sees one or the other.
        self.account.triggers.due.fetch_add(1, Release);
        if let Stage::Waiting { is_watching: true } = std::mem::replace(&mut self.stage, Stage::Due) {
            self.account.triggers.watching.fetch_sub(1, Release);
        }
    }

    fn try_issue(&mut self) -> bool {
        let job = job::current(self.routine);
        let net = self.operation.and_then(|operation| choose_peer(self.routine, job, self.pe, &operation));
        if net.is_some_and(|net| net.has_back_pressure(self.pe)) || !self.pass_fence(job) {
            return false;
        }
        if instrument::is_profiling() {
            let bytes = self.operation.map_or(0, |operation| operation.bytes());
            tallies::record_transfer(self.pe, bytes, net.is_some());
        }
        match self.operation {
            // SAFETY: whoever armed the operation lends its source until it is complete.
            Some(operation) => unsafe {
                dispatch(
                    self.routine,
                    job,
                    self.pe,
                    operation,
                    &self.completion,
                    CompletionHandle::ABSENT,
                    |_| None,
                );
            },
            None => self.completion.succeed_at_once(),
        }
        true
    }
}

impl Drop for Armed {
    /// The operation has been issued or cancelled, or the job has ended.
    fn drop(&mut self) {
        let triggers = &self.account.triggers;
        match self.stage {
            Stage::Waiting { is_watching } => triggers.watching.fetch_sub(is_watching.into(), Release),
            Stage::Due | Stage::Fencing { .. } => triggers.due.fetch_sub(1, Release),
        };
    }
}

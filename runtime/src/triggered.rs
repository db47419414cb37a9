//! Operations that leave, once, when a counter reaches a threshold.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

use crate::background::{self, Step, Task};
use crate::context::{Atomic, Context, Prepared, Request, Signal, Strided, dispatch};
use crate::counter::Counter;
use crate::error::Routine;
use crate::job;
use crate::peer::Caller;

/// A put's source is read when it fires.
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

#[derive(Default)]
struct Slot {
    /// Taken by whoever fires or cancels, who holds the lock until that is done.
    waiting: Mutex<Option<Prepared>>,
    has_fired: AtomicBool,
    is_cancelled: AtomicBool,
}

/// A handle to a scheduled operation. Dropping it changes nothing.
#[derive(Clone)]
pub struct Trigger(Arc<Slot>);

impl Trigger {
    /// Returns true if the operation will never leave, and false if it has been issued on its context.
    pub fn cancel(&self) -> bool {
        if self.0.waiting.lock().take().is_some() {
            self.0.is_cancelled.store(true, Release);
        }
        !self.has_fired()
    }

    /// Whether the operation has been issued, so that a quiet of its context covers it.
    pub fn has_fired(&self) -> bool {
        self.0.has_fired.load(Acquire)
    }
}

/// Adds to a list of triggers. Sweeping it only when it is full keeps the cost constant, and its length in
/// proportion to what is still waiting.
pub fn remember<T>(list: &mut Vec<T>, trigger: T, is_waiting: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_waiting);
        list.reserve(list.len());
    }
    list.push(trigger);
}

struct Armed {
    routine: Routine,
    slot: Arc<Slot>,
    counter: Counter,
    threshold: u64,
}

impl Task for Armed {
    fn poll(&mut self) -> Step {
        if self.counter.read() < self.threshold && !self.slot.is_cancelled.load(Acquire) {
            return Step::Idle;
        }
        let mut waiting = self.slot.waiting.lock();
        if let Some(Prepared { pe, operation, counter, account: _open }) = waiting.take() {
            match operation {
                // SAFETY: whoever scheduled it lends the source until it is complete or cancelled.
                Some(operation) => unsafe {
                    let job = job::current(self.routine);
                    dispatch(self.routine, job, pe, operation, &counter, Caller::ABSENT, |_| None);
                },
                None => counter.succeed_at_once(),
            }
            self.slot.has_fired.store(true, Release);
        }
        Step::Done
    }
}

/// Issues `action` on `context` when `counter` reaches `threshold`; at once if it has. It then
/// counts on the counter that is bound to the context now. Until then no quiet waits for it.
///
/// # Safety
/// A put's source stays valid until the put is complete or cancelled, or the job has ended.
pub unsafe fn schedule(
    routine: Routine,
    context: &Context,
    action: Action,
    pe: i32,
    counter: &Counter,
    threshold: u64,
) -> Trigger {
    let request: Request = match action {
        Action::Put { dest, source, bytes } => {
            Request::Put { dest, source, shape: Strided::contiguous(bytes) }
        }
        Action::PutSignal { dest, source, bytes, signal } => {
            Request::PutSignal { dest, source, bytes, signal }
        }
        Action::Add { dest, width, value } => {
            Request::Atomic { dest, width, update: Atomic::Add(value), fetch: None }
        }
    };
    let slot = Arc::new(Slot {
        waiting: Mutex::new(Some(context.prepare(routine, request, pe))),
        ..Slot::default()
    });
    let mut armed = Armed { routine, slot: slot.clone(), counter: counter.clone(), threshold };
    if counter.read() >= threshold {
        // Earlier triggers that are due go first.
        background::catch_up();
    }
    if armed.poll() != Step::Done {
        background::spawn(Box::new(armed));
    }
    Trigger(slot)
}

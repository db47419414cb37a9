//! Operations that leave, once, when a counter reaches a threshold.
//!
//! An operation is *due* from the moment that any thread can see its counter at the threshold. From then on it counts
//! as issued: it cannot be cancelled, and its context's fence and quiet cover it.

use std::sync::Arc;

use super::wait_until::load_anywhere;
use crate::base::error::Routine;
use crate::context::{Action, Context};
use crate::instrument;
use crate::memory::Buffer;
use crate::peer::LocalCompletion;
use crate::peer::counter::Counter;
use crate::progress::background::{self, Deferred, Entry, Key, Waitlist};
use crate::progress::thread;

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

/// Issues `action` on `context` when `counter` reaches `threshold`; at once if it has. The operation then counts on the
/// counter that is bound to the context now. Until it is due, no fence or quiet waits for it.
///
/// # Safety
/// A put's source stays valid until the put is complete or cancelled, or the job has ended.
pub unsafe fn arm(
    routine: Routine,
    context: &Context,
    action: Action,
    pe: i32,
    counter: &Counter,
    threshold: u64,
) -> Trigger {
    // SAFETY: passed on from our caller.
    unsafe { arm_with_completion(routine, context, (action, pe), None, counter, threshold) }
}

/// [`arm`], for a caller that wants to know when a blocking call of the action would have returned.
///
/// # Safety
/// As for [`arm`], and the caller keeps its own handle of `completion` until that has an outcome.
pub(crate) unsafe fn arm_with_completion(
    routine: Routine,
    context: &Context,
    (action, pe): (Action, i32),
    completion: Option<Arc<LocalCompletion>>,
    counter: &Counter,
    threshold: u64,
) -> Trigger {
    let hold = |operation: Box<dyn Deferred>| {
        thread::require(routine);
        instrument::armed(routine, &*operation, counter, threshold);
        background::defer(counter, threshold, Entry::Operation(operation))
    };
    // SAFETY: passed on from our caller.
    Trigger(unsafe {
        context.defer(routine, (action, pe), completion, counter.signal_word().is_some(), hold)
    })
}

/// A counter that reads as the value of a symmetric word, in host or device memory.
///
/// # Safety
/// As for [`Counter::from_signal`].
pub unsafe fn counter_on_signal(word: *const u64) -> Counter {
    // SAFETY: passed on from our caller.
    unsafe {
        match Buffer::at(word.cast()).is_some_and(Buffer::is_on_device) {
            true => Counter::from_signal_read_by(word, |word| load_anywhere(word.cast(), size_of::<u64>())),
            false => Counter::from_signal(word),
        }
    }
}

/// Withdraws and counts the operations that wait for `counter` to reach `threshold` or more. Due ones still leave.
pub fn cancel_from(counter: &Counter, threshold: u64) -> usize {
    if counter.has_listener() { Waitlist::of(counter).remove_operations_from(counter, threshold) } else { 0 }
}

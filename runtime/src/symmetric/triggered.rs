//! Operations that leave, once, when a counter reaches a threshold.
//!
//! An operation is *due* from the moment that any thread can see its counter at the threshold. From then on it counts
//! as issued: it cannot be cancelled, and its context's fence and quiet cover it.

use crate::base::error::Routine;
use crate::context::{Action, Context};
use crate::instrument;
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
    let hold = |operation: Box<dyn Deferred>| {
        thread::require(routine);
        instrument::armed(routine, &*operation, counter, threshold);
        background::defer(counter, threshold, Entry::Operation(operation))
    };
    // SAFETY: passed on from our caller.
    Trigger(unsafe { context.defer(routine, (action, pe), counter.signal_word().is_some(), hold) })
}

/// Withdraws and counts the operations that wait for `counter` to reach `threshold` or more. Due ones still leave.
pub fn cancel_from(counter: &Counter, threshold: u64) -> usize {
    if counter.has_listener() { Waitlist::of(counter).remove_operations_from(counter, threshold) } else { 0 }
}

//! The handle of a triggered operation.

use std::cell::Cell;
use std::rc::Rc;

use crate::context::Context;
use crate::peer::counter::Counter;
use crate::symmetric::triggered;

/// A triggered operation of a [`Scope`](crate::Scope). Dropping the handle leaves the operation as it is.
///
/// ```
/// # let world = tally::init().unwrap();
/// let (data, go) = (world.alloc::<u8>(1).unwrap(), world.counter());
/// world.scope(|scope| {
///     let trigger = scope.put_triggered(&data, &[1], 0, &go, 1);
///     assert!(!trigger.has_fired());
/// });
/// ```
#[derive(Clone)]
pub struct Trigger<'env> {
    core: triggered::Trigger,
    counter: &'env Counter,
    is_cancelled: Rc<Cell<bool>>,
}

impl<'env> Trigger<'env> {
    pub(super) fn new(core: triggered::Trigger, counter: &'env Counter) -> Self {
        Self { core, counter, is_cancelled: Rc::default() }
    }

    /// Whether the operation has been issued, which it is once its counter has reached the threshold.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// # let (data, go) = (world.alloc::<u8>(1).unwrap(), world.counter());
    /// world.scope(|scope| {
    ///     let trigger = scope.put_triggered(&data, &[1], 0, &go, 1);
    ///     go.add(1);
    ///     assert!(trigger.has_fired());
    /// });
    /// ```
    pub fn has_fired(&self) -> bool {
        !self.is_cancelled.get() && !self.is_waiting()
    }

    /// Withdraws the operation: true if it will never be issued, false if it already has been.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// # let (data, go) = (world.alloc::<u8>(1).unwrap(), world.counter());
    /// world.scope(|scope| {
    ///     assert!(scope.put_triggered(&data, &[1], 0, &go, 1).cancel());
    ///     go.add(1);
    /// });
    /// assert_eq!(data[0].get(), 0);
    /// ```
    pub fn cancel(&self) -> bool {
        self.is_cancelled.set(self.is_cancelled.get() || self.core.cancel(self.counter));
        self.is_cancelled.get()
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.core.is_waiting(self.counter)
    }
}

/// Completes every triggered operation that is due, including those that become due meanwhile, and cancels the rest.
#[cold]
pub fn finish_triggers(context: &Context, triggers: Vec<Trigger>) {
    context.quiet("scope");
    // Cancel in reverse order. Otherwise a counter that rises now could issue an operation whose predecessor is cancelled.
    for trigger in triggers.iter().rev() {
        trigger.cancel();
    }
}

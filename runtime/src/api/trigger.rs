//! The handle of a triggered operation.

use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;

use crate::context::Context;
use crate::{background, triggered};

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
    is_cancelled: Rc<Cell<bool>>,
    _job: PhantomData<&'env ()>,
}

impl Trigger<'_> {
    pub(super) fn new(core: triggered::Trigger) -> Self {
        Self { core, is_cancelled: Rc::default(), _job: PhantomData }
    }

    /// Whether the operation has left.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// # let (data, go) = (world.alloc::<u8>(1).unwrap(), world.counter());
    /// world.scope(|scope| {
    ///     let trigger = scope.put_triggered(&data, &[1], 0, &go, 1);
    ///     go.add(1);
    ///     world.wait_for(|| trigger.has_fired().then_some(()));
    /// });
    /// ```
    pub fn has_fired(&self) -> bool {
        self.core.has_fired()
    }

    /// Withdraws the operation: true if it will never leave, false if it has left.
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
        self.is_cancelled.set(self.core.cancel());
        self.is_cancelled.get()
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.has_fired() && !self.is_cancelled.get()
    }
}

/// Lets every operation that is due leave, and those that its completion makes due; cancels the others.
#[cold]
pub fn finish_triggers(context: &Context, mut waiting: Vec<Trigger>) {
    let mut before: usize = usize::MAX;
    while waiting.len() < before {
        before = waiting.len();
        context.quiet("scope");
        background::catch_up();
        waiting.retain(Trigger::is_waiting);
    }
    for trigger in waiting {
        trigger.cancel();
    }
}

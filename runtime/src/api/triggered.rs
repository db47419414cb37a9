//! Operations that are issued when a counter reaches a threshold.

use bytemuck::Pod;

use super::buffer::Ends;
use super::domain::Domain;
use super::{Atomic, Counter, Scope, Signal, Slot, Source, Trigger, Word};
use crate::base::error::Routine;
use crate::base::sweep::push_sweeping;
use crate::context::{Action, Atomic as Operation};
use crate::symmetric::triggered;

/// # Triggered operations
///
/// Each is issued once, when `counter` reaches `threshold`, even if this PE is computing or asleep. Its source
/// is read then, so it can forward slots that have yet to arrive. When the scope ends, those that are due
/// complete and the rest are cancelled.
///
/// An operation is issued, at the latest, when any thread of this PE can see its counter at the threshold. From then
/// on a fence or quiet covers it, and it cannot be cancelled. The operations of one counter are issued by threshold, then in
/// the order in which they were scheduled, with the fences that came between them.
impl<'env> Scope<'env> {
    /// Schedules a [`put`](crate::Context::put).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, go) = (world.alloc::<u8>(2).unwrap(), world.counter());
    /// world.scope(|scope| {
    ///     scope.put_triggered(&data[1..], &data[..1], 0, &go, 1);
    ///     data[0].set(7);
    ///     go.add(1);
    /// });
    /// assert_eq!(data[1].get(), 7);
    /// ```
    #[track_caller]
    pub fn put_triggered<T: Pod>(
        &self,
        dest: &'env [Slot<T>],
        source: &'env (impl Source<T> + ?Sized),
        pe: usize,
        counter: &'env Counter,
        threshold: u64,
    ) -> Trigger<'env> {
        let routine = "Scope::put_triggered";
        let Ends { dest, source, bytes } = Ends::new(routine, dest, source);
        // SAFETY: the slots name writable plain data on every PE, and both buffers are borrowed for `'env`.
        unsafe { self.schedule(routine, Action::Put { dest, source, bytes }, pe, counter, threshold) }
    }

    /// Schedules a [`put_signal`](crate::Context::put_signal), which can trigger the next PE's in turn.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (data, arrived) = (world.alloc::<u8>(1).unwrap(), world.alloc_atomic::<u64>(1).unwrap());
    /// let (go, arrivals) = (world.counter(), arrived[0].counter());
    /// world.scope(|scope| {
    ///     scope.put_signal_triggered(&data, &[7], tally::Signal::Add(&arrived[0], 1), 0, &go, 1);
    ///     go.add(1);
    ///     arrivals.wait(1).unwrap();
    ///     assert_eq!(data[0].get(), 7);
    /// });
    /// ```
    #[track_caller]
    pub fn put_signal_triggered<T: Pod>(
        &self,
        dest: &'env [Slot<T>],
        source: &'env (impl Source<T> + ?Sized),
        signal: Signal<'env>,
        pe: usize,
        counter: &'env Counter,
        threshold: u64,
    ) -> Trigger<'env> {
        let routine = "Scope::put_signal_triggered";
        let Ends { dest, source, bytes } = Ends::new(routine, dest, source);
        let action = Action::PutSignal { dest, source, bytes, signal: signal.core() };
        // SAFETY: as in `put_triggered`; the signal names an atomic word on every PE.
        unsafe { self.schedule(routine, action, pe, counter, threshold) }
    }

    /// Schedules an atomic [`add`](crate::Context::add).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (total, go) = (world.alloc_atomic::<u64>(1).unwrap(), world.counter());
    /// world.scope(|scope| {
    ///     scope.add_triggered(&total[0], 10, 0, &go, 1);
    ///     scope.add_triggered(&total[0], 100, 0, &go, 2);
    ///     go.add(1);
    /// });
    /// assert_eq!(total[0].get(), 10);
    /// ```
    #[track_caller]
    pub fn add_triggered<T: Word>(
        &self,
        word: &'env Atomic<T, impl Domain>,
        value: T,
        pe: usize,
        counter: &'env Counter,
        threshold: u64,
    ) -> Trigger<'env> {
        let bits: T::Bits = bytemuck::cast(value);
        let update = Operation::add(T::ATOMIC_NUMBER, bits.into());
        let action = Action::Atomic { dest: word.bits().cast(), width: size_of::<T>(), update };
        // SAFETY: `word` names an atomic word on every PE, and is borrowed for `'env`.
        unsafe { self.schedule("Scope::add_triggered", action, pe, counter, threshold) }
    }

    /// # Safety
    /// The action must be valid to issue at any time during `'env`.
    #[track_caller]
    unsafe fn schedule(
        &self,
        routine: Routine,
        action: Action,
        pe: usize,
        counter: &'env Counter,
        threshold: u64,
    ) -> Trigger<'env> {
        let (context, counter) = (self.context(), counter.core());
        let pe = context.member(routine, pe);
        // SAFETY: the scope's end sees the action issued or cancelled, and then quiets.
        let core = unsafe { triggered::arm(routine, context.core(), action, pe, counter, threshold) };
        let trigger = Trigger::new(core, counter);
        push_sweeping(
            &mut self.triggers.get_or_init(Box::default).borrow_mut(),
            trigger.clone(),
            Trigger::is_waiting,
        );
        trigger
    }
}

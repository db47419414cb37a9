//! Operations that leave when a counter reaches a threshold.

use tally::raw::context::Atomic;
use tally::raw::error::Routine;
use tally::raw::triggered::{self, Action};

use crate::atomics::Operand;
use crate::handles::{ContextHandle, CounterHandle};
use crate::rma::signal_update;

unsafe fn arm(
    routine: Routine,
    context: ContextHandle,
    action: Action,
    pe: i32,
    counter: CounterHandle,
    threshold: u64,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        triggered::arm(
            routine,
            context.get(routine),
            action,
            pe,
            counter.get(routine).readable(routine),
            threshold,
        )
    };
    0
}

pub unsafe fn put(
    routine: Routine,
    context: ContextHandle,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    pe: i32,
    counter: CounterHandle,
    threshold: u64,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { arm(routine, context, Action::Put { dest, source, bytes }, pe, counter, threshold) }
}

pub unsafe fn put_signal(
    routine: Routine,
    context: ContextHandle,
    dest: *mut u8,
    source: *const u8,
    bytes: usize,
    address: *mut u64,
    value: u64,
    operator: i32,
    pe: i32,
    counter: CounterHandle,
    threshold: u64,
) -> i32 {
    let signal = signal_update(routine, address, value, operator);
    // SAFETY: the caller's promise.
    unsafe {
        arm(routine, context, Action::PutSignal { dest, source, bytes, signal }, pe, counter, threshold)
    }
}

pub unsafe fn add<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    dest: *mut T,
    value: T,
    pe: i32,
    counter: CounterHandle,
    threshold: u64,
) -> i32 {
    let update = Atomic::add(T::NUMBER, bytemuck::cast::<T, T::Word>(value).into());
    // SAFETY: the caller's promise.
    unsafe {
        arm(
            routine,
            context,
            Action::Atomic { dest: dest.cast(), width: size_of::<T>(), update },
            pe,
            counter,
            threshold,
        )
    }
}

pub unsafe fn cancel(routine: Routine, counter: CounterHandle, threshold: u64) -> usize {
    // SAFETY: the caller's promise.
    triggered::cancel_from(unsafe { counter.get(routine) }.readable(routine), threshold)
}

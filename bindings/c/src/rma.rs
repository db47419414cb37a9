//! Puts, gets and signals.

use tally::raw::context::{Signal, SignalOp, Strided};
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;

use crate::arguments::bytes;
use crate::constants::{SHMEM_SIGNAL_ADD, SHMEM_SIGNAL_SET};
use crate::handles::ContextHandle;

macro_rules! contiguous {
    ($($name:ident),*) => {$(
        #[inline(always)]
        pub unsafe fn $name<T>(
            routine: Routine, context: ContextHandle, dest: *mut T, source: *const T, count: usize, pe: i32,
        ) {
            let bytes = bytes::<T>(routine, count);
            // SAFETY: the caller's promise.
            unsafe { context.get(routine).$name(routine, dest.cast(), source.cast(), bytes, pe) }
        }
    )*};
}
contiguous!(put, get, put_nbi, get_nbi);

#[inline(always)]
pub unsafe fn put_value<T: Copy>(routine: Routine, context: ContextHandle, dest: *mut T, value: T, pe: i32) {
    // SAFETY: the caller's promise.
    unsafe { context.get(routine).put_value(routine, dest, value, pe) }
}

#[inline(always)]
pub unsafe fn get_value<T: Copy>(routine: Routine, context: ContextHandle, source: *const T, pe: i32) -> T {
    // SAFETY: the caller's promise.
    unsafe { context.get(routine).get_value(routine, source, pe) }
}

macro_rules! strided {
    ($($blocks:ident, $elements:ident => $method:ident;)*) => {$(
        #[inline(never)]
        pub unsafe fn $blocks<T>(
            routine: Routine, context: ContextHandle, dest: *mut T, source: *const T,
            dest_stride: isize, source_stride: isize, block: usize, count: usize, pe: i32,
        ) {
            let shape = Strided::elements(routine, size_of::<T>(), dest_stride, source_stride, block, count);
            // SAFETY: the caller's promise.
            unsafe { context.get(routine).$method(routine, dest.cast(), source.cast(), shape, pe) }
        }

        #[inline]
        pub unsafe fn $elements<T>(
            routine: Routine, context: ContextHandle, dest: *mut T, source: *const T,
            dest_stride: isize, source_stride: isize, count: usize, pe: i32,
        ) {
            // SAFETY: the caller's promise.
            unsafe { $blocks(routine, context, dest, source, dest_stride, source_stride, 1, count, pe) }
        }
    )*};
}
strided! {
    put_blocks, put_elements => put_strided;
    get_blocks, get_elements => get_strided;
}

/// The update that the `sig_addr`, `signal` and `sig_op` arguments ask for.
#[inline]
pub fn signal_update(routine: Routine, address: *mut u64, value: u64, operator: i32) -> Signal {
    let op = match operator {
        SHMEM_SIGNAL_SET => SignalOp::Set,
        SHMEM_SIGNAL_ADD => SignalOp::Add,
        _ => fatal(routine, format_args!("sig_op is {operator}; give SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD")),
    };
    Signal { address, value, op }
}

macro_rules! signalling {
    ($($name:ident),*) => {$(
        #[inline(never)]
        pub unsafe fn $name<T>(
            routine: Routine, context: ContextHandle, dest: *mut T, source: *const T, count: usize,
            address: *mut u64, value: u64, operator: i32, pe: i32,
        ) {
            let bytes = bytes::<T>(routine, count);
            let signal = signal_update(routine, address, value, operator);
            // SAFETY: the caller's promise.
            unsafe { context.get(routine).$name(routine, dest.cast(), source.cast(), bytes, signal, pe) }
        }
    )*};
}
signalling!(put_signal, put_signal_nbi);

#[inline(always)]
pub unsafe fn signal(
    routine: Routine,
    context: ContextHandle,
    op: SignalOp,
    address: *mut u64,
    value: u64,
    pe: i32,
) {
    // SAFETY: the caller's promise.
    unsafe { context.get(routine).signal(routine, Signal { address, value, op }, pe) }
}

//! Atomics, which the core runs on unsigned words.

use bytemuck::{Pod, cast};
use tally::raw::context::{Atomic, Number, Word};
use tally::raw::error::Routine;

use crate::handles::ContextHandle;

/// A type that atomics exist for.
pub trait Operand: Pod + From<u8> {
    type Word: Word + Pod;
    const NUMBER: Number;
}

macro_rules! operands {
    ($($word:ty: $($operand:ty = $number:ident),*;)*) => {$($(
        impl Operand for $operand {
            type Word = $word;
            const NUMBER: Number = Number::$number;
        }
    )*)*};
}
operands! {
    u32: u32 = Unsigned, i32 = Signed, f32 = Float;
    u64: u64 = Unsigned, i64 = Signed, f64 = Float;
}

#[inline(always)]
pub fn min<T: Operand>(value: T::Word) -> Atomic<T::Word> {
    Atomic::min(T::NUMBER, value)
}

#[inline(always)]
pub fn max<T: Operand>(value: T::Word) -> Atomic<T::Word> {
    Atomic::max(T::NUMBER, value)
}

#[inline(always)]
pub unsafe fn update<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    operation: impl Fn(T::Word) -> Atomic<T::Word>,
    dest: *mut T,
    value: T,
    pe: i32,
) -> T {
    // SAFETY: the caller's promise.
    unsafe { cast(context.get(routine).atomic(routine, dest.cast(), operation(cast(value)), pe)) }
}

#[inline(always)]
pub unsafe fn post<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    operation: impl Fn(T::Word) -> Atomic<T::Word>,
    dest: *mut T,
    value: T,
    pe: i32,
) {
    // SAFETY: the caller's promise.
    unsafe { context.get(routine).atomic_post(routine, dest.cast(), operation(cast(value)), pe) }
}

#[inline(always)]
pub unsafe fn update_nbi<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    operation: impl Fn(T::Word) -> Atomic<T::Word>,
    fetch: *mut T,
    dest: *mut T,
    value: T,
    pe: i32,
) {
    // SAFETY: the caller's promise.
    unsafe { context.get(routine).atomic_nbi(routine, fetch.cast(), dest.cast(), operation(cast(value)), pe) }
}

#[inline(always)]
pub unsafe fn fetch<T: Operand>(routine: Routine, context: ContextHandle, source: *const T, pe: i32) -> T {
    // SAFETY: the caller's promise.
    unsafe { update(routine, context, |_| Atomic::Fetch, source.cast_mut(), T::zeroed(), pe) }
}

#[inline(always)]
pub unsafe fn fetch_nbi<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    fetch: *mut T,
    source: *const T,
    pe: i32,
) {
    // SAFETY: the caller's promise.
    unsafe { update_nbi(routine, context, |_| Atomic::Fetch, fetch, source.cast_mut(), T::zeroed(), pe) }
}

#[inline(always)]
fn if_equal<T: Operand>(expected: T) -> impl Fn(T::Word) -> Atomic<T::Word> {
    move |new| Atomic::CompareSwap { expected: cast(expected), new }
}

#[inline(always)]
pub unsafe fn compare_swap<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    dest: *mut T,
    expected: T,
    value: T,
    pe: i32,
) -> T {
    // SAFETY: the caller's promise.
    unsafe { update(routine, context, if_equal(expected), dest, value, pe) }
}

#[inline(always)]
pub unsafe fn compare_swap_nbi<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    fetch: *mut T,
    dest: *mut T,
    expected: T,
    value: T,
    pe: i32,
) {
    // SAFETY: the caller's promise.
    unsafe { update_nbi(routine, context, if_equal(expected), fetch, dest, value, pe) }
}

#[inline(always)]
pub unsafe fn fetch_increment<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    dest: *mut T,
    pe: i32,
) -> T {
    // SAFETY: the caller's promise.
    unsafe { update(routine, context, Atomic::Add, dest, T::from(1), pe) }
}

#[inline(always)]
pub unsafe fn increment<T: Operand>(routine: Routine, context: ContextHandle, dest: *mut T, pe: i32) {
    // SAFETY: the caller's promise.
    unsafe { post(routine, context, Atomic::Add, dest, T::from(1), pe) }
}

#[inline(always)]
pub unsafe fn fetch_increment_nbi<T: Operand>(
    routine: Routine,
    context: ContextHandle,
    fetch: *mut T,
    dest: *mut T,
    pe: i32,
) {
    // SAFETY: the caller's promise.
    unsafe { update_nbi(routine, context, Atomic::Add, fetch, dest, T::from(1), pe) }
}

//! Put, get, atomics and signals. If the target is mapped, each is an address calculation and then a copy or one
//! instruction, and one more if a counter is bound. Otherwise it is a call into [`super::slow_path`].
//!
//! All are unsafe for one reason: a local buffer must be valid for its length, until the call returns or, for the `_nbi`
//! forms, until the operation is complete. Symmetric addresses and PE numbers are checked.
//!
//! `tally/inline.h` has the same steps for C programs.
#![allow(clippy::missing_safety_doc, reason = "stated once, above")]

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::fence;

use super::counters::Kind;
use super::definition::Context;
use super::signal::Signal;
use super::slow_path::Origin;
use super::target::TargetPe;
use crate::base::error::Routine;
use crate::memory::{self, Atomic, Class, Strided, Word};

/// Keeps later loads and stores behind a blocking get, such as the flag that lets its source be overwritten. On x86-64
/// this is no instruction.
#[inline(always)]
pub(super) fn complete_get() {
    fence(Acquire);
}

impl Context {
    #[inline(always)]
    pub unsafe fn put(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module.
        unsafe { self.put_as::<true>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    pub unsafe fn put_nbi(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module.
        unsafe { self.put_as::<false>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    unsafe fn put_as<const BLOCKING: bool>(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            if source.is_null()
                || self
                    .on_mapped(
                        Class::Put,
                        (dest, bytes),
                        pe,
                        #[inline(always)]
                        |target| memory::copy(target, source, bytes),
                    )
                    .is_none()
            {
                let pe = pe.for_slow_path();
                self.put_slowly(dest, source, bytes, pe, &Origin { routine, is_blocking: BLOCKING })
            }
        }
    }

    #[inline(always)]
    pub unsafe fn get(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module.
        unsafe { self.get_as::<true>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    pub unsafe fn get_nbi(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module.
        unsafe { self.get_as::<false>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    unsafe fn get_as<const BLOCKING: bool>(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            if dest.is_null()
                || self
                    .on_mapped(
                        Class::Get,
                        (source, bytes),
                        pe,
                        #[inline(always)]
                        |target| {
                            memory::copy(dest, target, bytes);
                            if BLOCKING {
                                complete_get();
                            }
                        },
                    )
                    .is_none()
            {
                let pe = pe.for_slow_path();
                self.get_slowly(dest, source, bytes, pe, &Origin { routine, is_blocking: BLOCKING })
            }
        }
    }

    #[inline(always)]
    pub unsafe fn put_value<T: Copy>(&self, routine: Routine, dest: *mut T, value: T, pe: impl TargetPe) {
        // SAFETY: a translated range lies within a mapped segment.
        unsafe {
            if self
                .on_mapped(Class::Put, (dest.cast(), size_of::<T>()), pe, |target| {
                    memory::store(target, value)
                })
                .is_none()
            {
                self.put_value_slowly(dest, value, pe.for_slow_path(), routine)
            }
        }
    }

    /// Any bytes must make a valid `T`.
    #[inline(always)]
    pub unsafe fn get_value<T: Copy>(&self, routine: Routine, source: *const T, pe: impl TargetPe) -> T {
        // SAFETY: a translated range lies within a mapped segment.
        unsafe {
            let load = |target: *mut u8| {
                let value = memory::load(target);
                complete_get();
                value
            };
            match self.on_mapped(Class::Get, (source.cast(), size_of::<T>()), pe, load) {
                Some(value) => value,
                None => self.get_value_slowly(source, pe.for_slow_path(), routine),
            }
        }
    }

    #[inline(never)]
    pub unsafe fn put_strided(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        shape: Strided,
        pe: i32,
    ) {
        let range = (dest.cast_const(), shape.dest().span(shape.bytes()));
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            let copy = |target: *mut u8| shape.copy(target, source);
            if source.is_null() || shape.bytes() == 0 || self.on_mapped(Class::Put, range, pe, copy).is_none()
            {
                self.transfer_slowly(routine, Kind::Put, (dest, source), shape, pe)
            }
        }
    }

    #[inline(never)]
    pub unsafe fn get_strided(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        shape: Strided,
        pe: i32,
    ) {
        let range = (source, shape.source().span(shape.bytes()));
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            let copy = |target: *mut u8| {
                shape.copy(dest, target);
                complete_get();
            };
            if dest.is_null() || shape.bytes() == 0 || self.on_mapped(Class::Get, range, pe, copy).is_none() {
                self.transfer_slowly(routine, Kind::Get, (dest, source), shape, pe)
            }
        }
    }

    #[inline(always)]
    pub unsafe fn atomic<W: Word>(
        &self,
        routine: Routine,
        dest: *mut W,
        operation: Atomic<W>,
        pe: impl TargetPe,
    ) -> W {
        // SAFETY: a translated word is aligned and lies within a mapped segment.
        unsafe {
            match self.on_mapped_word(
                dest,
                pe,
                #[inline(always)]
                |word| W::apply(word, operation),
            ) {
                Some(old) => old,
                // The copy that `map` makes keeps the fast path from storing the operation, which its atomic would wait for.
                None => self.fetch_slowly(dest, operation.map(|value| value), pe.for_slow_path(), routine),
            }
        }
    }

    /// An atomic whose old value nobody wants. It may take effect after the call.
    #[inline(always)]
    pub unsafe fn atomic_post<W: Word>(
        &self,
        routine: Routine,
        dest: *mut W,
        operation: Atomic<W>,
        pe: impl TargetPe,
    ) {
        // SAFETY: a translated word is aligned and lies within a mapped segment.
        unsafe {
            if self
                .on_mapped_word(
                    dest,
                    pe,
                    #[inline(always)]
                    |word| W::post(word, operation),
                )
                .is_none()
            {
                let (update, pe) = (operation.map(W::into), pe.for_slow_path());
                match size_of::<W>() {
                    8 => self.post_word_slowly(dest.cast(), update, pe, routine),
                    width => self.update_slowly(
                        (dest.cast(), width),
                        update,
                        None,
                        pe,
                        &Origin { routine, is_blocking: true },
                    ),
                }
            }
        }
    }

    #[inline(always)]
    pub unsafe fn atomic_nbi<W: Word>(
        &self,
        routine: Routine,
        fetch: *mut W,
        dest: *mut W,
        operation: Atomic<W>,
        pe: impl TargetPe,
    ) {
        // SAFETY: see the module; a translated word is aligned and lies within a mapped segment.
        unsafe {
            if fetch.is_null()
                || memory::device::is_in_use()
                || self
                    .on_mapped_word(
                        dest,
                        pe,
                        #[inline(always)]
                        |word| memory::store(fetch.cast(), W::apply(word, operation)),
                    )
                    .is_none()
            {
                let (origin, fetch) = (Origin { routine, is_blocking: false }, Some(fetch.cast()));
                let pe = pe.for_slow_path();
                self.update_slowly((dest.cast(), size_of::<W>()), operation.map(W::into), fetch, pe, &origin)
            }
        }
    }

    #[inline(always)]
    pub unsafe fn put_signal(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
        pe: i32,
    ) {
        // SAFETY: see the module.
        unsafe { self.put_signal_as::<true>(routine, dest, source, bytes, signal, pe) }
    }

    #[inline(always)]
    pub unsafe fn put_signal_nbi(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
        pe: i32,
    ) {
        // SAFETY: see the module.
        unsafe { self.put_signal_as::<false>(routine, dest, source, bytes, signal, pe) }
    }

    #[inline(never)]
    unsafe fn put_signal_as<const BLOCKING: bool>(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
        pe: i32,
    ) {
        let is_sound =
            (pe as u32) < self.n_pes.load(Relaxed) && signal.address.is_aligned() && !source.is_null();
        // SAFETY: see the module; the PE is a member, and translated ranges lie within a mapped segment.
        unsafe {
            // The call counts as a put, so it does not matter what is bound to atomics.
            let word = is_sound
                .then(|| self.translate_member::<i32>(signal.address.cast(), 8, pe as usize))
                .flatten();
            let done = word.and_then(|word| {
                self.on_mapped(Class::Put, (dest, bytes), pe, |target| {
                    memory::copy(target, source, bytes);
                    u64::post(word.cast(), signal.update());
                })
            });
            if done.is_none() {
                self.signal_slowly(
                    Kind::Put,
                    (dest, source, bytes),
                    signal,
                    pe,
                    &Origin { routine, is_blocking: BLOCKING },
                )
            }
        }
    }

    #[inline(always)]
    pub unsafe fn signal(&self, routine: Routine, signal: Signal, pe: impl TargetPe) {
        // SAFETY: a translated word is aligned and lies within a mapped segment.
        unsafe {
            if self
                .on_mapped_word(
                    signal.address,
                    pe,
                    #[inline(always)]
                    |word| u64::post(word, signal.update()),
                )
                .is_none()
            {
                let (no_data, pe) = ((std::ptr::null_mut(), std::ptr::null(), 0), pe.for_slow_path());
                self.signal_slowly(Kind::Atomic, no_data, signal, pe, &Origin { routine, is_blocking: true })
            }
        }
    }
}

//! Put, get, atomics and signals. Each is an address calculation and a copy or one instruction if
//! the target is mapped, and otherwise a call into [`super::detour`].
//!
//! All are unsafe for one reason: a local buffer must be valid for its length, until the call
//! returns or, for `_nbi` forms, until the operation is complete. Symmetric addresses and PE numbers
//! are checked.
#![allow(clippy::missing_safety_doc, reason = "stated once, above")]

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::fence;

use super::detour::{BLOCKING, Call, NBI};
use super::{Atomic, Context, DEFAULT, Request, Strided, Word};
use crate::base::error::Routine;
use crate::base::statics::{Skewed, nearby};
use crate::memory::{self, LOCAL_SEGMENTS, LocalSegments, Segment};
use crate::peer::Route;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalOp {
    Set,
    Add,
}

/// An update of a symmetric 64-bit word.
#[derive(Clone, Copy, Debug)]
pub struct Signal {
    pub address: *mut u64,
    pub value: u64,
    pub op: SignalOp,
}

impl Signal {
    #[inline(always)]
    pub(super) fn update(self) -> Atomic<u64> {
        match self.op {
            SignalOp::Set => Atomic::Swap(self.value),
            SignalOp::Add => Atomic::Add(self.value),
        }
    }
}

/// The twin of a range of this PE's heap or globals, which `twin_in` finds given the segment. The hot path of every
/// on-node operation. It leaves the last few bytes of a segment to the long way.
#[inline(always)]
fn translate(
    address: *const u8,
    bytes: usize,
    twin_in: impl Fn(Segment, &LocalSegments) -> Option<*mut u8>,
) -> Option<*mut u8> {
    let own: &LocalSegments = nearby!(LOCAL_SEGMENTS: Skewed<LocalSegments>);
    if own.surely_holds(Segment::Heap, address, bytes) {
        return twin_in(Segment::Heap, own);
    }
    std::hint::cold_path();
    own.surely_holds(Segment::Globals, address, bytes).then(|| twin_in(Segment::Globals, own))?
}

/// Keeps later loads and stores behind a blocking get, such as the flag that lets its source be overwritten. On x86-64
/// this is no instruction.
#[inline(always)]
fn complete_get() {
    fence(Acquire);
}

impl Context {
    #[inline(always)]
    fn translate_for(
        &self,
        is_wide_atomic: bool,
        address: *const u8,
        bytes: usize,
        pe: i32,
    ) -> Option<*mut u8> {
        let pe = pe as u32 as usize;
        if std::ptr::eq(self, &DEFAULT) {
            return translate(address, bytes, |segment, own| {
                own.shortcut(is_wide_atomic, segment, pe, address)
            });
        }
        if pe >= if is_wide_atomic { &self.atomic_pes } else { &self.mapped_pes }.load(Relaxed) as usize {
            return None;
        }
        // SAFETY: there is a route for each PE below the limit.
        let route: &Route = unsafe { &*self.routes.load(Relaxed).add(pe) };
        translate(address, bytes, |segment, own| {
            let base: *mut u8 = if segment == Segment::Heap { route.heap } else { route.globals };
            (!base.is_null()).then(|| base.wrapping_add(address.addr() - own.start(segment).addr()))
        })
    }

    #[inline(always)]
    fn translate(&self, address: *const u8, bytes: usize, pe: i32) -> Option<*mut u8> {
        self.translate_for(false, address, bytes, pe)
    }

    #[inline(always)]
    fn translate_word<W>(&self, word: *mut W, pe: i32) -> Option<*mut W> {
        word.is_aligned()
            .then(|| self.translate_for(size_of::<W>() == 8, word.cast(), size_of::<W>(), pe))?
            .map(|word| word.cast())
    }

    #[inline(always)]
    pub unsafe fn put(&self, routine: Routine, dest: *mut u8, source: *const u8, bytes: usize, pe: i32) {
        // SAFETY: see the module.
        unsafe { self.put_as::<BLOCKING>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    pub unsafe fn put_nbi(&self, routine: Routine, dest: *mut u8, source: *const u8, bytes: usize, pe: i32) {
        // SAFETY: see the module.
        unsafe { self.put_as::<NBI>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    unsafe fn put_as<const WAITS: bool>(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: i32,
    ) {
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            match self.translate(dest, bytes, pe) {
                Some(target) if !source.is_null() => memory::copy(target, source, bytes),
                _ => self.route_put(dest, source, bytes, pe, &Call { routine, waits: WAITS }),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn get(&self, routine: Routine, dest: *mut u8, source: *const u8, bytes: usize, pe: i32) {
        // SAFETY: see the module.
        unsafe { self.get_as::<BLOCKING>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    pub unsafe fn get_nbi(&self, routine: Routine, dest: *mut u8, source: *const u8, bytes: usize, pe: i32) {
        // SAFETY: see the module.
        unsafe { self.get_as::<NBI>(routine, dest, source, bytes, pe) }
    }

    #[inline(always)]
    unsafe fn get_as<const WAITS: bool>(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        pe: i32,
    ) {
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            match self.translate(source, bytes, pe) {
                Some(target) if !dest.is_null() => {
                    memory::copy(dest, target, bytes);
                    if WAITS {
                        complete_get()
                    }
                }
                _ => self.route_get(dest, source, bytes, pe, &Call { routine, waits: WAITS }),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn put_value<T: Copy>(&self, routine: Routine, dest: *mut T, value: T, pe: i32) {
        // SAFETY: a translated range lies within a mapped segment.
        unsafe {
            match self.translate(dest.cast(), size_of::<T>(), pe) {
                Some(target) => memory::store(target, value),
                None => self.route_put_value(dest, value, pe, routine),
            }
        }
    }

    /// Any bytes must make a valid `T`.
    #[inline(always)]
    pub unsafe fn get_value<T: Copy>(&self, routine: Routine, source: *const T, pe: i32) -> T {
        // SAFETY: a translated range lies within a mapped segment.
        unsafe {
            match self.translate(source.cast(), size_of::<T>(), pe) {
                Some(target) => {
                    let value = memory::load(target);
                    complete_get();
                    value
                }
                None => self.route_get_value(source, pe, routine),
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
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            match self.translate(dest, shape.dest().span(shape.bytes()), pe) {
                Some(target) if !source.is_null() && shape.bytes() > 0 => shape.copy(target, source),
                _ => self.route_any(routine, Request::Put { dest, source, shape }, pe, BLOCKING),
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
        // SAFETY: see the module; a translated range lies within a mapped segment.
        unsafe {
            match self.translate(source, shape.source().span(shape.bytes()), pe) {
                Some(target) if !dest.is_null() && shape.bytes() > 0 => {
                    shape.copy(dest, target);
                    complete_get()
                }
                _ => self.route_any(routine, Request::Get { dest, source, shape }, pe, BLOCKING),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn atomic<W: Word>(&self, routine: Routine, dest: *mut W, operation: Atomic<W>, pe: i32) -> W {
        // SAFETY: a translated word is aligned and lies within a mapped segment.
        unsafe {
            match self.translate_word(dest, pe) {
                Some(word) => W::apply(word, operation),
                // A copy made here keeps the short way from storing the operation, which its atomic would wait for.
                None => self.route_fetch(dest, operation.map(|value| value), pe, routine),
            }
        }
    }

    /// An atomic whose old value nobody wants; it may take effect after the call.
    #[inline(always)]
    pub unsafe fn atomic_post<W: Word>(&self, routine: Routine, dest: *mut W, operation: Atomic<W>, pe: i32) {
        // SAFETY: a translated word is aligned and lies within a mapped segment.
        unsafe {
            match self.translate_word(dest, pe) {
                Some(word) => W::post(word, operation),
                None => self.route_post(dest.cast(), size_of::<W>(), operation.map(W::into), pe, routine),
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
        pe: i32,
    ) {
        // SAFETY: see the module; a translated word is aligned and lies within a mapped segment.
        unsafe {
            match self.translate_word(dest, pe) {
                Some(word) if !fetch.is_null() => memory::store(fetch.cast(), W::apply(word, operation)),
                _ => self.route_any(routine, Request::atomic(dest, operation, Some(fetch)), pe, NBI),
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
        unsafe { self.put_signal_as::<BLOCKING>(routine, dest, source, bytes, signal, pe) }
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
        unsafe { self.put_signal_as::<NBI>(routine, dest, source, bytes, signal, pe) }
    }

    #[inline(never)]
    unsafe fn put_signal_as<const WAITS: bool>(
        &self,
        routine: Routine,
        dest: *mut u8,
        source: *const u8,
        bytes: usize,
        signal: Signal,
        pe: i32,
    ) {
        // SAFETY: see the module; translated ranges lie within a mapped segment.
        unsafe {
            match (self.translate(dest, bytes, pe), self.translate_word(signal.address, pe)) {
                (Some(target), Some(word)) if !source.is_null() => {
                    memory::copy(target, source, bytes);
                    u64::post(word, signal.update());
                }
                _ => self.route_any(routine, Request::PutSignal { dest, source, bytes, signal }, pe, WAITS),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn signal(&self, routine: Routine, signal: Signal, pe: i32) {
        // SAFETY: a translated word is aligned and lies within a mapped segment.
        unsafe {
            match self.translate_word(signal.address, pe) {
                Some(word) => u64::post(word, signal.update()),
                None => self.route_any(routine, Request::Signal(signal), pe, BLOCKING),
            }
        }
    }
}

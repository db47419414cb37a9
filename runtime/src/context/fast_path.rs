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
use super::definition::{Context, DEFAULT};
use super::signal::Signal;
use super::slow_path::Origin;
use super::target::TargetPe;
use crate::base::error::Routine;
use crate::base::statics::{Skewed, nearby};
use crate::memory::{self, Atomic, Class, LOCAL_SEGMENTS, LocalSegments, Segment, Strided, Word};
use crate::peer::counter::{Counter, Counts};
use crate::progress::background;

/// The mapped address of a range of this PE's heap or globals, which `find` works out from the segment. It leaves the
/// last few bytes of a segment to the slow path.
#[inline(always)]
fn translate<P: TargetPe>(
    address: *const u8,
    bytes: usize,
    find: impl Fn(Segment, &LocalSegments) -> Option<*mut u8>,
) -> Option<*mut u8> {
    let local: &LocalSegments = nearby!(LOCAL_SEGMENTS: Skewed<LocalSegments>);
    if local.surely_holds(Segment::Heap, address, bytes) {
        return find(Segment::Heap, local);
    }
    std::hint::cold_path();
    (P::HAS_GLOBALS && local.surely_holds(Segment::Globals, address, bytes))
        .then(|| find(Segment::Globals, local))?
}

/// Keeps later loads and stores behind a blocking get, such as the flag that lets its source be overwritten. On x86-64
/// this is no instruction.
#[inline(always)]
fn complete_get() {
    fence(Acquire);
}

/// The fast path has raised a bound counter to a threshold that something waits for.
///
/// # Safety
/// `counts` came from a counter that is still alive.
#[cold]
#[inline(never)]
pub unsafe extern "C" fn count_reached(counts: *const Counts) {
    // SAFETY: passed on from our caller.
    unsafe { Counter::notify_raw(counts) };
    background::issue_due();
}

impl Context {
    /// The mapped address of a range on a member, through the table that every context has.
    ///
    /// # Safety
    /// `pe` is below the number of members.
    #[inline(always)]
    unsafe fn translate_member<P: TargetPe>(
        &self,
        address: *const u8,
        bytes: usize,
        pe: usize,
    ) -> Option<*mut u8> {
        // SAFETY: there is an entry for each member.
        let mapped = unsafe { &*self.mapped.load(Relaxed).add(pe) };
        translate::<P>(address, bytes, |segment, local| {
            let base = if segment == Segment::Heap { mapped.heap } else { mapped.globals };
            (!base.is_null()).then(|| base.wrapping_add(address.addr() - local.start(segment).addr()))
        })
    }

    /// The mapped address of a range, if an operation of `class` on it needs nothing more.
    #[inline(always)]
    fn translate_uncounted<P: TargetPe>(
        &self,
        class: Class,
        address: *const u8,
        bytes: usize,
        pe: usize,
    ) -> Option<*mut u8> {
        if std::ptr::eq(self, nearby!(DEFAULT: Context)) {
            return translate::<P>(address, bytes, |segment, local| {
                local.mapped_address(class, segment, pe, address)
            });
        }
        if pe >= self.limits[class as usize].load(Relaxed) as usize {
            return None;
        }
        // SAFETY: a limit is at most the number of members.
        unsafe { self.translate_member::<P>(address, bytes, pe) }
    }

    /// Runs `operation` on the mapped address of a range, and counts it. `None` if the slow path is needed.
    ///
    /// Mark `operation` `#[inline(always)]` unless it is one load or store. Otherwise the counted branch, which is cold,
    /// calls it, and the uncounted branch has to store what it captures.
    #[inline(always)]
    fn on_mapped<P: TargetPe, R>(
        &self,
        class: Class,
        (address, bytes): (*const u8, usize),
        pe: P,
        operation: impl Fn(*mut u8) -> R,
    ) -> Option<R> {
        let pe = pe.index();
        if let Some(target) = self.translate_uncounted::<P>(class, address, bytes, pe) {
            return Some(operation(target));
        }
        std::hint::cold_path();
        let counts = self.counters[class as usize].load(Acquire);
        if counts.is_null() || pe >= self.n_pes.load(Relaxed) as usize {
            return None;
        }
        // SAFETY: the PE is a member, and the context keeps the counter alive (see `Binding::FastPath`).
        unsafe {
            let result = operation(self.translate_member::<P>(address, bytes, pe)?);
            if (*counts).add(1) {
                count_reached(counts);
            }
            Some(result)
        }
    }

    #[inline(always)]
    fn on_mapped_word<W, R>(
        &self,
        word: *mut W,
        pe: impl TargetPe,
        operation: impl Fn(*mut W) -> R,
    ) -> Option<R> {
        let class = if size_of::<W>() == 8 { Class::WideAtomic } else { Class::NarrowAtomic };
        if !word.is_aligned() {
            return None;
        }
        self.on_mapped(
            class,
            (word.cast(), size_of::<W>()),
            pe,
            #[inline(always)]
            |word| operation(word.cast()),
        )
    }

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
                let (origin, pe) = (Origin { routine, is_blocking: true }, pe.for_slow_path());
                self.update_slowly((dest.cast(), size_of::<W>()), operation.map(W::into), None, pe, &origin)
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

//! Waiting for, and testing, words of this PE's symmetric memory.
#![allow(clippy::not_unsafe_ptr_arg_deref, reason = "each address is checked to be symmetric")]

use std::cell::Cell;
use std::ffi::c_int;
use std::fmt::Display;
use std::sync::atomic::{Ordering, fence};

use bytemuck::Pod;

pub use crate::base::comparison::Comparison;
use crate::base::comparison::Condition;
use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::instrument::{
    self, AccessKind, ArgumentRole, CallGuard, Location, MemoryAccess, ProgramEvent, Reporter, SyncObject,
};
use crate::job;
use crate::memory::{self, Buffer, LOCAL_SEGMENTS, not_symmetric};
use crate::progress::{background, status, wait};

/// An integer of at most 8 bytes.
pub trait Waitable: Pod + PartialOrd + Display {}
impl<T: Pod + PartialOrd + Display> Waitable for T {}

/// What each word is compared with.
#[derive(Clone, Copy)]
pub enum Targets<T> {
    Same(T),
    Each(*const T),
}

/// Checks that the words are symmetric, and begins the call.
#[inline(always)]
fn enter<T>(routine: Routine, words: *const T, count: usize) -> CallGuard {
    let bytes = count.saturating_mul(size_of::<T>());
    if count > 0 && LOCAL_SEGMENTS.locate(words.cast(), bytes).is_none() {
        require_constant(routine, words.cast(), bytes);
    }
    instrument::enter_with(routine, move |call| report_words(call, words.cast(), size_of::<T>(), count))
}

/// A routine on several words acquires all of them, whichever met the condition.
#[inline(never)]
fn report_words(call: &mut Reporter, words: *const u8, width: usize, count: usize) {
    if count > 0 {
        let first =
            MemoryAccess::new(ArgumentRole::Ivar, AccessKind::AtomicRead, Location::Local(words), width);
        call.emit(ProgramEvent::Access(MemoryAccess { count, ..first }));
        SyncObject::of_own_words(words, count * width).inspect(|&words| call.acquire_at_end(words));
    }
}

/// Reports that a word, which is symmetric, has met a condition.
#[inline(never)]
fn report_condition<T: Waitable>(call: &Reporter, word: *const T, comparison: Comparison, target: T) {
    // SAFETY: the word is symmetric.
    call.see_word(word, Some(Condition::new(comparison, target, unsafe { acquire(word) })));
}

#[cold]
#[inline(never)]
fn require_constant(routine: Routine, words: *const u8, bytes: usize) {
    if !job::current(routine).memory.program.is_constant(words, bytes) {
        not_symmetric(routine, "ivar", words, bytes);
    }
}

/// Makes due any operations that these words trigger. That must happen before the program learns what the words hold.
#[inline(always)]
pub(crate) fn fire_triggers<T>(words: *const T, count: usize) {
    background::read_words_in(words.addr()..words.wrapping_add(count).addr());
}

/// Reads a word. Whatever its writer wrote before it is visible afterwards.
#[inline(always)]
unsafe fn acquire<T: Waitable>(word: *const T) -> T {
    // SAFETY: the caller has checked that the word is symmetric.
    let value = unsafe {
        if memory::device::is_in_use() {
            let word = load_anywhere(word.cast(), size_of::<T>()).to_le_bytes();
            bytemuck::pod_read_unaligned(&word[..size_of::<T>()])
        } else {
            memory::load(word.cast())
        }
    };
    fence(Ordering::Acquire);
    value
}

#[cold]
#[inline(never)]
pub(super) unsafe fn load_anywhere(word: *const u8, bytes: usize) -> u64 {
    // SAFETY: passed on from our caller.
    unsafe { Buffer::at(word).expect("a symmetric word").load_word(bytes) }
}

/// Checks the word now, and returns a test of the condition that any thread may make later.
pub(crate) fn condition(
    routine: Routine,
    word: *const u64,
    comparison: Comparison,
    target: u64,
) -> impl Fn() -> bool + Send + use<> {
    drop(enter(routine, word, 1));
    let address = word.expose_provenance();
    move || {
        let word = std::ptr::with_exposed_provenance::<u64>(address);
        // SAFETY: the word is symmetric.
        let holds = comparison.holds(unsafe { acquire(word) }, target);
        fire_triggers(word, usize::from(holds));
        holds
    }
}

#[inline(always)]
pub fn wait_until<T: Waitable>(routine: Routine, word: *const T, comparison: Comparison, target: T) {
    await_word(routine, word, comparison, target, false);
}

/// Returns the value that met the condition.
#[inline(always)]
pub fn wait_for_value<T: Waitable>(routine: Routine, word: *const T, comparison: Comparison, target: T) -> T {
    await_word(routine, word, comparison, target, comparison != Comparison::Eq)
}

/// With `tells_more`, the program learns more of the word than that it has met the condition.
#[inline(always)]
fn await_word<T: Waitable>(
    routine: Routine,
    word: *const T,
    comparison: Comparison,
    target: T,
    tells_more: bool,
) -> T {
    let mut call = enter(routine, word, 1);
    let mut seen = target;
    // SAFETY: the word is symmetric.
    let read = move || unsafe { acquire(word) };
    wait::until(
        routine,
        move || {
            status::set_awaited_word(word);
            format!("for {comparison} {target}, sees {}", read())
        },
        || {
            seen = read();
            comparison.holds(seen, target)
        },
    );
    fire_triggers(word, 1);
    call.report(move |call| {
        call.see_word(word, (!tells_more).then(|| Condition::new(comparison, target, seen)))
    });
    seen
}

#[inline(always)]
pub fn test<T: Waitable>(routine: Routine, word: *const T, comparison: Comparison, target: T) -> bool {
    let mut call = enter(routine, word, 1);
    // SAFETY: the word is symmetric.
    let holds = || comparison.holds(unsafe { acquire(word) }, target);
    let is_met = if holds() {
        wait::after_success();
        true
    } else {
        wait::poll();
        holds()
    };
    fire_triggers(word, 1);
    call.report(move |call| {
        report_condition(call, word, if is_met { comparison } else { comparison.negated() }, target)
    });
    is_met
}

/// Makes progress, so that other PEs' updates can arrive, and then reads a word.
#[inline]
pub fn fetch<T: Waitable>(routine: Routine, word: *const T) -> T {
    let mut call = enter(routine, word, 1);
    wait::poll();
    // SAFETY: the word is symmetric.
    let value = unsafe { acquire(word) };
    fire_triggers(word, 1);
    call.report(move |call| call.see_word(word, None));
    value
}

/// A condition on each of several words, less those that `status` excludes.
pub struct WaitSet<T> {
    routine: Routine,
    words: *const T,
    count: usize,
    status: *const c_int,
    comparison: Comparison,
    targets: Targets<T>,
    call: CallGuard,
}

impl<T> Drop for WaitSet<T> {
    #[inline]
    fn drop(&mut self) {
        fire_triggers(self.words, self.count);
    }
}

impl<T: Waitable> WaitSet<T> {
    /// A non-zero entry of `status`, which may be null, excludes its word.
    ///
    /// # Safety
    /// `status` and the targets, if they are arrays, have `count` entries for as long as the set lives.
    #[inline]
    pub unsafe fn new(
        routine: Routine,
        words: *const T,
        count: usize,
        status: *const c_int,
        comparison: Comparison,
        targets: Targets<T>,
    ) -> Self {
        let call = enter(routine, words, count);
        if count > 0 && matches!(targets, Targets::Each(values) if values.is_null()) {
            fatal(routine, "cmp_values is NULL, which only a count of 0 allows");
        }
        Self { routine, words, count, status, comparison, targets, call }
    }

    fn includes(&self, index: usize) -> bool {
        // SAFETY: `status` has an entry for each word.
        self.status.is_null() || unsafe { *self.status.add(index) } == 0
    }

    fn included(&self) -> impl Iterator<Item = usize> {
        (0..self.count).filter(|&index| self.includes(index))
    }

    /// A word's value and its target.
    fn operands(&self, index: usize) -> (T, T) {
        // SAFETY: there are `count` symmetric words, and as many targets.
        unsafe {
            let target = match self.targets {
                Targets::Same(target) => target,
                Targets::Each(targets) => targets.add(index).read(),
            };
            (acquire(self.words.add(index)), target)
        }
    }

    fn is_met(&self, index: usize) -> bool {
        let (value, target) = self.operands(index);
        self.comparison.holds(value, target)
    }

    /// Reports the words that the program is about to hear of.
    #[inline(always)]
    fn report(&self, indices: impl IntoIterator<Item = usize>) {
        if let Some(call) = self.call.reporter() {
            for index in indices {
                report_condition(
                    call,
                    self.words.wrapping_add(index),
                    self.comparison,
                    self.operands(index).1,
                );
            }
        }
    }

    /// Starts at a random word, so that one that stays satisfied is reported sooner or later.
    fn find_any(&self) -> Option<usize> {
        thread_local!(static SEED: Cell<u64> = const { Cell::new(0) });
        SEED.set(SEED.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        let start = ((u128::from(SEED.get()) * self.count as u128) >> 64) as usize;
        (start..self.count)
            .chain(0..start)
            .find(|&index| self.includes(index) && self.is_met(index))
            .inspect(|&index| self.report([index]))
    }

    unsafe fn find_some(&self, indices: *mut usize) -> usize {
        if self.count > 0 && indices.is_null() {
            fatal(self.routine, "indices is NULL, which only a count of 0 allows");
        }
        self.included().filter(|&index| self.is_met(index)).fold(0, |found, index| {
            // SAFETY: there is room for every index.
            unsafe { indices.add(found).write(index) };
            self.report([index]);
            found + 1
        })
    }

    /// Waits until `ready`, unless every word is excluded.
    fn wait(&self, mut ready: impl FnMut() -> bool) {
        let describe = || {
            let unmet =
                self.included().find(|&index| !self.is_met(index)).map(|index| (index, self.operands(index)));
            unmet.map_or_else(String::new, |(index, (value, target))| {
                status::set_awaited_word(self.words.wrapping_add(index));
                format!("for {} {target}, sees {value} at index {index} of {}", self.comparison, self.count)
            })
        };
        if self.included().next().is_some() {
            wait::until(self.routine, describe, &mut ready);
        }
    }

    /// Calls `look`. If `found` rejects the result, makes progress and calls it once more.
    fn test<R>(&self, look: impl Fn() -> R, found: impl Fn(&R) -> bool) -> R {
        Some(look()).filter(found).inspect(|_| wait::after_success()).unwrap_or_else(|| {
            wait::poll();
            look()
        })
    }

    pub fn test_all(&self) -> bool {
        let all = self.test(|| self.included().all(|index| self.is_met(index)), |&all| all);
        self.report(self.included().take_while(|_| all));
        all
    }

    pub fn test_any(&self) -> Option<usize> {
        self.test(|| self.find_any(), Option::is_some)
    }

    /// Stores the indices of the satisfied words, and returns their number.
    ///
    /// # Safety
    /// `indices` has room for `count` entries.
    pub unsafe fn test_some(&self, indices: *mut usize) -> usize {
        // SAFETY: passed on from our caller.
        self.test(|| unsafe { self.find_some(indices) }, |&found| found > 0)
    }

    /// Waits until each word has been seen to meet the condition. They need not all meet it at the same moment.
    pub fn wait_all(&self) {
        let mut unmet = self.included().peekable();
        self.wait(|| {
            while unmet.next_if(|&index| self.is_met(index)).is_some() {}
            unmet.peek().is_none()
        });
        self.report(self.included());
    }

    /// `None` if every word is excluded.
    pub fn wait_any(&self) -> Option<usize> {
        let mut found = None;
        self.wait(|| {
            found = self.find_any();
            found.is_some()
        });
        found
    }

    /// # Safety
    /// `indices` has room for `count` entries.
    pub unsafe fn wait_some(&self, indices: *mut usize) -> usize {
        let mut found = 0;
        self.wait(|| {
            // SAFETY: passed on from our caller.
            found = unsafe { self.find_some(indices) };
            found > 0
        });
        found
    }
}

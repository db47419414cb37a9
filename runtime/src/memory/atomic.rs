//! Atomic operations done by the CPU, for the shm peer and for the target side of the net peer.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// An atomic operation on a word of type `W`. Each yields the value from before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic<W> {
    Fetch,
    Swap(W),
    CompareSwap { expected: W, new: W },
    Add(W),
    And(W),
    Or(W),
    Xor(W),
}

impl<W> Atomic<W> {
    #[inline(always)]
    pub fn map<V>(self, convert: impl Fn(W) -> V) -> Atomic<V> {
        match self {
            Self::Fetch => Atomic::Fetch,
            Self::Swap(value) => Atomic::Swap(convert(value)),
            Self::CompareSwap { expected, new } => {
                Atomic::CompareSwap { expected: convert(expected), new: convert(new) }
            }
            Self::Add(value) => Atomic::Add(convert(value)),
            Self::And(value) => Atomic::And(convert(value)),
            Self::Or(value) => Atomic::Or(convert(value)),
            Self::Xor(value) => Atomic::Xor(convert(value)),
        }
    }
}

impl Atomic<u64> {
    /// What the operation leaves in a word that held `old`.
    pub(crate) fn result(self, old: u64) -> u64 {
        let mut word = old;
        // SAFETY: a local, aligned word.
        unsafe { u64::apply(&raw mut word, self) };
        word
    }
}

/// The two widths that atomics have.
pub trait Word: Copy + Default + Into<u64> + 'static {
    /// # Safety
    /// `word` is aligned and writable.
    unsafe fn apply(word: *mut Self, operation: Atomic<Self>) -> Self;

    /// [`Word::apply`] when nobody wants the old value, which makes a swap a plain store.
    ///
    /// # Safety
    /// `word` is aligned and writable.
    unsafe fn post(word: *mut Self, operation: Atomic<Self>);
}

macro_rules! words {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            unsafe fn apply(word: *mut Self, operation: Atomic<Self>) -> Self {
                // SAFETY: the caller vouches for the word.
                let word = unsafe { <$atomic>::from_ptr(word) };
                match operation {
                    Atomic::Fetch => word.load(Acquire),
                    Atomic::Swap(value) => word.swap(value, AcqRel),
                    Atomic::CompareSwap { expected, new } => {
                        word.compare_exchange(expected, new, AcqRel, Acquire).unwrap_or_else(|old| old)
                    }
                    Atomic::Add(value) => word.fetch_add(value, AcqRel),
                    Atomic::And(value) => word.fetch_and(value, AcqRel),
                    Atomic::Or(value) => word.fetch_or(value, AcqRel),
                    Atomic::Xor(value) => word.fetch_xor(value, AcqRel),
                }
            }

            #[inline(always)]
            unsafe fn post(word: *mut Self, operation: Atomic<Self>) {
                // SAFETY: the caller vouches for the word.
                unsafe {
                    match operation {
                        Atomic::Swap(value) => <$atomic>::from_ptr(word).store(value, Release),
                        _ => _ = Self::apply(word, operation),
                    }
                }
            }
        }
    )*};
}

words!(u32: AtomicU32, u64: AtomicU64);

/// Applies `operation` to a word of `width` bytes, 4 or 8.
///
/// # Safety
/// `word` is aligned to `width` and writable.
#[inline]
pub(crate) unsafe fn apply_at_width(word: *mut u8, width: usize, operation: Atomic<u64>) -> u64 {
    // SAFETY: the caller vouches for the word at this width.
    unsafe {
        match width {
            4 => u32::apply(word.cast(), operation.map(|value| value as u32)).into(),
            _ => u64::apply(word.cast(), operation),
        }
    }
}

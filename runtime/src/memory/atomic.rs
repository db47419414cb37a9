//! Atomic operations done by the CPU, for the shm peer and for the target side of the net peer.

use std::cmp::Ordering::{Greater, Less};
use std::mem::{MaybeUninit, transmute};
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// An atomic operation on a word of type `W`. Each yields the value from before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic<W> {
    Fetch,
    Swap(W),
    CompareSwap {
        expected: W,
        new: W,
    },
    Add(W),
    And(W),
    Or(W),
    Xor(W),
    UnsignedMin(W),
    UnsignedMax(W),
    SignedMin(W),
    SignedMax(W),
    /// IEEE 754's `minimumNumber`: -0.0 is less than 0.0, any number replaces a NaN, and a NaN replaces nothing.
    FloatMin(W),
    /// IEEE 754's `maximumNumber`, with the same rules.
    FloatMax(W),
    FloatAdd(W),
}

/// How arithmetic reads the bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

impl<W> Atomic<W> {
    #[inline(always)]
    pub fn add(number: Number, value: W) -> Self {
        match number {
            Number::Unsigned | Number::Signed => Self::Add(value),
            Number::Float => Self::FloatAdd(value),
        }
    }

    #[inline(always)]
    pub fn min(number: Number, value: W) -> Self {
        match number {
            Number::Unsigned => Self::UnsignedMin(value),
            Number::Signed => Self::SignedMin(value),
            Number::Float => Self::FloatMin(value),
        }
    }

    #[inline(always)]
    pub fn max(number: Number, value: W) -> Self {
        match number {
            Number::Unsigned => Self::UnsignedMax(value),
            Number::Signed => Self::SignedMax(value),
            Number::Float => Self::FloatMax(value),
        }
    }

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
            Self::UnsignedMin(value) => Atomic::UnsignedMin(convert(value)),
            Self::UnsignedMax(value) => Atomic::UnsignedMax(convert(value)),
            Self::SignedMin(value) => Atomic::SignedMin(convert(value)),
            Self::SignedMax(value) => Atomic::SignedMax(convert(value)),
            Self::FloatMin(value) => Atomic::FloatMin(convert(value)),
            Self::FloatMax(value) => Atomic::FloatMax(convert(value)),
            Self::FloatAdd(value) => Atomic::FloatAdd(convert(value)),
        }
    }
}

impl Atomic<u64> {
    /// Copies an operation that the caller has just stored. A plain copy uses a wide load, which waits for those stores.
    #[inline(always)]
    pub(crate) fn copy_by_words(&self) -> Self {
        let words = ptr::from_ref(self).cast::<MaybeUninit<u64>>();
        // SAFETY: the transmutation checks that there are three words, and they are those of a valid operation.
        unsafe {
            transmute([words.read_volatile(), words.add(1).read_volatile(), words.add(2).read_volatile()])
        }
    }

    /// What the operation leaves in a word that held `old`.
    pub(crate) fn result(self, old: u64) -> u64 {
        let mut word = old;
        // SAFETY: a local, aligned word.
        unsafe { u64::apply(&raw mut word, self) };
        word
    }

    /// The same for a word of `width` bytes, 4 or 8, which is the low end of `old`.
    pub(super) fn result_at_width(self, width: usize, old: u64) -> u64 {
        let mut word = old;
        // SAFETY: a local, aligned word, whose low end comes first.
        unsafe { apply_at_width((&raw mut word).cast(), width, self) };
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
    ($($type:ty: $atomic:ty, $signed:ty, $float:ty);*) => {$(
        impl Word for $type {
            #[inline(always)]
            unsafe fn apply(word: *mut Self, operation: Atomic<Self>) -> Self {
                // SAFETY: the caller vouches for the word.
                let word = unsafe { <$atomic>::from_ptr(word) };
                let float = <$float>::from_bits;
                // A minimum or maximum that changes nothing only reads, so its cache line stays shared.
                macro_rules! replace_if {
                    ($value:ident, $is_better:expr) => {
                        word.try_update(AcqRel, Acquire, |old| $is_better(old).then_some($value))
                            .unwrap_or_else(|old| old)
                    };
                }
                let beats = |value: Self, old: Self, order| {
                    !float(value).is_nan() && (float(old).is_nan() || float(value).total_cmp(&float(old)) == order)
                };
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
                    Atomic::UnsignedMin(value) => replace_if!(value, |old| value < old),
                    Atomic::UnsignedMax(value) => replace_if!(value, |old| value > old),
                    Atomic::SignedMin(value) => replace_if!(value, |old| (value as $signed) < old as $signed),
                    Atomic::SignedMax(value) => replace_if!(value, |old| value as $signed > old as $signed),
                    Atomic::FloatMin(value) => replace_if!(value, |old| beats(value, old, Less)),
                    Atomic::FloatMax(value) => replace_if!(value, |old| beats(value, old, Greater)),
                    Atomic::FloatAdd(value) => {
                        word.update(AcqRel, Acquire, |old| (float(old) + float(value)).to_bits())
                    }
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

words!(u32: AtomicU32, i32, f32; u64: AtomicU64, i64, f64);

/// Applies `operation` to a word of `width` bytes, 4 or 8.
///
/// # Safety
/// `word` is aligned to `width` and writable.
#[inline]
pub(crate) unsafe fn apply_at_width(word: *mut u8, width: usize, operation: Atomic<u64>) -> u64 {
    #[inline(never)]
    unsafe fn out_of_line(word: *mut u8, width: usize, operation: Atomic<u64>) -> u64 {
        // SAFETY: passed on from our caller.
        unsafe { dispatch(word, width, operation) }
    }
    use Atomic::{Add, And, CompareSwap, Fetch, Or, Swap, Xor};
    // SAFETY: passed on from our caller.
    unsafe {
        match operation {
            Fetch | Swap(_) | CompareSwap { .. } | Add(_) | And(_) | Or(_) | Xor(_) => {
                dispatch(word, width, operation)
            }
            // Their loops would keep this function from being inlined where packets are applied. The copy that `map`
            // makes lets the other operations stay in registers.
            _ => out_of_line(word, width, operation.map(|value| value)),
        }
    }
}

#[inline(always)]
unsafe fn dispatch(word: *mut u8, width: usize, operation: Atomic<u64>) -> u64 {
    // SAFETY: the caller vouches for the word at this width.
    unsafe {
        match width {
            4 => u32::apply(word.cast(), operation.map(|value| value as u32)).into(),
            _ => u64::apply(word.cast(), operation),
        }
    }
}

//! The cells that symmetric arrays are made of.

use std::cell::UnsafeCell;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Pod;

use super::domain::{Domain, Host};
use crate::instrument::{self, ProgramEvent};
use crate::memory::{self, LOCAL_SEGMENTS, Number};

/// One element of symmetric memory, which other PEs may put to and get from at any time.
///
/// A `&[Slot<T>]` is both this PE's data and the name of the same elements on every other PE, so the
/// usual slicing, `chunks` and `par_iter` pick the target of a transfer. There is no `&T` into a slot: a
/// read that races with a put gives some mix of the old and new bytes, which for [`Pod`] is still a value.
///
/// ```
/// # let world = tally::init().unwrap();
/// let data = world.alloc::<u32>(8).unwrap();
/// world.put(&data[2..4], &[7, 8], 0);
/// world.barrier();
/// assert_eq!(data[3].get(), 8);
/// ```
///
/// `WRITABLE` is false for the slots of a [`Frozen`](crate::Frozen) array, and for those of [`Atomic::as_slots`].
/// `D` is [`Device`](crate::domain::Device) for those of a [`DeviceArray`](crate::DeviceArray).
#[repr(transparent)]
pub struct Slot<T, const WRITABLE: bool = true, D = Host>(UnsafeCell<T>, PhantomData<D>);

// SAFETY: every access is a copy that is defined under races, and any bytes are a valid `Pod`.
unsafe impl<T: Pod, const WRITABLE: bool, D: Domain> Sync for Slot<T, WRITABLE, D> {}

impl<T: Pod, const WRITABLE: bool> Slot<T, WRITABLE> {
    /// This PE's value.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.alloc::<f64>(1).unwrap()[0].get(), 0.0);
    /// ```
    #[inline]
    pub fn get(&self) -> T {
        // SAFETY: the cell is valid, and any bytes are a valid `Pod`.
        unsafe { memory::load(self.as_ptr().cast()) }
    }
}

impl<T: Pod, const WRITABLE: bool, D: Domain> Slot<T, WRITABLE, D> {
    /// The address on this PE, to hand to foreign code.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u32>(2).unwrap();
    /// assert_eq!(data[0].as_ptr().wrapping_add(1), data[1].as_ptr());
    /// ```
    #[inline]
    pub fn as_ptr(&self) -> *mut T {
        self.0.get()
    }

    /// # Safety
    /// For all of `'a`, the `len` elements stay allocated and have no Rust reference to them other than slots.
    pub(super) unsafe fn from_raw_parts<'a>(start: *mut T, len: usize) -> &'a [Self] {
        // SAFETY: a slot has the layout of `T`; the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts(start.cast(), len) }
    }
}

impl<T: Pod> Slot<T> {
    /// Sets this PE's value.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<i16>(1).unwrap();
    /// data[0].set(-3);
    /// assert_eq!(world.get_value(&data[0], 0), -3);
    /// ```
    #[inline]
    pub fn set(&self, value: T) {
        // SAFETY: the cell is valid and writable.
        unsafe { memory::store(self.as_ptr().cast(), value) }
    }
}

/// One word of symmetric memory for atomic operations; an `Atomic<u64>` also serves as a signal.
///
/// ```
/// # let world = tally::init().unwrap();
/// let tickets = world.alloc_atomic::<u64>(1).unwrap();
/// assert_eq!(world.fetch_add(&tickets[0], 1, 0), 0);
/// ```
/// A plain put cannot address it, so it is never torn.
#[repr(transparent)]
pub struct Atomic<T, D = Host>(UnsafeCell<T>, PhantomData<D>);

// SAFETY: every write is atomic, and of the word's width. So is every read, except copies that are defined under races.
unsafe impl<T: Word, D: Domain> Sync for Atomic<T, D> {}

impl<T: Word> Atomic<T> {
    /// This PE's value. The data of a signal that it shows has arrived.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.alloc_atomic::<i32>(1).unwrap()[0].get(), 0);
    /// ```
    #[inline]
    pub fn get(&self) -> T {
        let value = self.load();
        instrument::saw_word("Atomic::get", self);
        value
    }

    #[inline]
    fn load(&self) -> T {
        // SAFETY: the word is valid, aligned, and only accessed atomically.
        bytemuck::cast(unsafe { sealed::Bits::load(self.bits()) })
    }

    /// Sets this PE's value.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let flags = world.alloc_atomic::<u32>(1).unwrap();
    /// flags[0].set(5);
    /// assert_eq!(world.load(&flags[0], 0), 5);
    /// ```
    #[inline]
    pub fn set(&self, value: T) {
        if instrument::detects_races()
            && let Some(at) = LOCAL_SEGMENTS.locate(self.bits().cast(), size_of::<T>())
        {
            instrument::announce("Atomic::set", || ProgramEvent::Stored(at));
        }
        // SAFETY: as in `load`.
        unsafe { sealed::Bits::store(self.bits(), bytemuck::cast(value)) }
    }

    /// The words as read-only slots, to be the source of gets and collectives.
    ///
    /// Such a read is a plain copy, and not atomic. A word that changes meanwhile may come out as a mix of its old and
    /// new bytes, so read after a barrier.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let counts = world.alloc_atomic::<u32>(8).unwrap();
    /// world.add(&counts[5], 1, 0);
    /// world.barrier();
    /// let mut tail = [9; 4];
    /// world.get(&mut tail, tally::Atomic::as_slots(&counts[4..]), 0);
    /// assert_eq!(tail, [0, 1, 0, 0]);
    /// ```
    #[inline]
    pub fn as_slots(words: &[Self]) -> &[Slot<T, false>] {
        // SAFETY: the words are borrowed. Read-only slots never write, and their reads are defined under races.
        unsafe { Slot::from_raw_parts(words.as_ptr().cast_mut().cast(), words.len()) }
    }
}

impl<T: Word, D: Domain> Atomic<T, D> {
    #[inline]
    pub(super) fn bits(&self) -> *mut T::Bits {
        self.0.get().cast()
    }
}

impl<T: Pod + Debug, const WRITABLE: bool> Debug for Slot<T, WRITABLE> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(formatter)
    }
}

impl<T: Word> Debug for Atomic<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(formatter)
    }
}

/// What a symmetric array is made of: [`Slot<T>`] or [`Atomic<T>`].
///
/// ```
/// fn size<E: tally::Element>(cells: &[E]) -> usize {
///     cells.len() * size_of::<E::Value>()
/// }
/// # let world = tally::init().unwrap();
/// assert_eq!(size(&world.alloc_atomic::<u32>(3).unwrap()), 12);
/// ```
pub trait Element: Sync + sealed::CellAccess<<Self as Element>::Value> + 'static {
    /// The `T` inside.
    type Value: Pod;
}

impl<T: Pod> Element for Slot<T> {
    type Value = T;
}

impl<T: Word> Element for Atomic<T> {
    type Value = T;
}

/// What an [`Atomic`] can hold: the 32- and 64-bit integers, `f32` and `f64`.
///
/// ```
/// # let world = tally::init().unwrap();
/// let level = world.alloc_atomic::<f64>(1).unwrap();
/// assert_eq!(world.swap(&level[0], 0.5, 0), 0.0);
/// ```
pub trait Word: Pod + Debug + sealed::Width {}

/// The [`Word`]s that have bitwise atomics. Their atomic sums wrap on overflow.
pub trait Integer: Word {}

macro_rules! words {
    ($bits:ty, $atomic:ty: $float:ty, $($unsigned:ty | $signed:ty),*) => {
        impl sealed::Bits for $bits {
            #[inline]
            unsafe fn load(word: *mut Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(word) }.load(Ordering::Acquire)
            }

            #[inline]
            unsafe fn store(word: *mut Self, value: Self) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(word) }.store(value, Ordering::Release)
            }
        }
        words!(@word $bits: $float = Float $(, $unsigned = Unsigned, $signed = Signed)*);
        $(impl Integer for $unsigned {} impl Integer for $signed {})*
    };
    (@word $bits:ty: $($word:ty = $number:ident),*) => {$(
        impl sealed::Width for $word {
            type Bits = $bits;
            const ATOMIC_NUMBER: Number = Number::$number;
        }
        impl Word for $word {}
    )*};
}

words!(u32, AtomicU32: f32, u32 | i32);
words!(u64, AtomicU64: f64, u64 | i64, usize | isize);

pub mod sealed {
    use bytemuck::Pod;

    use super::{Atomic, Slot, Word};
    use crate::base::error::Routine;
    use crate::context::{self, Atomic as Operation, Context, Number, TargetPe};

    /// The unsigned integers that the core does atomics on.
    pub trait Bits: context::Word + Pod {
        /// # Safety
        /// `word` must be valid, aligned, and only accessed atomically.
        unsafe fn load(word: *mut Self) -> Self;

        /// # Safety
        /// As for `load`.
        unsafe fn store(word: *mut Self, value: Self);
    }

    pub trait Width {
        #[doc(hidden)]
        type Bits: Bits;

        #[doc(hidden)]
        const ATOMIC_NUMBER: Number;
    }

    /// What code that is generic over the kind of cell does with one.
    pub trait CellAccess<T> {
        #[doc(hidden)]
        const IS_ATOMIC: bool;

        #[doc(hidden)]
        fn read(&self) -> T;

        #[doc(hidden)]
        fn write(&self, value: T);

        /// # Safety
        /// `value` must stay valid and untouched until `context` is quiet.
        #[doc(hidden)]
        unsafe fn start_read(&self, routine: Routine, context: &Context, value: *mut T, pe: i32);

        #[doc(hidden)]
        fn write_to(&self, routine: Routine, context: &Context, value: T, pe: impl TargetPe);
    }

    impl<T: Pod> CellAccess<T> for Slot<T> {
        const IS_ATOMIC: bool = false;

        #[inline]
        fn read(&self) -> T {
            self.get()
        }

        #[inline]
        fn write(&self, value: T) {
            self.set(value)
        }

        #[inline]
        unsafe fn start_read(&self, routine: Routine, context: &Context, value: *mut T, pe: i32) {
            // SAFETY: the slot names one readable `T` on every PE; the caller vouches for `value`.
            unsafe { context.get_nbi(routine, value.cast(), self.as_ptr().cast(), size_of::<T>(), pe) }
        }

        #[inline(always)]
        fn write_to(&self, routine: Routine, context: &Context, value: T, pe: impl TargetPe) {
            // SAFETY: the slot names one writable `T` on every PE.
            unsafe { context.put_value(routine, self.as_ptr(), value, pe) }
        }
    }

    impl<T: Word> CellAccess<T> for Atomic<T> {
        const IS_ATOMIC: bool = true;

        #[inline]
        fn read(&self) -> T {
            self.load()
        }

        #[inline]
        fn write(&self, value: T) {
            self.set(value)
        }

        #[inline]
        unsafe fn start_read(&self, routine: Routine, context: &Context, value: *mut T, pe: i32) {
            // SAFETY: `self` names an atomic word on every PE; the caller vouches for `value`.
            unsafe { context.atomic_nbi(routine, value.cast(), self.bits(), Operation::Fetch, pe) }
        }

        #[inline(always)]
        fn write_to(&self, routine: Routine, context: &Context, value: T, pe: impl TargetPe) {
            let store = Operation::Swap(bytemuck::cast(value));
            // SAFETY: `self` names an atomic word on every PE.
            unsafe { context.atomic_post(routine, self.bits(), store, pe) }
        }
    }
}

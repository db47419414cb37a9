//! The local side of a transfer: ordinary memory or this PE's slots.

use bytemuck::Pod;

use super::domain::Domain;
use super::misuse::check_lengths;
use super::{Atomic, Slot};
use crate::memory;

/// Local elements that a transfer reads: a slice, array or `Vec`, or this PE's own slots or atomic words, in either
/// [domain](crate::domain).
///
/// ```
/// # let world = tally::init().unwrap();
/// let data = world.alloc::<u8>(4).unwrap();
/// world.put(&data[..2], &[1, 2], 0);
/// world.put(&data[2..], &data[..2], 0);
/// ```
pub trait Source<T>: sealed::Readable<T> {}

impl<T, S: sealed::Readable<T> + ?Sized> Source<T> for S {}

/// Local elements that a transfer writes: `&mut` to a slice, array or `Vec`, or this PE's own slots, in either
/// [domain](crate::domain).
///
/// ```
/// # let world = tally::init().unwrap();
/// let data = world.alloc::<u8>(4).unwrap();
/// world.get(&mut vec![0; 4], &data, 0);
/// world.get(&data[..2], &data[2..], 0);
/// ```
pub trait Sink<T>: sealed::Writable<T> {}

impl<T, S: sealed::Writable<T>> Sink<T> for S {}

pub mod sealed {
    /// The elements stay valid for racing reads while `self` is borrowed.
    pub trait Readable<T> {
        #[doc(hidden)]
        fn elements(&self) -> *const [T];

        #[doc(hidden)]
        #[inline(always)]
        fn is_on_device(&self) -> bool {
            false
        }
    }

    /// The elements stay valid for racing writes as long as the borrow that `self` is.
    pub trait Writable<T> {
        #[doc(hidden)]
        fn into_elements(self) -> *mut [T];

        #[doc(hidden)]
        #[inline(always)]
        fn writes_to_device(&self) -> bool {
            false
        }
    }
}

/// Makes each type a [`Source`].
macro_rules! sources {
    ($([$($generics:tt)*] $type:ty),* $(,)?) => {$(
        impl<T: Pod, $($generics)*> $crate::api::buffer::sealed::Readable<T> for $type {
            #[inline]
            fn elements(&self) -> *const [T] {
                std::ptr::slice_from_raw_parts(self.as_ptr().cast(), self.len())
            }
        }
    )*};
}

sources!(
    [] [T],
    [const N: usize] [T; N],
    [] Vec<T>,
);

/// Makes each type a [`Sink`], given the method that returns its first address.
macro_rules! sinks {
    ($([$($generics:tt)*] $type:ty => $start:ident),* $(,)?) => {$(
        impl<T: Pod, $($generics)*> $crate::api::buffer::sealed::Writable<T> for $type {
            #[inline]
            fn into_elements(self) -> *mut [T] {
                let len = self.len();
                std::ptr::slice_from_raw_parts_mut(self.$start() as *mut T, len)
            }
        }
    )*};
}

sinks!(
    [] &mut [T] => as_mut_ptr,
    [const N: usize] &mut [T; N] => as_mut_ptr,
    [] &mut Vec<T> => as_mut_ptr,
);

pub(super) use {sinks, sources};

/// Makes slices of each cell a [`Source`], in any domain `D`.
macro_rules! cell_sources {
    ($([$($generics:tt)*] $cell:ty),*) => {$(
        impl<T: Pod, D: Domain, $($generics)*> sealed::Readable<T> for [$cell] {
            #[inline]
            fn elements(&self) -> *const [T] {
                std::ptr::slice_from_raw_parts(self.as_ptr().cast(), self.len())
            }

            #[inline(always)]
            fn is_on_device(&self) -> bool {
                D::IS_DEVICE
            }
        }
    )*};
}

cell_sources!([const WRITABLE: bool] Slot<T, WRITABLE, D>, [] Atomic<T, D>);

impl<T: Pod, D: Domain> sealed::Writable<T> for &[Slot<T, true, D>] {
    #[inline]
    fn into_elements(self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.as_ptr() as *mut T, self.len())
    }

    #[inline(always)]
    fn writes_to_device(&self) -> bool {
        D::IS_DEVICE
    }
}

/// The two ends of a transfer, found to be equally long.
pub struct Ends {
    pub dest: *mut u8,
    pub source: *const u8,
    pub bytes: usize,
}

impl Ends {
    #[inline]
    #[track_caller]
    pub fn new<T>(routine: &'static str, dest: impl Sink<T>, source: &(impl Source<T> + ?Sized)) -> Self {
        let (dest, source) = (dest.into_elements(), source.elements());
        check_lengths(routine, dest.len(), source.len());
        Self { dest: dest.cast(), source: source.cast(), bytes: dest.len() * size_of::<T>() }
    }
}

/// Copies on this PE, into or out of its slots. The lengths must be equal. A device has finished when this returns.
///
/// ```
/// # let world = tally::init().unwrap();
/// let data = world.alloc::<u16>(3).unwrap();
/// tally::copy(&data, &[1, 2, 3]);
/// let mut tail = [0; 2];
/// tally::copy(&mut tail, &data[1..]);
/// assert_eq!(tail, [2, 3]);
/// ```
#[inline]
#[track_caller]
pub fn copy<T: Pod>(dest: impl Sink<T>, source: &(impl Source<T> + ?Sized)) {
    let needs_device = dest.writes_to_device() || source.is_on_device();
    let Ends { dest, source, bytes } = Ends::new("copy", dest, source);
    // SAFETY: both ends are borrowed plain data of that size, and the copy is defined under races.
    unsafe {
        if needs_device { copy_on_device(dest, source, bytes) } else { memory::copy(dest, source, bytes) }
    }
}

/// A driver cannot copy between ranges that overlap, so those pass through the host.
///
/// # Safety
/// `source` is readable and `dest` writable for `bytes`.
unsafe fn copy_on_device(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: passed on from our caller, and `held` has that many bytes.
    unsafe {
        if dest.addr().abs_diff(source.addr()) >= bytes {
            return memory::copy_anywhere(dest, source, bytes);
        }
        let mut held = vec![0; bytes];
        memory::copy_anywhere(held.as_mut_ptr(), source, bytes);
        memory::copy_anywhere(dest, held.as_ptr(), bytes);
    }
}

/// These need no job, so that Miri can run them.
#[cfg(test)]
mod tests {
    use super::*;

    fn slots_in<T: Pod>(memory: &mut [T]) -> &[Slot<T>] {
        // SAFETY: the slots borrow the memory, which nothing else can use meanwhile.
        unsafe { Slot::from_raw_parts(memory.as_mut_ptr(), memory.len()) }
    }

    #[test]
    fn copies_of_each_length_and_alignment_touch_only_their_range() {
        for (start, len) in (0..3).flat_map(|start| (0..20).map(move |len| (start, len))) {
            let (mut memory, bytes) = (vec![0_u8; start + len], Vec::from_iter(1..=len as u8));
            let slots = slots_in(&mut memory);
            copy(&slots[start..], &bytes);
            let mut copied = vec![9; start + len];
            copy(&mut copied, slots);
            assert_eq!(copied, [vec![0; start], bytes].concat());
        }
    }

    #[test]
    fn slots_may_overlap_as_source_and_sink() {
        let mut memory = [1_u32, 2, 3, 4, 5];
        let slots = slots_in(&mut memory);
        copy(&slots[1..], &slots[..4]);
        copy(&slots[..2], &slots[1..3]);
        assert_eq!(memory, [1, 2, 2, 3, 4]);
    }

    #[test]
    fn a_slot_holds_a_value_of_any_size() {
        fn check<const N: usize>() {
            let mut memory = [[0_u8; N]; 3];
            let slots = slots_in(&mut memory);
            slots[1].set([7; N]);
            assert_eq!([0, 1, 2].map(|index| slots[index].get()), [[0; N], [7; N], [0; N]]);
        }
        for check in [check::<0>, check::<1>, check::<2>, check::<3>, check::<4>, check::<8>, check::<24>] {
            check();
        }
    }
}

//! Phases in which a symmetric array is a real slice.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::buffer::{sinks, sources};
use super::symmetric::Block;
use super::{Atomic, Element, Slot, Symmetric, Word};

/// A symmetric array that no other PE can reach, and so an ordinary `&mut [T]`.
///
/// ```
/// # let world = tally::init().unwrap();
/// let mut own = world.alloc::<u32>(3).unwrap().into_exclusive();
/// own.copy_from_slice(&[3, 1, 2]);
/// own.sort();
/// let data = own.into_shared();
/// assert_eq!(world.get_value(&data[0], 0), 1);
/// ```
#[must_use = "dropping a symmetric array leaks it"]
pub struct Exclusive<'w, T: Pod>(Block<'w, T>);

/// A symmetric array that nobody writes: an ordinary `&[T]` here, which other PEs can get from.
///
/// ```
/// # let world = tally::init().unwrap();
/// let table = world.alloc::<u32>(3).unwrap();
/// tally::copy(&table, &[10, 20, 30]);
/// let table = table.into_frozen();
/// assert_eq!(table.binary_search(&20), Ok(1));
/// ```
#[must_use = "dropping a symmetric array leaks it"]
pub struct Frozen<'w, T: Pod>(Block<'w, T>);

/// Defines a change of phase. PEs agree on its name, so they all leave and enter the same phases.
macro_rules! transition {
    ($from:ident::$name:ident -> $to:ty, $wrap:expr, $doc:literal, $start:literal, $check:literal) => {
        #[doc = concat!(
            $doc, "\n\nCollective over the world. It completes the operations of every context, and ends the job ",
            "unless all PEs make this change to this array.\n\n```\n# let world = tally::init().unwrap();\n",
            "let data = world.alloc::<u32>(2).unwrap()", $start, ";\nlet data = data.", stringify!($name), "();\n",
            $check, "\n```"
        )]
        #[track_caller]
        pub fn $name(self) -> $to {
            self.0.drain(concat!(stringify!($from), "::", stringify!($name)));
            $wrap(self.0)
        }
    };
}

impl<'w, E: Element> Symmetric<'w, E> {
    transition!(Symmetric::into_exclusive -> Exclusive<'w, E::Value>, Exclusive,
        "Closes the array to other PEs.", "", "assert_eq!(*data, [0, 0]);");
    transition!(Symmetric::into_frozen -> Frozen<'w, E::Value>, Frozen,
        "Makes the array read-only on all PEs.", "", "assert_eq!(*data, [0, 0]);");
}

impl<'w, T: Word> Symmetric<'w, Slot<T>> {
    transition!(Symmetric::into_atomic -> Symmetric<'w, Atomic<T>>, Symmetric,
        "Opens the array to atomics, and closes it to puts.", "", "world.add(&data[0], 1, 0);");
}

impl<'w, T: Word> Symmetric<'w, Atomic<T>> {
    transition!(Symmetric::into_shared -> Symmetric<'w, Slot<T>>, Symmetric,
        "Opens the array to puts, and closes it to atomics.", ".into_atomic()", "world.put(&data, &[1, 2], 0);");
}

impl<'w, T: Word> Exclusive<'w, T> {
    transition!(Exclusive::into_atomic -> Symmetric<'w, Atomic<T>>, Symmetric,
        "Opens the array to atomics.", ".into_exclusive()", "world.add(&data[0], 1, 0);");
}

impl<'w, T: Word> Frozen<'w, T> {
    transition!(Frozen::into_atomic -> Symmetric<'w, Atomic<T>>, Symmetric,
        "Opens the array to atomics.", ".into_frozen()", "world.add(&data[0], 1, 0);");
}

impl<'w, T: Pod> Exclusive<'w, T> {
    transition!(Exclusive::into_shared -> Symmetric<'w, Slot<T>>, Symmetric,
        "Opens the array to puts and gets.", ".into_exclusive()", "world.put(&data, &[1, 2], 0);");
    transition!(Exclusive::into_frozen -> Frozen<'w, T>, Frozen,
        "Opens the array to gets.", ".into_exclusive()", "assert_eq!(world.get_value(&data.slots()[1], 0), 0);");
}

impl<'w, T: Pod> Frozen<'w, T> {
    transition!(Frozen::into_shared -> Symmetric<'w, Slot<T>>, Symmetric,
        "Opens the array to puts again.", ".into_frozen()", "world.put(&data, &[1, 2], 0);");
    transition!(Frozen::into_exclusive -> Exclusive<'w, T>, Exclusive,
        "Closes the array to other PEs.", ".into_frozen()", "assert_eq!(*data, [0, 0]);");

    /// The array as the source of gets.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let table = world.alloc::<u32>(8).unwrap().into_frozen();
    /// let mut row = [1; 4];
    /// world.get(&mut row, &table.slots()[4..], 0);
    /// assert_eq!(row, table[4..]);
    /// ```
    #[inline]
    pub fn slots(&self) -> &[Slot<T, false>] {
        // SAFETY: read-only slots have the layout of `T`, and never write.
        unsafe { self.0.view() }
    }
}

sources!([] Exclusive<'_, T>, [] Frozen<'_, T>);
sinks!([] &mut Exclusive<'_, T> => as_mut_ptr);

impl<T: Pod> Deref for Exclusive<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: in this phase only this handle reaches the elements.
        unsafe { self.0.view() }
    }
}

impl<T: Pod> DerefMut for Exclusive<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { self.0.elements().as_mut() }
    }
}

impl<T: Pod> Deref for Frozen<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: in this phase no PE holds a writable slot of the array.
        unsafe { self.0.view() }
    }
}

impl<T: Pod + Debug> Debug for Exclusive<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

impl<T: Pod + Debug> Debug for Frozen<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

//! Phases in which each PE's part of a distributed array is a real slice.

use std::convert::identity;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::{Atomic, Distributed, Element, Reduction, Slot, Symmetric, Word};
use crate::base::error::Routine;

/// The opening lines of a documentation example.
macro_rules! example {
    ($cell:literal, $phase:literal) => {
        concat!(
            "```\n# use tally::*;\n# let world = init().unwrap();\n",
            "let array = Distributed::<",
            $cell,
            "<i64>>::new(&world, 10, Distribution::Block).unwrap();\n",
            $phase
        )
    };
}

/// A [`Distributed`] array of which each PE reaches only its own part, as an ordinary `&mut [T]`.
///
#[doc = example!("Atomic", "let mut array = array.into_exclusive();")]
/// array.local_mut().fill(i64::MAX);
/// assert_eq!(array.into_atomic().get(9), i64::MAX);
/// ```
#[must_use = "dropping a distributed array leaks it"]
pub struct ExclusiveDistributed<'w, T: Pod>(Distributed<'w, Slot<T>>);

/// A [`Distributed`] array that nobody writes. Each PE's part is an ordinary `&[T]`, and all PEs can read all parts.
///
#[doc = example!("Slot", "array.set(9, 90);")]
/// let array = array.into_frozen();
/// assert_eq!((array.local()[0], array.get(9)), (0, 90));
/// ```
#[must_use = "dropping a distributed array leaks it"]
pub struct FrozenDistributed<'w, T: Pod>(Distributed<'w, Slot<T>>);

impl<'w, E: Element> Distributed<'w, E> {
    /// Waits until every PE is making the change that `routine` names, and no operation on the array is in flight.
    #[track_caller]
    fn change<F: Element<Value = E::Value>>(self, routine: Routine) -> Distributed<'w, F> {
        self.parts.0.drain(routine);
        Distributed { parts: Symmetric(self.parts.0), map: self.map }
    }
}

/// Defines a change of phase. PEs agree on its name, so they all leave and enter the same phases.
macro_rules! transition {
    ($from:ident$(.$inner:tt)?::$name:ident -> $to:ty, $wrap:expr, $doc:literal, $cell:literal, $start:literal) => {
        #[doc = concat!(
            $doc, "\n\nCollective over the world. It completes the operations of every context, and ends the job ",
            "unless all PEs make this change to this array.\n\n", example!($cell, ""),
            "assert_eq!(array", $start, ".", stringify!($name), "().len(), 10);\n```"
        )]
        #[track_caller]
        pub fn $name(self) -> $to {
            $wrap(self$(.$inner)?.change(concat!(stringify!($from), "::", stringify!($name))))
        }
    };
}

impl<'w, E: Element> Distributed<'w, E> {
    transition!(Distributed::into_exclusive -> ExclusiveDistributed<'w, E::Value>, ExclusiveDistributed,
        "Closes each part to the other PEs.", "Atomic", "");
    transition!(Distributed::into_frozen -> FrozenDistributed<'w, E::Value>, FrozenDistributed,
        "Makes the array read-only on all PEs.", "Atomic", "");
}

impl<'w, T: Word> Distributed<'w, Slot<T>> {
    transition!(Distributed::into_atomic -> Distributed<'w, Atomic<T>>, identity,
        "Opens the array to atomics, and closes it to puts.", "Slot", "");
}

impl<'w, T: Word> Distributed<'w, Atomic<T>> {
    transition!(Distributed::into_shared -> Distributed<'w, Slot<T>>, identity,
        "Opens the array to puts, and closes it to atomics.", "Atomic", "");
}

/// Defines what the two phases have in common.
macro_rules! phase {
    ($type:ident, $start:literal) => {
        impl<'w, T: Word> $type<'w, T> {
            transition!($type.0::into_atomic -> Distributed<'w, Atomic<T>>, identity,
                "Opens the array to atomics.", "Slot", $start);
        }

        impl<'w, T: Pod> $type<'w, T> {
            transition!($type.0::into_shared -> Distributed<'w, Slot<T>>, identity,
                "Opens the array to puts and gets.", "Slot", $start);

            /// This PE's elements, in the order of their global indices.
            pub fn local(&self) -> &[T] {
                // SAFETY: in this phase no other PE writes to the part, and this one only through `&mut self`.
                let part = unsafe { self.0.parts.0.view() };
                &part[self.0.map.positions(self.0.world().pe())]
            }

            /// As [`Distributed::len`].
            pub fn len(&self) -> usize {
                self.0.len()
            }

            /// As [`Distributed::is_empty`].
            pub fn is_empty(&self) -> bool {
                self.0.is_empty()
            }

            /// As [`Distributed::global_index`].
            #[inline]
            #[track_caller]
            pub fn global_index(&self, position: usize) -> usize {
                self.0.global_index(position)
            }

            /// As [`Distributed::locate`].
            #[inline]
            #[track_caller]
            pub fn locate(&self, index: usize) -> (usize, usize) {
                self.0.locate(index)
            }
        }
    };
}

phase!(ExclusiveDistributed, ".into_exclusive()");
phase!(FrozenDistributed, ".into_frozen()");

impl<'w, T: Pod> ExclusiveDistributed<'w, T> {
    transition!(ExclusiveDistributed.0::into_frozen -> FrozenDistributed<'w, T>, FrozenDistributed,
        "Opens the array to reads.", "Slot", ".into_exclusive()");

    /// This PE's elements, in the order of their global indices.
    ///
    #[doc = example!("Slot", "let mut array = array.into_exclusive();")]
    /// array.local_mut().sort();
    /// ```
    pub fn local_mut(&mut self) -> &mut [T] {
        let positions = self.0.map.positions(self.0.world().pe());
        // SAFETY: in this phase only this handle reaches the part.
        let part = unsafe { self.0.parts.0.elements().as_mut() };
        &mut part[positions]
    }

    /// This PE's elements, each with its global index.
    ///
    #[doc = example!("Slot", "let mut array = array.into_exclusive();")]
    /// array.indexed_mut().for_each(|(index, value)| *value = 10 * index as i64);
    /// assert_eq!(array.into_frozen().get(7), 70);
    /// ```
    pub fn indexed_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (map, pe) = (self.0.map, self.0.world().pe());
        self.local_mut()
            .iter_mut()
            .enumerate()
            .map(move |(position, value)| (map.global_index(pe, position), value))
    }
}

impl<'w, T: Pod> FrozenDistributed<'w, T> {
    transition!(FrozenDistributed.0::into_exclusive -> ExclusiveDistributed<'w, T>, ExclusiveDistributed,
        "Closes each part to the other PEs.", "Slot", ".into_frozen()");

    /// As [`Distributed::get`].
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        self.0.get(index)
    }

    /// As [`Distributed::gather`].
    #[track_caller]
    pub fn gather(&self, indices: &[usize]) -> Vec<T> {
        self.0.gather(indices)
    }

    /// As [`Distributed::get_range`].
    #[track_caller]
    pub fn get_range(&self, range: impl RangeBounds<usize>) -> Vec<T> {
        self.0.get_range(range)
    }

    /// As [`Distributed::reduce`].
    #[track_caller]
    pub fn reduce(&self, by: Reduction<T>) -> Option<T> {
        self.0.reduce(by)
    }
}

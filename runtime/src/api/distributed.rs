//! One array spread over all PEs, with global indices.

use std::ops::Range;

use bytemuck::cast;

use super::misuse::{check_lengths, misuse};
use super::symmetric::Block;
use super::{Atomic, Element, Integer, Symmetric, World};
use crate::base::error::{Result, Routine};
use crate::context::Atomic as Operation;
use crate::job;

/// How a [`Distributed`] array is dealt out to the PEs.
///
/// ```
/// # use tally::{Distributed, Distribution, Slot};
/// # let world = tally::init().unwrap();
/// let dealt = Distributed::<Slot<u8>>::new(&world, 10, Distribution::Cyclic).unwrap();
/// assert_eq!(dealt.locate(7), (7 % world.n_pes(), 7 / world.n_pes()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// Each PE in turn holds `len.div_ceil(n_pes)` consecutive elements, until they run out.
    Block,
    /// Element `i` is on PE `i % n_pes`.
    Cyclic,
}

/// Converts between a global index and a PE with a position in its part.
#[derive(Clone, Copy, Debug)]
pub(super) struct IndexMap {
    len: usize,
    n_pes: usize,
    /// The length of the longest part.
    share: usize,
    pub distribution: Distribution,
}

impl IndexMap {
    fn new(len: usize, n_pes: usize, distribution: Distribution) -> Self {
        Self { len, n_pes, share: len.div_ceil(n_pes), distribution }
    }

    #[inline]
    pub fn locate(&self, index: usize) -> (usize, usize) {
        match self.distribution {
            Distribution::Block => (index / self.share, index % self.share),
            Distribution::Cyclic => (index % self.n_pes, index / self.n_pes),
        }
    }

    #[inline]
    pub fn global_index(&self, pe: usize, position: usize) -> usize {
        match self.distribution {
            Distribution::Block => pe * self.share + position,
            Distribution::Cyclic => position * self.n_pes + pe,
        }
    }

    pub fn positions(&self, pe: usize) -> Range<usize> {
        0..match self.distribution {
            Distribution::Block => self.len.saturating_sub(pe * self.share).min(self.share),
            Distribution::Cyclic => self.len.saturating_sub(pe).div_ceil(self.n_pes),
        }
    }
}

/// An array of [`Slot`](crate::Slot)s or [`Atomic`]s spread over all PEs, with global indices.
///
/// Its operations use the [`World`]'s context and are complete on return. A batch is issued without
/// waiting in between, so it shares packets and round trips. An index out of range ends the job.
///
/// ```
/// use tally::{Atomic, Distributed, Distribution};
/// # let world = tally::init().unwrap();
/// let counts = Distributed::<Atomic<u64>>::new(&world, 1000, Distribution::Block).unwrap();
/// counts.scatter_add(&[5, 999, 5], &[1, 1, 1]);
/// world.barrier();
/// assert_eq!(counts.gather(&[5, 6, 999]), [2, 0, 1]);
/// ```
#[must_use = "dropping a distributed array leaks it"]
pub struct Distributed<'w, E: Element> {
    pub(super) parts: Symmetric<'w, E>,
    pub(super) map: IndexMap,
}

/// The opening lines of a documentation example.
macro_rules! example {
    ($cell:literal) => {
        concat!(
            "```\n# use tally::*;\n# let world = init().unwrap();\n",
            "let array = Distributed::<",
            $cell,
            "<i64>>::new(&world, 10, Distribution::Block).unwrap();"
        )
    };
}

impl<'w, E: Element> Distributed<'w, E> {
    /// Allocates `len` zeroed elements in all. Collective over the world.
    ///
    /// # Errors
    /// As for [`World::alloc`].
    ///
    #[doc = example!("Slot")]
    /// assert_eq!(array.get(9), 0);
    /// ```
    #[track_caller]
    pub fn new(world: &'w World, len: usize, distribution: Distribution) -> Result<Self> {
        let routine = "Distributed::new";
        drop(world.agree(routine, &[("length", len as u64), ("distribution", distribution as u64)]));
        let map = IndexMap::new(len, world.n_pes(), distribution);
        Ok(Self { parts: Symmetric::allocate(routine, world, map.share)?, map })
    }

    /// The number of elements on all PEs together.
    ///
    #[doc = example!("Slot")]
    /// assert_eq!(array.len(), 10);
    /// ```
    pub fn len(&self) -> usize {
        self.map.len
    }

    /// Whether no PE has an element.
    ///
    #[doc = example!("Slot")]
    /// assert!(!array.is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.map.len == 0
    }

    /// This PE's elements, in the order of their global indices.
    ///
    #[doc = example!("Slot")]
    /// use tally::rayon::prelude::*;
    /// array.local().par_iter().for_each(|slot| slot.set(-1));
    /// assert_eq!(array.get(0), -1);
    /// ```
    pub fn local(&self) -> &[E] {
        &self.parts[self.map.positions(self.world().pe())]
    }

    /// The global index of `local()[position]`. A position out of range ends the job.
    ///
    #[doc = example!("Slot")]
    /// for (position, slot) in array.local().iter().enumerate() {
    ///     slot.set(array.global_index(position) as i64);
    /// }
    /// world.barrier();
    /// assert_eq!(array.get(7), 7);
    /// ```
    #[inline]
    #[track_caller]
    pub fn global_index(&self, position: usize) -> usize {
        let len = self.local().len();
        if position >= len {
            let cause = format_args!("position {position} is out of range for this PE's {len} elements");
            misuse("Distributed::global_index", cause);
        }
        self.map.global_index(self.world().pe(), position)
    }

    /// The PE that holds element `index`, and the element's position in that PE's [`local`](Self::local).
    ///
    #[doc = example!("Slot")]
    /// assert_eq!(array.locate(0), (0, 0));
    /// ```
    #[inline]
    #[track_caller]
    pub fn locate(&self, index: usize) -> (usize, usize) {
        self.checked("Distributed::locate", index)
    }

    /// Element `index` as the cell and the PE that the operations of any world context take.
    ///
    #[doc = example!("Atomic")]
    /// let (word, pe) = array.at(4);
    /// assert_eq!(world.compare_swap(word, 0, 1, pe), 0);
    /// ```
    #[inline]
    #[track_caller]
    pub fn at(&self, index: usize) -> (&E, usize) {
        let (cell, pe) = self.target("Distributed::at", index);
        (cell, pe as usize)
    }

    /// Reads one element.
    ///
    #[doc = example!("Atomic")]
    /// assert_eq!(array.get(3), 0);
    /// ```
    #[track_caller]
    pub fn get(&self, index: usize) -> E::Value {
        let mut value = [bytemuck::Zeroable::zeroed()];
        self.read("Distributed::get", &[index], &mut value);
        value[0]
    }

    /// Writes one element.
    ///
    #[doc = example!("Atomic")]
    /// array.set(3, 30);
    /// assert_eq!(array.get(3), 30);
    /// ```
    #[track_caller]
    pub fn set(&self, index: usize, value: E::Value) {
        self.write("Distributed::set", &[index], &[value]);
    }

    /// Reads the elements at `indices`.
    ///
    #[doc = example!("Slot")]
    /// array.set(3, 30);
    /// assert_eq!(array.gather(&[3, 4, 3]), [30, 0, 30]);
    /// ```
    #[track_caller]
    pub fn gather(&self, indices: &[usize]) -> Vec<E::Value> {
        let mut values = vec![bytemuck::Zeroable::zeroed(); indices.len()];
        self.read("Distributed::gather", indices, &mut values);
        values
    }

    /// Writes `values[k]` to element `indices[k]`. Writes to one element land in no set order, so the race detector
    /// reports them.
    ///
    #[doc = example!("Slot")]
    /// array.scatter(&[9, 1], &[90, 10]);
    /// assert_eq!(array.gather(&[1, 9]), [10, 90]);
    /// ```
    #[track_caller]
    pub fn scatter(&self, indices: &[usize], values: &[E::Value]) {
        self.write("Distributed::scatter", indices, values);
    }

    /// Returns the memory to the heap. Collective, like [`Symmetric::free`].
    ///
    #[doc = example!("Slot")]
    /// array.free();
    /// ```
    #[track_caller]
    pub fn free(self) {
        Block::free(self.parts.0, "Distributed::free")
    }

    pub(super) fn world(&self) -> &'w World {
        self.parts.0.world()
    }

    #[inline]
    #[track_caller]
    pub(super) fn checked(&self, routine: Routine, index: usize) -> (usize, usize) {
        if index >= self.map.len {
            misuse(routine, format_args!("index {index} is out of range for {} elements", self.map.len));
        }
        self.map.locate(index)
    }

    #[inline]
    #[track_caller]
    fn target(&self, routine: Routine, index: usize) -> (&E, i32) {
        let (pe, position) = self.checked(routine, index);
        (&self.parts[position], pe as i32)
    }

    /// Starts an operation on each element, and completes them all.
    #[inline]
    #[track_caller]
    fn batch<V>(
        &self,
        routine: Routine,
        indices: &[usize],
        values: impl ExactSizeIterator<Item = V>,
        start: impl Fn(&E, V, i32),
    ) {
        check_lengths(routine, indices.len(), values.len());
        for (&index, value) in indices.iter().zip(values) {
            let (cell, pe) = self.target(routine, index);
            start(cell, value, pe);
        }
        self.world().core().quiet(routine);
    }

    #[track_caller]
    fn read(&self, routine: Routine, indices: &[usize], values: &mut [E::Value]) {
        let core = self.world().core();
        let failures = core.failures();
        // SAFETY: `batch` quiets before the borrow ends. A bad index ends the job, and does not unwind past that quiet.
        self.batch(routine, indices, values.iter_mut(), |cell, value, pe| unsafe {
            cell.start_read(routine, core, value, pe)
        });
        // With a counter bound, a failure is only counted. But a failed read has no value to return, so end the job.
        if core.failures() != failures {
            let job = job::current(routine);
            indices.iter().for_each(|&index| job.insist_reachable(routine, self.map.locate(index).0));
        }
    }

    #[track_caller]
    fn write(&self, routine: Routine, indices: &[usize], values: &[E::Value]) {
        let core = self.world().core();
        self.batch(routine, indices, values.iter(), |cell, &value, pe| {
            cell.write_to(routine, core, value, pe)
        });
    }
}

impl<T: Integer> Distributed<'_, Atomic<T>> {
    /// Atomically adds `values[k]` to element `indices[k]`.
    ///
    #[doc = example!("Atomic")]
    /// array.scatter_add(&[2, 2], &[10, -3]);
    /// assert_eq!(array.get(2), 7);
    /// ```
    #[track_caller]
    pub fn scatter_add(&self, indices: &[usize], values: &[T]) {
        let (routine, core) = ("Distributed::scatter_add", self.world().core());
        // SAFETY: `word` names an atomic word on every PE.
        self.batch(routine, indices, values.iter(), |word, &value, pe| unsafe {
            core.atomic_post(routine, word.bits(), Operation::Add(cast(value)), pe)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_has_exactly_one_place() {
        for distribution in [Distribution::Block, Distribution::Cyclic] {
            for (len, n_pes) in
                (0..if cfg!(miri) { 4 } else { 40 }).flat_map(|len| (1..10).map(move |n_pes| (len, n_pes)))
            {
                let map = IndexMap::new(len, n_pes, distribution);
                let places = (0..n_pes).flat_map(|pe| map.positions(pe).map(move |position| (pe, position)));
                let mut indices = Vec::new();
                for (pe, position) in places {
                    let index = map.global_index(pe, position);
                    assert!(position < map.share && map.locate(index) == (pe, position), "{map:?}");
                    indices.push(index);
                }
                indices.sort();
                assert!(indices.into_iter().eq(0..len), "{map:?}");
            }
        }
    }
}

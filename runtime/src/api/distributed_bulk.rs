//! Reading and reducing whole ranges of a distributed array.

use std::ops::{Bound, Range, RangeBounds};

use bytemuck::{Pod, Zeroable};

use super::misuse::misuse;
use super::{Distributed, Distribution, Element, Reduction, Source};
use crate::base::error::Routine;
use crate::{job, memory};

impl<E: Element> Distributed<'_, E> {
    /// Reads consecutive elements, with one get from each PE that holds any. A range out of bounds ends the job.
    ///
    /// It is not atomic: see [`Atomic::as_slots`](crate::Atomic::as_slots).
    ///
    /// ```
    /// # use tally::*;
    /// # let world = init().unwrap();
    /// let array = Distributed::<Atomic<i64>>::new(&world, 10, Distribution::Cyclic).unwrap();
    /// array.set(3, 30);
    /// assert_eq!(array.get_range(2..5), [0, 30, 0]);
    /// ```
    #[track_caller]
    pub fn get_range(&self, range: impl RangeBounds<usize>) -> Vec<E::Value> {
        let routine = "Distributed::get_range";
        let start = match range.start_bound() {
            Bound::Included(&start) => Some(start),
            Bound::Excluded(&start) => start.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.checked_add(1),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => Some(self.len()),
        };
        match start.zip(end) {
            Some((start, end)) if start <= end && end <= self.len() => self.read_range(routine, start..end),
            _ => {
                let [start, end] = [start, end].map(|bound| bound.unwrap_or(usize::MAX));
                misuse(routine, format_args!("{start}..{end} is not a range within {} elements", self.len()))
            }
        }
    }

    /// Combines all elements, and returns the result on every PE; `None` if there are none. Collective over the world.
    ///
    /// It begins with a barrier, so it sees the earlier operations of the world's context from all PEs.
    ///
    /// ```
    /// # use tally::*;
    /// # let world = init().unwrap();
    /// let array = Distributed::<Atomic<i64>>::new(&world, 10, Distribution::Block).unwrap();
    /// let (word, pe) = array.at(7);
    /// world.max(word, 70, pe);
    /// assert_eq!(array.reduce(Reduction::SUM), Some(70));
    /// ```
    #[track_caller]
    pub fn reduce(&self, by: Reduction<E::Value>) -> Option<E::Value> {
        let (routine, world, len) = ("Distributed::reduce", self.world(), self.len());
        let (pe, n_pes) = (world.pe(), world.n_pes());
        world.barrier();
        // A reduction need not have an identity, so a PE with no elements cannot join in with a value of its own.
        if len < n_pes {
            let total = (pe == 0).then(|| fold(&self.read_range(routine, 0..len), by)).flatten();
            let total = world.broadcast_value(total.unwrap_or(Zeroable::zeroed()), 0);
            return (len > 0).then_some(total);
        }
        let partial = if self.map.positions(n_pes - 1).is_empty() {
            let boundary = |pe: usize| len / n_pes * pe + pe.min(len % n_pes);
            fold(&self.read_range(routine, boundary(pe)..boundary(pe + 1)), by)
        } else {
            fold(&self.parts.read_only()[self.map.positions(pe)], by)
        };
        Some(world.reduce_value(partial.expect("every PE has folded an element"), by))
    }

    fn read_range(&self, routine: Routine, range: Range<usize>) -> Vec<E::Value> {
        let (world, slots) = (self.world(), self.parts.read_only());
        let (runs, failures) = (self.runs(range.clone()), world.core().failures());
        let mut values = vec![Zeroable::zeroed(); range.len()];
        world.scope(|scope| {
            let mut rest = &mut values[..];
            for (pe, positions) in &runs {
                let dest = rest.split_off_mut(..positions.len()).expect("the runs add up to the range");
                scope.get(dest, &slots[positions.clone()], *pe);
            }
        });
        // With a counter bound, a failure is only counted. But a failed read has no value to return, so end the job.
        if world.core().failures() != failures {
            runs.iter().for_each(|&(pe, _)| job::current(routine).insist_reachable(routine, pe));
        }
        if self.map.distribution == Distribution::Block || runs.len() <= 1 {
            return values;
        }
        let (mut interleaved, mut by_pe) = (vec![Zeroable::zeroed(); values.len()], values.iter());
        for first in 0..runs.len() {
            let places = interleaved[first..].iter_mut().step_by(world.n_pes());
            places.zip(&mut by_pe).for_each(|(place, value)| *place = *value);
        }
        interleaved
    }

    /// The PEs that hold part of the range, each with its positions, in the order of their first indices.
    fn runs(&self, range: Range<usize>) -> Vec<(usize, Range<usize>)> {
        let (mut runs, mut first, n_pes) = (Vec::new(), range.start, self.world().n_pes());
        while first < range.end && runs.len() < n_pes {
            let (pe, position) = self.map.locate(first);
            let (count, step) = match self.map.distribution {
                Distribution::Block => {
                    let count = (self.map.positions(pe).end - position).min(range.end - first);
                    (count, count)
                }
                Distribution::Cyclic => ((range.end - first).div_ceil(n_pes), 1),
            };
            runs.push((pe, position..position + count));
            first += step;
        }
        runs
    }
}

/// Combines local values with the reduction's vectorised kernel, a row at a time.
fn fold<T: Pod>(values: &(impl Source<T> + ?Sized), by: Reduction<T>) -> Option<T> {
    const ROW: usize = 512;
    let values = values.elements();
    let (start, len) = (values.cast::<T>(), values.len());
    let mut totals = vec![T::zeroed(); len.min(ROW)];
    let (row, mut width) = (totals.as_mut_ptr(), totals.len());
    // SAFETY: every access is within `values` or `totals`, and the copy and the kernel are defined under races.
    unsafe {
        let absorb =
            |other: *const T, count: usize| (by.core.combine)(row.cast(), row.cast(), other.cast(), count);
        memory::copy(row.cast(), start.cast(), width * size_of::<T>());
        (ROW..len).step_by(ROW).for_each(|done| absorb(start.add(done), ROW.min(len - done)));
        while width > 1 {
            absorb(row.add(width.div_ceil(2)), width / 2);
            width = width.div_ceil(2);
        }
    }
    totals.first().copied()
}

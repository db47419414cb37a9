//! All-to-all-v, blocking and not. Its counts are rows, which are indices of the first axis.

use pyo3::prelude::*;
use tally::raw::collective::{self, Blocks};

use crate::array::SymmetricArray;
use crate::counter::Counter;
use crate::dtype::{conversions, integers};
use crate::errors::{from_core, value_error};
use crate::layout;
use crate::local::{Access, Keeper, Local};
use crate::team::Team;

/// The checked arguments.
struct Exchange {
    dest: usize,
    capacity: usize,
    source: usize,
    counts: Vec<usize>,
    row_bytes: usize,
    /// The address of a new NumPy array, with a word for each member.
    received: usize,
}

impl Exchange {
    /// Also returns the array of the received counts, and what keeps all arrays valid.
    fn new(
        dest: &SymmetricArray,
        source: &Bound<PyAny>,
        counts: &Bound<PyAny>,
        n_pes: usize,
    ) -> PyResult<(Self, Py<PyAny>, Vec<Keeper>)> {
        let py = source.py();
        let (source, counts) = (Local::new(source, dest.element(), Access::Read)?, integers(counts)?);
        let (capacity, source_bytes) = (dest.contiguous("dest")?, source.contiguous()?);
        let row =
            dest.layout.shape.get(1..).filter(|&row| source.shape.get(1..) == Some(row) && !row.contains(&0));
        let Some(row) = row else {
            let [dest, source] = [&dest.layout.shape, &source.shape].map(|shape| layout::describe(shape));
            return Err(value_error(format_args!(
                "dest has the shape {dest} and source {source}; their rows must be alike, and not empty"
            )));
        };
        let rows = source.shape[0] as u64;
        let total = counts.iter().try_fold(0u64, |total, &count| total.checked_add(count.try_into().ok()?));
        if counts.len() != n_pes || total.is_none_or(|total| total > rows) {
            return Err(value_error(format_args!(
                "counts must have a number for each of the {n_pes} PEs, none negative, that add up to at most the {rows} rows of source"
            )));
        }
        let (start, source_start) = (dest.layout.start, source.start().addr());
        if start.max(source_start) < (start + capacity).min(source_start + source_bytes) {
            return Err(value_error("dest and source overlap; give each an array of its own"));
        }
        let (received, address) =
            conversions(py)?.call_method1("new_counts", (n_pes,))?.extract::<(Py<PyAny>, usize)>()?;
        let keepers = vec![
            source.keeper,
            Keeper::Object { _object: received.clone_ref(py) },
            Keeper::Symmetric { _lease: dest.lease()? },
        ];
        let row_bytes = row.iter().product::<isize>() as usize * dest.element().bytes;
        let counts = counts.into_iter().map(|count| count as usize).collect();
        Ok((
            Self { dest: start, capacity, source: source_start, counts, row_bytes, received: address },
            received,
            keepers,
        ))
    }

    fn blocks(&self) -> Blocks<'_> {
        let (dest, source) = (self.dest as *mut u8, self.source as *const u8);
        // The members' slices of `dest` may differ in length, so only the receiver's own limits what is written to it.
        Blocks {
            dest,
            capacity: self.capacity,
            reach: usize::MAX,
            source,
            counts: &self.counts,
            element_bytes: self.row_bytes,
        }
    }

    fn received(&self) -> *mut [usize] {
        std::ptr::slice_from_raw_parts_mut(self.received as *mut usize, self.counts.len())
    }
}

#[pymethods]
impl Team {
    /// Sends the next `counts[k]` rows of `source` to member `k`, and returns how many rows have come from each member.
    fn all_to_all_v(
        &self,
        py: Python,
        dest: &Bound<SymmetricArray>,
        source: &Bound<PyAny>,
        counts: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let (exchange, received, _keepers) = Exchange::new(dest.get(), source, counts, self.0.context.n_pes)?;
        // SAFETY: the arrays are kept, the source holds the blocks, and the program does not have `received` yet.
        let outcome = self.run(py, |team| unsafe {
            collective::alltoallv("all_to_all_v", team, exchange.blocks(), exchange.received())
        })?;
        if let Err(overflow) = outcome {
            let exception = from_core(overflow);
            exception.value(py).setattr("received", received)?;
            return Err(exception);
        }
        Ok(received)
    }

    /// Returns the counter, and the array that will hold the received counts.
    fn start_all_to_all_v(
        &self,
        py: Python,
        dest: &Bound<SymmetricArray>,
        source: &Bound<PyAny>,
        counts: &Bound<PyAny>,
    ) -> PyResult<(Counter, Py<PyAny>)> {
        let routine = "start_all_to_all_v";
        let (exchange, received, keepers) = Exchange::new(dest.get(), source, counts, self.0.context.n_pes)?;
        // SAFETY: the source holds the blocks, and the arrays are kept until the collective has ended.
        let done = self.start(py, routine, keepers, |team, done| unsafe {
            collective::alltoallv_nb(routine, team, exchange.blocks(), exchange.received(), done)
        })?;
        Ok((done, received))
    }
}

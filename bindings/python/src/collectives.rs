//! Collectives on a team, blocking and not.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use tally::raw::collective::{self, Reduction, RootDest, Scan};
use tally::raw::error::Routine;
use tally::raw::{counter, team as core};

use crate::array::SymmetricArray;
use crate::counter::Counter;
use crate::dtype::Kind;
use crate::errors::{from_core, member, value_error};
use crate::local::{Keeper, require_dtype};
use crate::registry::{self, Started};
use crate::team::Team;
use crate::{reductions, waiting};

type Array<'a, 'py> = &'a Bound<'py, SymmetricArray>;

/// The `dest` and `source` of a collective: contiguous, of one dtype, and leased.
struct Buffers<'a> {
    dest: &'a SymmetricArray,
    source: &'a SymmetricArray,
    dest_bytes: usize,
    source_bytes: usize,
    leases: Vec<Keeper>,
}

impl<'a> Buffers<'a> {
    fn new(dest: Array<'a, '_>, source: Array<'a, '_>) -> PyResult<Self> {
        let (py, dest, source) = (dest.py(), dest.get(), source.get());
        require_dtype(source.element().object.bind(py), dest.element())?;
        let (dest_bytes, source_bytes) = (dest.contiguous("dest")?, source.contiguous("source")?);
        let leases = [dest.lease()?, source.lease()?].map(|lease| Keeper::Symmetric { _lease: lease }).into();
        Ok(Self { dest, source, dest_bytes, source_bytes, leases })
    }

    /// Requires `dest` to be `times` as long as `source`.
    fn sized(self, times: usize) -> PyResult<Self> {
        let (found, wanted) = (self.dest.layout.size, times * self.source.layout.size);
        if found != wanted {
            return Err(value_error(format_args!(
                "dest has {found} elements, but this source needs it to have {wanted}"
            )));
        }
        Ok(self)
    }

    /// Requires the arrays to be disjoint, unless `source` starts at this offset in `dest`.
    fn disjoint(self, in_place_offset: Option<usize>) -> PyResult<Self> {
        let (dest, source) = (self.dest.layout.start, self.source.layout.start);
        let overlap = dest.max(source) < (dest + self.dest_bytes).min(source + self.source_bytes);
        if overlap && in_place_offset.is_none_or(|offset| source != dest + offset) {
            return Err(value_error("dest and source overlap; give each an array of its own"));
        }
        Ok(self)
    }

    fn same_or_disjoint(dest: Array<'a, '_>, source: Array<'a, '_>) -> PyResult<Self> {
        Self::new(dest, source)?.sized(1)?.disjoint(Some(0))
    }

    fn for_reduction(dest: Array<'a, '_>, source: Array<'a, '_>, op: &str) -> PyResult<(Self, Reduction)> {
        let buffers = Self::same_or_disjoint(dest, source)?;
        let reduction = reductions::find(op, buffers.dest.element().kind, buffers.dest.element().bytes)?;
        Ok((buffers, reduction))
    }

    /// Also returns the length of one member's block.
    fn for_all_to_all(dest: Array<'a, '_>, source: Array<'a, '_>, n_pes: usize) -> PyResult<(Self, usize)> {
        let buffers = Self::new(dest, source)?.sized(1)?.disjoint(None)?;
        let (size, block) = (buffers.dest.layout.size, buffers.dest_bytes / n_pes);
        if !size.is_multiple_of(n_pes) {
            return Err(value_error(format_args!(
                "{size} elements do not divide among {n_pes} PEs; use all_to_all_v"
            )));
        }
        Ok((buffers, block))
    }
}

impl Team {
    pub fn run<R: Send>(&self, py: Python, collective: impl FnOnce(&core::Team) -> R + Send) -> PyResult<R> {
        let turn = self.0.turn(py)?;
        Ok(waiting::released(py, || collective(turn.core)))
    }

    /// Starts a collective, and keeps its arrays until it has ended.
    pub fn start(
        &self,
        py: Python,
        routine: Routine,
        arrays: Vec<Keeper>,
        collective: impl FnOnce(&core::Team, &counter::Counter) + Send,
    ) -> PyResult<Counter> {
        let done = Counter::new(counter::Counter::new(), None);
        self.run(py, |team| collective(team, &done.core))?;
        registry::add_started(
            routine,
            Started { team: self.0.context.team, done: done.core.clone(), _arrays: arrays },
        );
        Ok(done)
    }

    fn scan(&self, routine: Routine, kind: Scan, dest: Array, source: Array, op: &str) -> PyResult<()> {
        let py = dest.py();
        let (Buffers { dest, source, leases: _leases, .. }, reduction) =
            Buffers::for_reduction(dest, source, op)?;
        // SAFETY: both arrays are leased, and hold that many elements of the reduction's type.
        self.run(py, |team| unsafe {
            collective::scan(routine, team, dest.start(), source.start(), dest.layout.size, reduction, kind)
        })
    }
}

/// Reduces a few words in private memory.
pub fn reduce_words<const N: usize>(
    routine: Routine,
    team: &core::Team,
    mut words: [u64; N],
    reduction: Reduction,
) -> [u64; N] {
    assert_eq!(reduction.element_bytes, size_of::<u64>());
    // SAFETY: the buffer holds that many elements, and the reduction is a built-in one.
    unsafe { collective::reduce_private(routine, team, words.as_mut_ptr().cast(), N, reduction) };
    words
}

/// Whether a number is a float, and its bits as a float64 or else an int64.
fn encode(value: &Bound<PyAny>) -> PyResult<[u64; 2]> {
    match (!value.is_instance_of::<PyFloat>()).then(|| value.extract::<i64>()) {
        Some(Ok(integer)) => Ok([0, integer as u64]),
        Some(Err(cause)) if !cause.is_instance_of::<PyTypeError>(value.py()) => Err(cause),
        _ => Ok([1, value.extract::<f64>()?.to_bits()]),
    }
}

fn decode(py: Python, [is_float, bits]: [u64; 2]) -> PyResult<Py<PyAny>> {
    if is_float == 1 { f64::from_bits(bits).into_py_any(py) } else { (bits as i64).into_py_any(py) }
}

#[pymethods]
impl Team {
    /// Waits for all members.
    fn sync(&self, py: Python) -> PyResult<()> {
        self.run(py, |team| collective::sync("sync", team))
    }

    /// Completes the operations of the team's own context, and waits for all members.
    fn barrier(&self, py: Python) -> PyResult<()> {
        let (turn, context) = (self.0.turn(py)?, self.0.context.enter(py)?);
        let _loans = self.0.context.take_loans();
        waiting::released(py, || {
            // The core's barrier completes the default context, which is the world's.
            if std::ptr::eq(turn.core, core::world("barrier")) {
                return core::barrier_all("barrier");
            }
            context.quiet("barrier");
            collective::sync("barrier", turn.core);
        });
        Ok(())
    }

    /// Copies the root's `source` to `dest` on every member.
    fn broadcast(&self, py: Python, dest: Array, source: Array, root: i64) -> PyResult<()> {
        let (buffers, root) = (Buffers::same_or_disjoint(dest, source)?, member(root, self.0.context.n_pes)?);
        let Buffers { dest, source, dest_bytes, .. } = buffers;
        // SAFETY: both arrays are leased, and have this length.
        self.run(py, |team| unsafe {
            collective::broadcast(
                "broadcast",
                team,
                dest.start(),
                source.start(),
                dest_bytes,
                root,
                RootDest::Written,
            )
        })
    }

    /// Concatenates the members' sources, which have the same length.
    fn all_gather(&self, py: Python, dest: Array, source: Array) -> PyResult<()> {
        let buffers = Buffers::new(dest, source)?.sized(self.0.context.n_pes)?;
        let bytes = buffers.source_bytes;
        let Buffers { dest, source, leases: _leases, .. } =
            buffers.disjoint(Some(self.0.context.pe * bytes))?;
        // SAFETY: both arrays are leased, and `dest` has room for every member's block.
        self.run(py, |team| unsafe {
            collective::fcollect("all_gather", team, dest.start(), source.start(), bytes)
        })
    }

    /// Concatenates sources whose lengths may differ, and returns the number of elements.
    fn collect(&self, py: Python, dest: Array, source: Array) -> PyResult<usize> {
        let buffers = Buffers::new(dest, source)?.disjoint(None)?;
        let Buffers { dest, source, dest_bytes, source_bytes, .. } = buffers;
        // SAFETY: both arrays are leased, and have these lengths.
        let total = self.run(py, |team| unsafe {
            collective::collect_within(
                "collect",
                team,
                dest.start(),
                dest_bytes,
                source.start(),
                source_bytes,
            )
        })?;
        Ok(total.map_err(from_core)? / dest.element().bytes)
    }

    /// Gives block `k` of each member's `source` to member `k`.
    fn all_to_all(&self, py: Python, dest: Array, source: Array) -> PyResult<()> {
        let (buffers, block) = Buffers::for_all_to_all(dest, source, self.0.context.n_pes)?;
        let Buffers { dest, source, .. } = buffers;
        // SAFETY: both arrays are leased, and have a block for each member.
        self.run(py, |team| unsafe {
            collective::alltoall("all_to_all", team, dest.start(), source.start(), block)
        })
    }

    /// Combines the members' sources, element by element.
    #[pyo3(signature = (dest, source, op = "sum"))]
    fn reduce(&self, py: Python, dest: Array, source: Array, op: &str) -> PyResult<()> {
        let (Buffers { dest, source, leases: _leases, .. }, reduction) =
            Buffers::for_reduction(dest, source, op)?;
        // SAFETY: both arrays are leased, and hold that many elements of the reduction's type.
        self.run(py, |team| unsafe {
            collective::reduce("reduce", team, dest.start(), source.start(), dest.layout.size, reduction)
        })
    }

    /// Gives member `k` the combination of the sources of members 0 to `k`.
    #[pyo3(signature = (dest, source, op = "sum"))]
    fn inclusive_scan(&self, dest: Array, source: Array, op: &str) -> PyResult<()> {
        self.scan("inclusive_scan", Scan::Inclusive, dest, source, op)
    }

    /// Gives member `k` the combination of the sources of the members before it, and member 0 zeros.
    #[pyo3(signature = (dest, source, op = "sum"))]
    fn exclusive_scan(&self, dest: Array, source: Array, op: &str) -> PyResult<()> {
        self.scan("exclusive_scan", Scan::Exclusive, dest, source, op)
    }

    /// Combines one number from each member. The result is a float if any of them is.
    #[pyo3(signature = (value, op = "sum"))]
    fn reduce_value(&self, py: Python, value: &Bound<PyAny>, op: &str) -> PyResult<Py<PyAny>> {
        let (routine, [is_float, bits]) = ("reduce_value", encode(value)?);
        reductions::find(op, Kind::Signed, 8)?;
        let result = self.run(py, |team| {
            let [has_float] = reduce_words(routine, team, [is_float], Reduction::max::<u64>());
            let reduction = reductions::find(op, if has_float == 1 { Kind::Float } else { Kind::Signed }, 8)?;
            let bits = if has_float > is_float { (bits as i64 as f64).to_bits() } else { bits };
            PyResult::Ok([has_float, reduce_words(routine, team, [bits], reduction)[0]])
        })??;
        decode(py, result)
    }

    /// Returns the root's number. The other members' values are ignored.
    fn broadcast_value(&self, py: Python, value: &Bound<PyAny>, root: i64) -> PyResult<Py<PyAny>> {
        let is_root = member(root, self.0.context.n_pes)? as usize == self.0.context.pe;
        let words = if is_root { encode(value)? } else { [0; 2] };
        decode(py, self.run(py, |team| reduce_words("broadcast_value", team, words, Reduction::or::<u64>()))?)
    }

    /// Starts a sync. The counter reaches 1 when it is complete, as for each `start_` method.
    fn start_sync(&self, py: Python) -> PyResult<Counter> {
        self.start(py, "start_sync", Vec::new(), |team, done| collective::sync_nb("start_sync", team, done))
    }

    fn start_broadcast(&self, py: Python, dest: Array, source: Array, root: i64) -> PyResult<Counter> {
        let (routine, root) = ("start_broadcast", member(root, self.0.context.n_pes)?);
        let Buffers { dest, source, dest_bytes, leases, .. } = Buffers::same_or_disjoint(dest, source)?;
        // SAFETY: both arrays have this length, and stay leased until the collective has ended.
        self.start(py, routine, leases, |team, done| unsafe {
            collective::broadcast_nb(routine, team, dest.start(), source.start(), dest_bytes, root, done)
        })
    }

    #[pyo3(signature = (dest, source, op = "sum"))]
    fn start_reduce(&self, py: Python, dest: Array, source: Array, op: &str) -> PyResult<Counter> {
        let routine = "start_reduce";
        let (Buffers { dest, source, leases, .. }, reduction) = Buffers::for_reduction(dest, source, op)?;
        // SAFETY: both arrays hold that many elements, and stay leased until the collective has ended.
        self.start(py, routine, leases, |team, done| unsafe {
            collective::reduce_nb(
                routine,
                team,
                dest.start(),
                source.start(),
                dest.layout.size,
                reduction,
                done,
            )
        })
    }

    fn start_all_to_all(&self, py: Python, dest: Array, source: Array) -> PyResult<Counter> {
        let routine = "start_all_to_all";
        let (Buffers { dest, source, leases, .. }, block) =
            Buffers::for_all_to_all(dest, source, self.0.context.n_pes)?;
        // SAFETY: both arrays have a block for each member, and stay leased until the collective has ended.
        self.start(py, routine, leases, |team, done| unsafe {
            collective::alltoall_nb(routine, team, dest.start(), source.start(), block, done)
        })
    }
}

//! The collective calls that make symmetric arrays and end them.

use std::sync::Arc;

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use tally::raw::collective::{self, Reduction};
use tally::raw::error::Routine;
use tally::raw::{buffers, heap, job};

use crate::array::SymmetricArray;
use crate::block::{Block, Owner};
use crate::collectives::reduce_words;
use crate::dlpack::Device;
use crate::dtype::{Dtype, conversions};
use crate::errors::{error, from_core, state_error, value_error};
use crate::handle::Handle;
use crate::layout::{Axes, Layout};
use crate::local::{Access, Local};
use crate::team::Turn;
use crate::world::World;
use crate::{registry, waiting};

/// The highest PE that passes true, if any does. Collective.
fn last_pe_where(routine: Routine, turn: &Turn, holds: bool) -> Option<u64> {
    let own = if holds { turn.core.my_pe() as u64 + 1 } else { 0 };
    let [highest] = reduce_words(routine, turn.core, [own], Reduction::max::<u64>());
    highest.checked_sub(1)
}

/// A cache line, which is also what PyTorch aligns to.
const ALIGNMENT: usize = 64;
/// The limit of the buffer protocol.
const MOST_AXES: usize = 64;

/// Fails on every PE unless all ask for the same array.
fn agree(routine: Routine, turn: &Turn, shape: &[isize], dtype: &Dtype) -> tally::Result<()> {
    let values = [
        ("size", shape.iter().product::<isize>() as u64),
        ("len", shape.first().map_or(1, |&length| length as u64)),
        (
            "the shape's hash",
            shape.iter().fold(0u64, |hash, &length| hash.wrapping_mul(1_000_003) ^ length as u64),
        ),
        ("itemsize", dtype.bytes as u64),
        ("DLPack type code", dtype.kind as u64),
    ];
    collective::agree(routine, turn.core, &values)
}

fn new_array(start: usize, shape: Axes, dtype: Dtype, device: Device, owner: Owner) -> SymmetricArray {
    let layout = Layout::row_major(start, shape, dtype.bytes);
    let handle = Handle::new("the array has been freed or unregistered; make a new one");
    let block = registry::with(|registry| {
        registry.blocks_made += 1;
        let (bytes, number) = (layout.size * dtype.bytes, registry.blocks_made);
        let block = Arc::new(Block { handle, start, bytes, dtype, device, number, owner });
        registry.registered.extend(block.is_registered().then(|| block.clone()));
        block
    });
    SymmetricArray { block, layout }
}

/// The memory of an array that can be registered, its length in bytes, and its dtype.
fn borrow_whole(array: &Bound<PyAny>) -> PyResult<(Local, usize, Dtype)> {
    let py = array.py();
    let dtype = Dtype::parse(py, Some(&conversions(py)?.call_method1("dtype_of", (array,))?))?;
    let local = Local::borrow(array, &dtype, Access::Write)?;
    let bytes = local.contiguous()?;
    Ok((local, bytes, dtype))
}

impl World {
    pub fn allocate(
        &self,
        py: Python,
        routine: Routine,
        shape: Axes,
        dtype: Dtype,
    ) -> PyResult<SymmetricArray> {
        let extent =
            shape.iter().try_fold(dtype.bytes as isize, |bytes, &length| bytes.checked_mul(length.max(1)));
        if extent.is_none() || shape.len() > MOST_AXES || shape.iter().any(|&length| length < 0) {
            return Err(value_error("the shape has a negative length, or is too large"));
        }
        let (turn, bytes) = (self.team.turn(py)?, shape.iter().product::<isize>() as usize * dtype.bytes);
        let start = waiting::released(py, || {
            agree(routine, &turn, &shape, &dtype)?;
            heap::try_allocate(routine, bytes.max(1), ALIGNMENT, true)
                .map(|start| start.as_ptr().expose_provenance())
        });
        let owner = Owner::Heap { _mapping: job::current(routine).memory.keep_mapped() };
        Ok(new_array(start.map_err(from_core)?, shape, dtype, Device::HOST, owner))
    }
}

#[pymethods]
impl World {
    /// A new symmetric array of zeros. Collective.
    #[pyo3(signature = (shape, dtype = None))]
    fn zeros(
        &self,
        py: Python,
        shape: &Bound<PyAny>,
        dtype: Option<&Bound<PyAny>>,
    ) -> PyResult<SymmetricArray> {
        let shape = if shape.len().is_ok() { shape.extract()? } else { vec![shape.extract::<isize>()?] };
        self.allocate(py, "World.zeros", shape.into(), Dtype::parse(py, dtype)?)
    }

    /// Makes each PE's own array or tensor symmetric, where it is. Collective.
    fn register(&self, py: Python, array: &Bound<PyAny>) -> PyResult<SymmetricArray> {
        let routine = "World.register";
        let (borrowed, turn) = (borrow_whole(array), self.team.turn(py)?);
        let is_refused = borrowed.is_err();
        let refuser = waiting::released(py, || last_pe_where(routine, &turn, is_refused));
        let (local, bytes, dtype) = borrowed?;
        if let Some(pe) = refuser {
            return Err(value_error(format_args!(
                "PE {pe} cannot register its array; its exception says why"
            )));
        }
        let outcome = waiting::released(py, || {
            agree(routine, &turn, &local.shape, &dtype)?;
            // SAFETY: the registry keeps the array until it is unregistered, or the job has ended.
            unsafe { buffers::register(routine, local.start(), bytes) }
        });
        outcome.map_err(from_core)?;
        let start = local.start().expose_provenance();
        Ok(new_array(start, local.shape, dtype, local.device, Owner::Program { _array: local.keeper }))
    }

    /// Completes all operations, after which nothing reaches the registered array. Collective.
    fn unregister(&self, py: Python, array: &Bound<SymmetricArray>) -> PyResult<()> {
        if !array.get().block.is_registered() {
            return Err(value_error("the array is not from World.register; call its free()"));
        }
        array.get().release(py, "World.unregister")
    }

    /// The bytes of this PE's heap that are allocated.
    #[getter]
    fn heap_used(&self, py: Python) -> PyResult<usize> {
        self.team.enter(py).map(|_| heap::used("World.heap_used"))
    }

    /// How many more bytes could be.
    #[getter]
    fn heap_available(&self, py: Python) -> PyResult<usize> {
        self.team.enter(py).map(|_| heap::available("World.heap_available"))
    }
}

#[pymethods]
impl SymmetricArray {
    /// Completes all operations, and frees the array. Collective.
    fn free(&self, py: Python) -> PyResult<()> {
        if self.block.is_registered() {
            return Err(value_error("the array is the program's own; call World.unregister"));
        }
        self.release(py, "SymmetricArray.free")
    }
}

impl SymmetricArray {
    pub fn release(&self, py: Python, routine: Routine) -> PyResult<()> {
        let block = &self.block;
        block.handle.check()?;
        if self.layout.size * block.dtype.bytes != block.bytes {
            return Err(value_error("this is a slice; give the whole array"));
        }
        let world = registry::with(|registry| registry.world.clone())
            .ok_or_else(|| state_error("the job has ended"))?;
        let turn = world.turn(py)?;
        registry::quiet_all(py, routine);
        if block.handle.leases() > 0 {
            // A view may be garbage that is part of a cycle.
            py.import("gc")?.call_method0("collect")?;
        }
        let is_used = block.handle.leases() > 0;
        // No other thread may take a view while the PEs agree.
        block.handle.close();
        let outcome = waiting::released(py, || {
            collective::agree(routine, turn.core, &[("the array's number", block.number)])?;
            let user = last_pe_where(routine, &turn, is_used);
            match (user, block.is_registered()) {
                // SAFETY: the handle is closed and not leased, and every PE has completed its operations.
                (None, false) => unsafe { heap::free(routine, block.start as *mut u8) },
                (None, true) if block.bytes > 0 => buffers::unregister(routine, block.start as *mut u8),
                _ => (),
            }
            Ok(user)
        });
        if outcome != Ok(None) {
            block.handle.reopen();
        }
        if let Some(pe) = outcome.map_err(from_core)? {
            return Err(error::<PyBufferError>(format_args!(
                "on PE {pe} a view, a counter, a trigger or an unfinished call still uses the array; delete or end that first"
            )));
        }
        registry::with(|registry| registry.registered.retain(|other| !Arc::ptr_eq(other, block)));
        Ok(())
    }
}

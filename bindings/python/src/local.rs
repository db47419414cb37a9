//! The local side of an operation, which may be any array, tensor or buffer.

use std::ffi::c_int;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{ffi, intern};
use tally::raw::memory::Buffer;

use crate::array::SymmetricArray;
use crate::dlpack::{self, Device};
use crate::dtype::{Dtype, conversions};
use crate::errors::{type_error, value_error};
use crate::handle::Lease;
use crate::layout::{self, Axes, Layout, Runs};

/// The start of `PyArrayObject`, which is the same in NumPy 1 and 2. Asking for a buffer would cost more than a put.
#[repr(C)]
struct NumpyArray {
    head: ffi::PyObject,
    data: *mut u8,
    ndim: c_int,
    shape: *const isize,
    strides: *const isize,
    base: *mut ffi::PyObject,
    dtype: *mut ffi::PyObject,
    flags: c_int,
}

const NUMPY_C_CONTIGUOUS: c_int = 1;
const NUMPY_WRITEABLE: c_int = 0x400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Keeps memory valid until it is dropped.
pub enum Keeper {
    Object { _object: Py<PyAny> },
    Symmetric { _lease: Lease },
}

pub struct Local {
    start: usize,
    pub shape: Axes,
    pub runs: Option<Runs>,
    pub device: Device,
    pub keeper: Keeper,
}

/// The fields of an object whose type is exactly `numpy.ndarray`.
#[inline(always)]
fn as_numpy<'a>(object: &'a Bound<PyAny>) -> PyResult<Option<&'a NumpyArray>> {
    static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let is_array = object.get_type_ptr() == NDARRAY.import(object.py(), "numpy", "ndarray")?.as_type_ptr();
    // SAFETY: an object of that type has this layout.
    Ok(is_array.then(|| unsafe { &*object.as_ptr().cast::<NumpyArray>() }))
}

impl NumpyArray {
    /// The shape and the strides.
    #[inline(always)]
    fn axes(&self) -> [&[isize]; 2] {
        [self.shape, self.strides].map(|axes| {
            // SAFETY: both have an entry for each axis. They are null only if there is none.
            if self.ndim == 0 { &[] } else { unsafe { std::slice::from_raw_parts(axes, self.ndim as usize) } }
        })
    }
}

/// The address and length of the usual source: a contiguous NumPy array with the very dtype and shape of `like`.
#[inline(always)]
pub fn plain_source(object: &Bound<PyAny>, like: &SymmetricArray) -> Option<(*const u8, usize)> {
    let array = as_numpy(object).ok()?.filter(|array| array.dtype == like.element().object.as_ptr())?;
    let is_plain = array.flags & NUMPY_C_CONTIGUOUS != 0 && array.axes()[0].iter().eq(&like.layout.shape);
    Some((array.data.cast_const(), like.layout.runs?.contiguous().filter(|_| is_plain)?))
}

impl Local {
    /// Borrows an object's memory, wherever it is. Numbers and lists, which have none, are converted for reading.
    pub fn borrow(object: &Bound<PyAny>, dtype: &Dtype, access: Access) -> PyResult<Self> {
        let py = object.py();
        if let Some(array) = as_numpy(object)? {
            // SAFETY: an array holds a reference to its dtype.
            require_dtype(&unsafe { Bound::from_borrowed_ptr(py, array.dtype) }, dtype)?;
            if access == Access::Write && array.flags & NUMPY_WRITEABLE == 0 {
                return Err(value_error("the array is read-only; give one that Tally can write to"));
            }
            let ([shape, strides], keeper) =
                (array.axes(), Keeper::Object { _object: object.clone().unbind() });
            let (start, runs) = (array.data.expose_provenance(), Runs::of(shape, strides, dtype.bytes));
            return Ok(Self { start, shape: shape.into(), runs, device: Device::HOST, keeper });
        }
        if let Ok(array) = object.cast::<SymmetricArray>().map(Bound::get) {
            require_dtype(array.element().object.bind(py), dtype)?;
            return Ok(Self::of(
                &array.layout,
                array.block.device,
                Keeper::Symmetric { _lease: array.lease()? },
            ));
        }
        let arguments = (object, &dtype.object, access == Access::Write);
        let array = conversions(py)?.call_method1(intern!(py, "as_ndarray"), arguments)?;
        if !array.is_none() {
            return Self::borrow(&array, dtype, access);
        }
        let (layout, device, capsule) = dlpack::import(object, dtype, access == Access::Write)?;
        Ok(Self::of(&layout, device, Keeper::Object { _object: capsule }))
    }

    fn of(layout: &Layout, device: Device, keeper: Keeper) -> Self {
        Self { start: layout.start, shape: layout.shape.clone(), runs: layout.runs, device, keeper }
    }

    /// [`Self::borrow`], for memory that the core can transfer.
    pub fn new(object: &Bound<PyAny>, dtype: &Dtype, access: Access) -> PyResult<Self> {
        let local = Self::borrow(object, dtype, access)?;
        if local.device != Device::HOST
            && Buffer::at(local.start()).is_some_and(|buffer| !buffer.is_on_device())
        {
            return Err(value_error(
                "the tensor is on a device that Tally has not opened; register a tensor there first",
            ));
        }
        Ok(local)
    }

    /// [`Self::new`], with the dtype and the shape of `like`. Single elements match whatever their shapes.
    pub fn like(object: &Bound<PyAny>, like: &SymmetricArray, access: Access) -> PyResult<Self> {
        let local = Self::new(object, like.element(), access)?;
        if local.shape != like.layout.shape && (local.size(), like.layout.size) != (1, 1) {
            let [found, wanted] = [&local.shape, &like.layout.shape].map(|shape| layout::describe(shape));
            return Err(value_error(format_args!(
                "the local array has the shape {found}, but the symmetric one has {wanted}; slice or reshape one of them"
            )));
        }
        Ok(local)
    }

    pub fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product::<isize>() as usize
    }

    /// The length in bytes.
    pub fn contiguous(&self) -> PyResult<usize> {
        let bytes = self.runs.and_then(Runs::contiguous);
        bytes.ok_or_else(|| value_error("the local array is not contiguous; this call needs one that is"))
    }
}

pub fn require_dtype(found: &Bound<PyAny>, wanted: &Dtype) -> PyResult<()> {
    if wanted.matches(found)? {
        return Ok(());
    }
    Err(type_error(format_args!("the array's dtype is {found}, but {wanted} is needed; convert it first")))
}

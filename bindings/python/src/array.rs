//! Symmetric arrays, their slices, and views of them for NumPy and PyTorch.

use std::ffi::c_int;
use std::sync::Arc;

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{ffi, intern};

use crate::block::Block;
use crate::dlpack::{self, Device};
use crate::dtype::{Dtype, Kind, conversions};
use crate::errors::{error, type_error, value_error};
use crate::handle::Lease;
use crate::layout::{self, Layout, Runs};

/// An array that exists on every PE, or a slice of one.
#[pyclass(frozen, module = "tally")]
pub struct SymmetricArray {
    pub block: Arc<Block>,
    pub layout: Layout,
}

impl SymmetricArray {
    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.layout.start as *mut u8
    }

    #[inline]
    pub fn element(&self) -> &Dtype {
        &self.block.dtype
    }

    pub fn lease(&self) -> PyResult<Lease> {
        self.block.handle.lease()
    }

    /// The length in bytes. `role` names the argument.
    pub fn contiguous(&self, role: &str) -> PyResult<usize> {
        let bytes = self.layout.runs.and_then(Runs::contiguous);
        bytes.ok_or_else(|| value_error(format_args!("{role} has gaps; this call needs a contiguous array")))
    }

    #[inline]
    pub fn require_one_element(&self) -> PyResult<()> {
        if self.layout.size == 1 {
            return Ok(());
        }
        let shape = layout::describe(&self.layout.shape);
        Err(value_error(format_args!("the array has the shape {shape}; give one element, such as array[0]")))
    }

    #[inline]
    pub fn require_alignment(&self) -> PyResult<()> {
        if self.layout.start.is_multiple_of(self.element().bytes) {
            return Ok(());
        }
        Err(value_error("the array is not aligned to the size of its elements; register one that is"))
    }

    /// Checks that this is one 64-bit integer.
    pub fn require_signal_word(&self) -> PyResult<()> {
        if !self.element().is_integer() || self.element().bytes != 8 {
            return Err(type_error(format_args!("a signal word is uint64 or int64, not {}", self.element())));
        }
        self.require_one_element().and_then(|()| self.require_alignment())
    }

    fn require_numpy_view(&self) -> PyResult<()> {
        self.block.handle.check()?;
        if self.element().kind == Kind::BFloat || self.block.device != Device::HOST {
            return Err(error::<PyBufferError>(
                "NumPy cannot view bfloat16 or device memory; use torch.from_dlpack",
            ));
        }
        Ok(())
    }
}

#[pymethods]
impl SymmetricArray {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.layout.shape)
    }

    #[getter]
    fn ndim(&self) -> usize {
        self.layout.shape.len()
    }

    #[getter]
    fn size(&self) -> usize {
        self.layout.size
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.layout.size * self.element().bytes
    }

    #[getter]
    fn dtype(&self) -> &Py<PyAny> {
        &self.element().object
    }

    /// This PE's value of an array of one element.
    fn item<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.get().require_one_element()?;
        Self::numpy(slf)?.call_method0(intern!(slf.py(), "item"))
    }

    /// A NumPy view of this PE's elements.
    fn numpy<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.get().require_numpy_view()?;
        conversions(slf.py())?.call_method1(intern!(slf.py(), "view"), (slf,))
    }

    /// NumPy calls this if the buffer protocol fails, and would otherwise hide the reason.
    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        slf: &Bound<'py, Self>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (view, options) = (Self::numpy(slf)?, PyDict::new(slf.py()));
        options.set_item("copy", copy == Some(true))?;
        view.call_method(
            "astype",
            (dtype.unwrap_or(slf.get().element().object.bind(slf.py())),),
            Some(&options),
        )
    }

    fn __len__(&self) -> PyResult<usize> {
        let length = self.layout.shape.first().map(|&length| length as usize);
        length.ok_or_else(|| type_error("a single element has no length; item() gives its value"))
    }

    fn __bool__(slf: &Bound<Self>) -> PyResult<bool> {
        Self::numpy(slf)?.is_truthy()
    }

    fn __richcmp__<'py>(
        slf: &Bound<'py, Self>,
        other: &Bound<'py, PyAny>,
        how: CompareOp,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::numpy(slf)?.rich_compare(other, how)
    }

    fn __getitem__(&self, index: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self { layout: self.layout.select(index, self.element().bytes)?, block: self.block.clone() })
    }

    fn __setitem__(slf: &Bound<Self>, index: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<()> {
        Self::numpy(slf)?.set_item(index, value)
    }

    fn __repr__(&self) -> String {
        let state = if self.block.handle.is_open() { "" } else { ", freed" };
        format!(
            "SymmetricArray(shape={}, dtype={}{state})",
            layout::describe(&self.layout.shape),
            self.element()
        )
    }

    unsafe fn __getbuffer__(slf: Bound<Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        let (array, wants) = (slf.get(), |flag| flags & flag == flag);
        let Layout { shape, strides, runs, .. } = &array.layout;
        // SAFETY: Python passes a structure for us to fill.
        let view = unsafe { &mut *view };
        view.obj = std::ptr::null_mut();
        array.require_numpy_view()?;
        let needs_order = !wants(ffi::PyBUF_STRIDES)
            || [ffi::PyBUF_C_CONTIGUOUS, ffi::PyBUF_F_CONTIGUOUS, ffi::PyBUF_ANY_CONTIGUOUS]
                .into_iter()
                .any(wants);
        if (needs_order && runs.and_then(Runs::contiguous).is_none())
            || (wants(ffi::PyBUF_F_CONTIGUOUS) && shape.len() > 1)
        {
            return Err(error::<PyBufferError>(
                "the array is not contiguous in the order that was asked for",
            ));
        }
        let axes = |axes: &[isize], flag| {
            if wants(flag) && !axes.is_empty() { axes.as_ptr().cast_mut() } else { std::ptr::null_mut() }
        };
        view.internal = Box::into_raw(Box::new(array.lease()?)).cast();
        (view.buf, view.len, view.readonly) = (array.start().cast(), array.nbytes() as isize, 0);
        view.itemsize = array.element().bytes as isize;
        view.format = if wants(ffi::PyBUF_FORMAT) {
            array.element().format.as_ptr().cast_mut()
        } else {
            std::ptr::null_mut()
        };
        view.ndim = if wants(ffi::PyBUF_ND) { shape.len() as c_int } else { 1 };
        (view.shape, view.strides) = (axes(shape, ffi::PyBUF_ND), axes(strides, ffi::PyBUF_STRIDES));
        view.suboffsets = std::ptr::null_mut();
        // The view's pointers lead into this object, which never changes.
        view.obj = slf.clone().into_ptr();
        Ok(())
    }

    unsafe fn __releasebuffer__(&self, view: *mut ffi::Py_buffer) {
        // SAFETY: Python releases each view once, and `__getbuffer__` has boxed its lease.
        drop(unsafe { Box::from_raw((*view).internal.cast::<Lease>()) });
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        // Tally's own work on the array is complete once the program has synchronised, so no stream has to wait.
        _ = stream;
        if copy == Some(true) || dl_device.is_some_and(|device| device != self.__dlpack_device__()) {
            return Err(error::<PyBufferError>(
                "a symmetric array is exported only in place; copy the result",
            ));
        }
        dlpack::export(py, &self.block, &self.layout, max_version.is_some_and(|(major, _)| major >= 1))
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (self.block.device.kind, self.block.device.number)
    }
}

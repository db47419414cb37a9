//! DLPack, through which tensors pass to and from PyTorch and others. The structures are those of `dlpack.h` 1.0.

use std::any::Any;
use std::ffi::{CStr, c_void};
use std::sync::Arc;

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::{ffi, intern};

use crate::block::Block;
use crate::dtype::{Dtype, Kind, conversions};
use crate::errors::{error, type_error};
use crate::layout::{Axes, Layout};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Device {
    pub kind: i32,
    pub number: i32,
}

impl Device {
    pub const HOST: Self = Self { kind: 1, number: 0 };
    const PINNED_KIND: i32 = 3;
}

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: Device,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const isize,
    /// In elements. Null means row-major order.
    strides: *const isize,
    byte_offset: u64,
}

#[repr(C)]
struct Legacy {
    tensor: Tensor,
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Self),
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Self),
    flags: u64,
    tensor: Tensor,
}

/// A tensor with the means to release it.
trait Managed {
    /// The name of a capsule that no consumer has taken yet.
    const CAPSULE: &CStr;
    fn new(tensor: Tensor) -> Self;
}

impl Managed for Legacy {
    const CAPSULE: &CStr = c"dltensor";

    fn new(tensor: Tensor) -> Self {
        Self { tensor, context: std::ptr::null_mut(), deleter: delete::<Self> }
    }
}

impl Managed for Versioned {
    const CAPSULE: &CStr = c"dltensor_versioned";

    fn new(tensor: Tensor) -> Self {
        Self { version: [1, 0], context: std::ptr::null_mut(), deleter: delete::<Self>, flags: 0, tensor }
    }
}

#[repr(C)]
struct Export<M> {
    managed: M,
    /// The axes that the tensor points to, and what keeps its memory valid.
    _owned: Box<dyn Any + Send>,
}

/// A consumer may call this on any thread. PyO3 defers the release of Python objects until it has the GIL.
unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: the pointer is the first field of a boxed export, and DLPack calls a deleter once.
    drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
}

unsafe extern "C" fn destroy_capsule<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: a consumer renames the capsule, so one that still has its name still owns its export.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::CAPSULE.as_ptr()) == 1 {
            delete::<M>(ffi::PyCapsule_GetPointer(capsule, M::CAPSULE.as_ptr()).cast());
        }
    }
}

fn capsule<M: Managed>(
    py: Python<'_>,
    tensor: Tensor,
    owned: Box<dyn Any + Send>,
) -> PyResult<Bound<'_, PyAny>> {
    let export = Box::into_raw(Box::new(Export { managed: M::new(tensor), _owned: owned }));
    // SAFETY: the name is static, and the destructor suits the pointer.
    unsafe {
        Bound::from_owned_ptr_or_err(
            py,
            ffi::PyCapsule_New(export.cast(), M::CAPSULE.as_ptr(), Some(destroy_capsule::<M>)),
        )
    }
}

pub fn export<'py>(
    py: Python<'py>,
    block: &Arc<Block>,
    layout: &Layout,
    is_versioned: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let dtype = &block.dtype;
    if dtype.kind == Kind::Opaque {
        return Err(error::<PyBufferError>(format_args!(
            "DLPack has no type for {dtype}; use numpy.asarray"
        )));
    }
    let shape = layout.shape.to_vec();
    let strides = Vec::from_iter(layout.strides.iter().map(|stride| stride / dtype.bytes as isize));
    let tensor = Tensor {
        data: layout.start as *mut c_void,
        device: block.device,
        ndim: shape.len() as i32,
        code: dtype.kind as u8,
        bits: 8 * dtype.bytes as u8,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let owned = Box::new((shape, strides, block.handle.lease()?, block.clone()));
    if is_versioned { capsule::<Versioned>(py, tensor, owned) } else { capsule::<Legacy>(py, tensor, owned) }
}

/// Borrows a tensor of this type. Its memory stays valid for as long as the returned capsule lives.
pub fn import(
    object: &Bound<PyAny>,
    dtype: &Dtype,
    is_written: bool,
) -> PyResult<(Layout, Device, Py<PyAny>)> {
    let capsule =
        conversions(object.py())?.call_method1(intern!(object.py(), "as_capsule"), (object, is_written))?;
    // SAFETY: the call checks the object and its name, and such a capsule holds this structure.
    let managed = unsafe {
        ffi::PyCapsule_GetPointer(capsule.as_ptr(), Legacy::CAPSULE.as_ptr()).cast::<Tensor>().as_ref()
    };
    let tensor = managed.ok_or_else(|| PyErr::fetch(object.py()))?;
    if dtype.kind == Kind::Opaque
        || (tensor.code, usize::from(tensor.bits), tensor.lanes) != (dtype.kind as u8, 8 * dtype.bytes, 1)
    {
        let found = object.getattr("dtype").map_or_else(|_| "another".into(), |found| found.to_string());
        return Err(type_error(format_args!(
            "the tensor's dtype is {found}, but {dtype} is needed; convert it first"
        )));
    }
    let axes = |axes: *const isize| {
        // SAFETY: an array of axes that is not null has `ndim` entries.
        Axes::from_iter((0..tensor.ndim as usize).map(|axis| unsafe { axes.add(axis).read() }))
    };
    let (start, shape) = (tensor.data.expose_provenance() + tensor.byte_offset as usize, axes(tensor.shape));
    let layout = if tensor.strides.is_null() {
        Layout::row_major(start, shape, dtype.bytes)
    } else {
        let strides = axes(tensor.strides).iter().map(|stride| stride * dtype.bytes as isize).collect();
        Layout::new(start, shape, strides, dtype.bytes)
    };
    let is_on_host = [Device::HOST.kind, Device::PINNED_KIND].contains(&tensor.device.kind);
    Ok((layout, if is_on_host { Device::HOST } else { tensor.device }, capsule.unbind()))
}

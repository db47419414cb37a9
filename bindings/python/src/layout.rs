//! Where the elements of an array lie, and how an index selects some of them.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PySlice, PyTuple};
use smallvec::SmallVec;
use tally::raw::context::Strided;

use crate::errors::{error, type_error, value_error};

pub type Axes = SmallVec<[isize; 4]>;

/// `count` blocks of `block` bytes, which start `stride` bytes apart. It is the most that one transfer can describe.
#[derive(Clone, Copy)]
pub struct Runs {
    block: usize,
    stride: usize,
    count: usize,
}

impl Runs {
    #[inline]
    pub fn of(shape: &[isize], strides: &[isize], element_bytes: usize) -> Option<Self> {
        let mut runs = Self { block: element_bytes, stride: 0, count: 1 };
        if shape.contains(&0) {
            return Some(Self { block: 0, ..runs });
        }
        for (&length, &stride) in shape.iter().zip(strides).rev().filter(|(length, _)| **length != 1) {
            let (length, stride) = (length as usize, usize::try_from(stride).ok()?);
            match runs.count {
                1 if stride == runs.block => runs.block *= length,
                1 if stride > runs.block => (runs.stride, runs.count) = (stride, length),
                2.. if stride == runs.stride * runs.count => runs.count *= length,
                _ => return None,
            }
        }
        Some(runs)
    }

    /// The length in bytes, if there are no gaps.
    #[inline]
    pub fn contiguous(self) -> Option<usize> {
        (self.count == 1).then_some(self.block)
    }

    /// The transfer between two sides of the same size.
    pub fn pair(dest: Option<Self>, source: Option<Self>) -> PyResult<Strided> {
        let paired = dest.zip(source).and_then(|(dest, source)| {
            let Self { block, count, .. } = if dest.count == 1 { source } else { dest };
            let stride = |side: Self| {
                if side.count == 1 { Some(block) } else { (side.block == block).then_some(side.stride) }
            };
            Some(Strided { dest_stride: stride(dest)?, source_stride: stride(source)?, block, count })
        });
        paired.ok_or_else(|| {
            value_error("the arrays are not equal blocks at constant, positive strides; transfer them in parts, or use a contiguous copy")
        })
    }
}

pub fn describe(shape: &[isize]) -> String {
    let lengths = Vec::from_iter(shape.iter().map(isize::to_string));
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}

pub struct Layout {
    pub start: usize,
    pub shape: Axes,
    /// In bytes.
    pub strides: Axes,
    pub size: usize,
    pub runs: Option<Runs>,
}

impl Layout {
    pub fn new(start: usize, shape: Axes, strides: Axes, element_bytes: usize) -> Self {
        let (size, runs) =
            (shape.iter().product::<isize>() as usize, Runs::of(&shape, &strides, element_bytes));
        Self { start, shape, strides, size, runs }
    }

    pub fn row_major(start: usize, shape: Axes, element_bytes: usize) -> Self {
        let (mut strides, mut stride) = (shape.clone(), element_bytes as isize);
        for axis in strides.iter_mut().rev() {
            (*axis, stride) = (stride, stride * (*axis).max(1));
        }
        Self::new(start, shape, strides, element_bytes)
    }

    /// NumPy's basic indexing: integers, slices with positive steps, and an ellipsis.
    pub fn select(&self, index: &Bound<PyAny>, element_bytes: usize) -> PyResult<Self> {
        let keys = index
            .cast::<PyTuple>()
            .map_or_else(|_| SmallVec::<[_; 4]>::from_iter([index.clone()]), |keys| keys.iter().collect());
        let ellipses = keys.iter().filter(|key| key.is_instance_of::<PyEllipsis>()).count();
        let skipped = self.shape.len().checked_sub(keys.len() - ellipses).filter(|_| ellipses <= 1);
        let skipped = skipped.ok_or_else(|| {
            error::<PyIndexError>(format_args!("too many indices for the shape {}", describe(&self.shape)))
        })?;
        let mut axes = self.shape.iter().copied().zip(self.strides.iter().copied());
        let (mut offset, mut kept) = (0, SmallVec::<[_; 4]>::new());
        for key in &keys {
            if key.is_instance_of::<PyEllipsis>() {
                kept.extend(axes.by_ref().take(skipped));
                continue;
            }
            let (length, stride) = axes.next().expect("the keys have been counted");
            if let Ok(slice) = key.cast::<PySlice>() {
                let range = slice.indices(length)?;
                if range.step < 0 {
                    return Err(value_error("a slice of a symmetric array needs a positive step"));
                }
                offset += range.start * stride;
                kept.push((
                    range.slicelength as isize,
                    if range.slicelength > 1 { stride * range.step } else { stride },
                ));
            } else {
                offset += position(key, length)? * stride;
            }
        }
        let (shape, strides) = kept.into_iter().chain(axes).unzip::<_, _, Axes, Axes>();
        let start = if shape.contains(&0) { self.start } else { self.start + offset as usize };
        Ok(Self::new(start, shape, strides, element_bytes))
    }
}

fn position(key: &Bound<PyAny>, length: isize) -> PyResult<isize> {
    let index = key.extract::<isize>().ok().filter(|_| !key.is_instance_of::<PyBool>()).ok_or_else(|| {
        type_error(format_args!("{key:?} cannot index a symmetric array; use integers and slices"))
    })?;
    if !(-length..length).contains(&index) {
        return Err(error::<PyIndexError>(format_args!(
            "index {index} is out of range for an axis of {length}"
        )));
    }
    Ok(index.rem_euclid(length))
}

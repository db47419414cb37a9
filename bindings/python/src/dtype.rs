//! The types of elements, and the conversion of single numbers.

use std::ffi::CString;
use std::fmt::{self, Display};

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::error;

/// The values are DLPack's type codes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed = 0,
    Unsigned = 1,
    Float = 2,
    /// Records, and anything else that can only be copied.
    Opaque = 3,
    BFloat = 4,
    Complex = 5,
    Bool = 6,
}

pub struct Dtype {
    pub kind: Kind,
    pub bytes: usize,
    /// NumPy's dtype, or the string "bfloat16", which NumPy lacks.
    pub object: Py<PyAny>,
    /// The format in the buffer protocol.
    pub format: CString,
    name: String,
}

/// The module of the conversions that are written in Python.
pub fn conversions(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("tally._convert").map(Bound::unbind))?.bind(py))
}

/// Converts a sequence, an array or a tensor of integers.
pub fn integers(values: &Bound<PyAny>) -> PyResult<Vec<i64>> {
    let bytes = conversions(values.py())?.call_method1("integers", (values,))?.cast_into::<PyBytes>()?;
    Ok(bytes.as_bytes().chunks_exact(8).map(bytemuck::pod_read_unaligned).collect())
}

impl Dtype {
    /// Takes anything that names a type to NumPy or PyTorch. The default is float64.
    pub fn parse(py: Python, name: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let described = conversions(py)?.call_method1("describe_dtype", (name,))?;
        let (object, kind, bytes, format) = described.extract::<(Bound<PyAny>, char, usize, String)>()?;
        let kind = match kind {
            'i' => Kind::Signed,
            'u' => Kind::Unsigned,
            'f' => Kind::Float,
            'B' => Kind::BFloat,
            'c' => Kind::Complex,
            'b' => Kind::Bool,
            _ => Kind::Opaque,
        };
        Ok(Self {
            kind,
            bytes,
            format: CString::new(format)?,
            name: object.to_string(),
            object: object.unbind(),
        })
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned)
    }

    /// Whether [`Self::encode`] and [`Self::decode`] apply.
    pub fn is_scalar(&self) -> bool {
        self.is_integer() || (self.kind == Kind::Float && self.bytes >= 4)
    }

    #[inline]
    pub fn matches(&self, other: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.object.is(other)
            || (self.kind != Kind::BFloat || !other.hasattr("kind")?) && other.eq(&self.object)?)
    }

    /// The bits of a number as an element.
    #[inline]
    pub fn encode(&self, value: &Bound<PyAny>) -> PyResult<u64> {
        let unused = 64 - 8 * self.bytes as u32;
        let (bits, fits) = match self.kind {
            Kind::Signed => {
                value.extract::<i64>().map(|number| (number as u64, number << unused >> unused == number))?
            }
            Kind::Unsigned => {
                value.extract::<u64>().map(|number| (number, number.leading_zeros() >= unused))?
            }
            _ if self.bytes == 4 => (value.extract::<f32>()?.to_bits().into(), true),
            _ => (value.extract::<f64>()?.to_bits(), true),
        };
        if !fits {
            return Err(error::<PyOverflowError>(format_args!("{value} does not fit in {self}")));
        }
        Ok(bits << unused >> unused)
    }

    pub fn decode(&self, py: Python, bits: u64) -> PyResult<Py<PyAny>> {
        let unused = 64 - 8 * self.bytes as u32;
        match self.kind {
            Kind::Signed => ((bits as i64) << unused >> unused).into_py_any(py),
            Kind::Unsigned => bits.into_py_any(py),
            _ if self.bytes == 4 => f32::from_bits(bits as u32).into_py_any(py),
            _ => f64::from_bits(bits).into_py_any(py),
        }
    }
}

impl Display for Dtype {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

//! Atomic operations on one element.

use pyo3::prelude::*;
use tally::raw::context::{Atomic, Number};
use tally::raw::error::Routine;

use crate::array::SymmetricArray;
use crate::context::{Context, is_mapped};
use crate::dtype::Kind;
use crate::errors::{type_error, value_error};
use crate::local::{Access, Local};

/// An element that atomics apply to.
pub struct Word<'a> {
    pub array: &'a SymmetricArray,
    number: Number,
}

type Operation = PyResult<Atomic<u64>>;

impl<'a> Word<'a> {
    pub fn new(array: &'a Bound<SymmetricArray>) -> PyResult<Self> {
        let (array, dtype) = (array.get(), array.get().element());
        let number = match (dtype.kind, dtype.bytes) {
            (Kind::Signed, 4 | 8) => Number::Signed,
            (Kind::Unsigned, 4 | 8) => Number::Unsigned,
            (Kind::Float, 4 | 8) => Number::Float,
            _ => {
                return Err(type_error(format_args!(
                    "atomics need integers or floats of 32 or 64 bits, not {dtype}"
                )));
            }
        };
        array.require_one_element()?;
        array.require_alignment()?;
        Ok(Self { array, number })
    }

    fn bits(&self, value: &Bound<PyAny>) -> PyResult<u64> {
        self.array.element().encode(value)
    }

    fn integer_bits(&self, value: &Bound<PyAny>) -> PyResult<u64> {
        if !self.array.element().is_integer() {
            return Err(type_error(format_args!("this atomic needs integers, not {}", self.array.element())));
        }
        self.bits(value)
    }

    fn is_wide(&self) -> bool {
        self.array.element().bytes == 8
    }

    fn swap(&self, value: &Bound<PyAny>) -> Operation {
        self.bits(value).map(Atomic::Swap)
    }

    pub fn add(&self, value: &Bound<PyAny>) -> Operation {
        Ok(Atomic::add(self.number, self.bits(value)?))
    }

    fn min(&self, value: &Bound<PyAny>) -> Operation {
        Ok(Atomic::min(self.number, self.bits(value)?))
    }

    fn max(&self, value: &Bound<PyAny>) -> Operation {
        Ok(Atomic::max(self.number, self.bits(value)?))
    }

    fn and(&self, value: &Bound<PyAny>) -> Operation {
        self.integer_bits(value).map(Atomic::And)
    }

    fn or(&self, value: &Bound<PyAny>) -> Operation {
        self.integer_bits(value).map(Atomic::Or)
    }

    fn xor(&self, value: &Bound<PyAny>) -> Operation {
        self.integer_bits(value).map(Atomic::Xor)
    }
}

fn narrow(operation: Atomic<u64>) -> Atomic<u32> {
    operation.map(|bits| bits as u32)
}

impl Context {
    fn post(
        &self,
        py: Python,
        routine: Routine,
        word: Word,
        operation: Atomic<u64>,
        pe: i64,
    ) -> PyResult<()> {
        // SAFETY: it has no local buffer.
        self.0.operate(
            py,
            (&[word.array], pe),
            |_, _| true,
            |core, pe| unsafe {
                match word.is_wide() {
                    true => core.atomic_post(routine, word.array.start().cast(), operation, pe),
                    false => core.atomic_post(routine, word.array.start().cast(), narrow(operation), pe),
                }
            },
        )
    }

    /// Returns the old value, or else starts the operation and has it store that in `nbi_out`.
    fn fetch(
        &self,
        py: Python,
        routine: Routine,
        (word, pe): (Word, i64),
        operation: Atomic<u64>,
        nbi_out: Option<&Bound<PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        let array = word.array;
        let Some(out) = nbi_out else {
            // SAFETY: it has no local buffer.
            let old = self.0.operate(
                py,
                (&[array], pe),
                |core, pe| is_mapped(core, array, pe),
                |core, pe| unsafe {
                    match word.is_wide() {
                        true => core.atomic(routine, array.start().cast(), operation, pe),
                        false => core.atomic(routine, array.start().cast(), narrow(operation), pe).into(),
                    }
                },
            )?;
            return array.element().decode(py, old);
        };
        let out = Local::like(out, array, Access::Write)?;
        if !out.start().addr().is_multiple_of(array.element().bytes) {
            return Err(value_error(
                "nbi_out is not aligned to the size of its element; give an array that is",
            ));
        }
        self.0.operate(
            py,
            (&[array], pe),
            |_, _| true,
            // SAFETY: the result's place is one such element, and is kept until a quiet.
            |core, pe| unsafe {
                match word.is_wide() {
                    true => core.atomic_nbi(routine, out.start().cast(), array.start().cast(), operation, pe),
                    false => core.atomic_nbi(
                        routine,
                        out.start().cast(),
                        array.start().cast(),
                        narrow(operation),
                        pe,
                    ),
                }
            },
        )?;
        self.0.keep(py, out.keeper).map(|()| py.None())
    }
}

macro_rules! updates {
    ($($operation:ident: $posting:ident, $fetching:ident;)*) => {
        #[pymethods]
        impl Context {$(
            fn $posting(&self, dest: &Bound<SymmetricArray>, value: &Bound<PyAny>, pe: i64) -> PyResult<()> {
                let word = Word::new(dest)?;
                let operation = word.$operation(value)?;
                self.post(value.py(), stringify!($posting), word, operation, pe)
            }

            #[pyo3(signature = (dest, value, pe, *, nbi_out = None))]
            fn $fetching(
                &self, dest: &Bound<SymmetricArray>, value: &Bound<PyAny>, pe: i64, nbi_out: Option<&Bound<PyAny>>,
            ) -> PyResult<Py<PyAny>> {
                let word = Word::new(dest)?;
                let operation = word.$operation(value)?;
                self.fetch(value.py(), stringify!($fetching), (word, pe), operation, nbi_out)
            }
        )*}
    };
}

updates! {
    swap: atomic_set, atomic_swap;
    add: atomic_add, atomic_fetch_add;
    min: atomic_min, atomic_fetch_min;
    max: atomic_max, atomic_fetch_max;
    and: atomic_and, atomic_fetch_and;
    or: atomic_or, atomic_fetch_or;
    xor: atomic_xor, atomic_fetch_xor;
}

#[pymethods]
impl Context {
    #[pyo3(signature = (source, pe, *, nbi_out = None))]
    fn atomic_fetch(
        &self,
        source: &Bound<SymmetricArray>,
        pe: i64,
        nbi_out: Option<&Bound<PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        self.fetch(source.py(), "atomic_fetch", (Word::new(source)?, pe), Atomic::Fetch, nbi_out)
    }

    #[pyo3(signature = (dest, expected, value, pe, *, nbi_out = None))]
    fn atomic_compare_swap(
        &self,
        dest: &Bound<SymmetricArray>,
        expected: &Bound<PyAny>,
        value: &Bound<PyAny>,
        pe: i64,
        nbi_out: Option<&Bound<PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        let word = Word::new(dest)?;
        let operation =
            Atomic::CompareSwap { expected: word.integer_bits(expected)?, new: word.bits(value)? };
        self.fetch(value.py(), "atomic_compare_swap", (word, pe), operation, nbi_out)
    }
}

//! Exceptions, whose messages name the PE.

use std::fmt::Display;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::{PyErr, PyTypeInfo, create_exception};
use tally::ErrorKind;
use tally::raw::job;

create_exception!(tally, TallyError, PyRuntimeError, "A failure of the job, or a call at the wrong time.");

#[cold]
#[inline(never)]
pub fn error<Kind: PyTypeInfo>(cause: impl Display) -> PyErr {
    let pe = job::try_current().map(|job| format!("PE {}: ", job.pe));
    PyErr::new::<Kind, _>(format!("{}{cause}", pe.unwrap_or_default()))
}

pub fn value_error(cause: impl Display) -> PyErr {
    error::<PyValueError>(cause)
}

pub fn type_error(cause: impl Display) -> PyErr {
    error::<pyo3::exceptions::PyTypeError>(cause)
}

pub fn state_error(cause: impl Display) -> PyErr {
    error::<TallyError>(cause)
}

pub fn from_core(cause: tally::Error) -> PyErr {
    match cause.kind() {
        ErrorKind::InvalidArgument | ErrorKind::Mismatch => value_error(cause),
        ErrorKind::OutOfMemory => error::<PyMemoryError>(cause),
        ErrorKind::TimedOut => error::<PyTimeoutError>(cause),
        _ => state_error(cause),
    }
}

/// Checks the number of a PE in a team of `n_pes`.
#[inline]
pub fn member(pe: i64, n_pes: usize) -> Result<i32, PyErr> {
    if (pe as u64) < n_pes as u64 {
        return Ok(pe as i32);
    }
    Err(value_error(format_args!("PE {pe} is out of range; the team has PEs 0 to {}", n_pes - 1)))
}

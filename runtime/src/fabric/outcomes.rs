//! After each step of starting a fabric the PEs exchange its outcome, so that they all go on, fall back or fail together.

use std::fmt::Display;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::limits;
use crate::bootstrap::Exchange;

pub(super) fn start_error(cause: impl Display) -> Error {
    Error::new(ErrorKind::Fabric, limits::explain_library_failure(cause))
}

/// Gathers every PE's value. If any PE failed, returns this PE's error, or else that of the lowest PE that failed.
/// The outer error is the launcher's, and is fatal.
pub(super) fn share(exchange: &Exchange, outcome: Result<Vec<u8>>) -> Result<Result<Vec<Vec<u8>>>> {
    let (mut record, succeeded) = match &outcome {
        Ok(value) => (value.clone(), true),
        Err(cause) => (cause.to_string().into_bytes(), false),
    };
    record.push(u8::from(succeeded));
    let mut records = exchange.all_gather(&record)?;
    let failed = records.iter_mut().position(|record| record.pop() != Some(1));
    Ok(outcome.and_then(|_| match failed {
        Some(pe) => Err(Error::new(
            ErrorKind::Fabric,
            format_args!("on PE {pe}, {}", String::from_utf8_lossy(&records[pe])),
        )),
        None => Ok(records),
    }))
}

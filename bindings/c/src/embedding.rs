//! Starting without a launcher, and the program's own buffers.

use std::ffi::c_void;

use tally::raw::error::Routine;
use tally::raw::lifecycle::ThreadLevel;
use tally::raw::{buffers, job, log};
use tally::{ErrorKind, UniqueId};

use crate::arguments::{input, output};
use crate::constants::*;
use crate::setup;

pub type IdBytes = [u8; UniqueId::BYTES];
pub type AllGather = Option<unsafe extern "C" fn(*const c_void, *mut c_void, usize, *mut c_void) -> i32>;

/// Prints an error, and turns it into the routine's result.
fn status(routine: Routine, outcome: tally::Result<()>) -> i32 {
    outcome.map_or_else(
        |error| {
            log::report(format_args!("{routine}: {error}"));
            code(&error)
        },
        |()| 0,
    )
}

fn code(error: &tally::Error) -> i32 {
    if matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::Mismatch) {
        SHMEMX_INVALID
    } else {
        SHMEMX_FAILED
    }
}

pub unsafe fn get_id(routine: Routine, id: *mut IdBytes) -> i32 {
    // SAFETY: the caller's promise.
    let bytes = unsafe { output(routine, "id", id) };
    status(routine, UniqueId::new().map(|id| *bytes = id.to_bytes()))
}

fn join(routine: Routine, id: tally::Result<UniqueId>, pe: i32, n_pes: i32) -> i32 {
    let start = |id| {
        setup::start(routine, ThreadLevel::Multiple, |config| config.embed(id, pe as usize, n_pes as usize))
    };
    status(routine, id.and_then(start).map(drop))
}

pub unsafe fn init_with_id(routine: Routine, id: *const IdBytes, pe: i32, n_pes: i32) -> i32 {
    // SAFETY: the caller's promise.
    join(routine, UniqueId::from_bytes(&unsafe { input(routine, "id", id, 1) }[0]), pe, n_pes)
}

pub unsafe fn init_with_all_gather(
    routine: Routine,
    all_gather: AllGather,
    argument: *mut u8,
    pe: i32,
    n_pes: i32,
) -> i32 {
    let Some(all_gather) = all_gather.filter(|_| (0..n_pes).contains(&pe)) else {
        log::report(format_args!("{routine}: allgather is NULL, or PE {pe} of {n_pes} is out of range"));
        return SHMEMX_INVALID;
    };
    let mut result = 0;
    let id = UniqueId::from_all_gather(pe as usize, |own| {
        let mut all = vec![0; own.len() * n_pes as usize];
        // SAFETY: the caller's promise, and `all` has room for every PE's part.
        result =
            unsafe { all_gather(own.as_ptr().cast(), all.as_mut_ptr().cast(), own.len(), argument.cast()) };
        Ok(all)
    });
    if result != 0 {
        log::report(format_args!("{routine}: allgather has returned {result}"));
        return SHMEMX_FAILED;
    }
    join(routine, id, pe, n_pes)
}

pub unsafe fn register(routine: Routine, base: *mut u8, bytes: usize) -> i32 {
    // SAFETY: the caller's promise.
    match unsafe { buffers::register(routine, base, bytes) } {
        // Every PE has the same error, so one prints it.
        Err(error) if job::current(routine).pe != 0 => code(&error),
        outcome => status(routine, outcome),
    }
}

pub fn unregister(routine: Routine, base: *mut u8) {
    if !base.is_null() {
        buffers::unregister(routine, base);
    }
}

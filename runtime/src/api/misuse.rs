//! How a mistake in the program ends the job.

use std::fmt::Display;
use std::panic::Location;

use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::lifecycle::panics;

/// Ends the job with the routine, this PE, the cause and the caller's source line.
#[cold]
#[inline(never)]
#[track_caller]
pub fn misuse(routine: Routine, cause: impl Display) -> ! {
    misuse_at(routine, cause, Location::caller())
}

/// [`misuse`], for a source line that was recorded earlier.
pub fn misuse_at(routine: Routine, cause: impl Display, caller: &Location) -> ! {
    let panic = panics::latest().map_or_else(String::new, |panic| format!("\n  earlier, {panic}"));
    fatal(routine, format_args!("{cause} (called at {caller}){panic}"))
}

/// Ends the job unless the destination has as many elements as arrive in it.
#[inline]
#[track_caller]
pub fn check_lengths(routine: Routine, dest: usize, arriving: usize) {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn fail(routine: Routine, dest: usize, arriving: usize) -> ! {
        let cause = format_args!("the destination has {dest} elements, but {arriving} would arrive in it");
        misuse(routine, format_args!("{cause}; slice it to that length"))
    }
    if dest != arriving {
        fail(routine, dest, arriving)
    }
}

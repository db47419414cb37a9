//! How a mistake in the program, or a panic, ends the job.

use std::fmt::Display;
use std::panic::{self, Location};
use std::sync::Once;

use crate::error::Routine;
use crate::fatal::fatal;
use crate::message;
use crate::{bootstrap, lifecycle};

/// The status of a Rust program that panicked.
const PANIC_STATUS: i32 = 101;

/// Ends the job with the routine, this PE, the cause and the caller's source line.
#[cold]
#[inline(never)]
#[track_caller]
pub fn misuse(routine: Routine, cause: impl Display) -> ! {
    fatal(routine, format_args!("{cause} (called at {})", Location::caller()))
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

/// Makes a panic on any thread end the job, since other PEs would wait for this one for ever.
pub fn end_job_on_panic() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            previous(panic);
            if lifecycle::is_initialized() {
                end_after_panic();
            }
        }));
    });
}

/// Runs the program's code where unwinding would free buffers that are in use. The program may have
/// replaced the panic hook.
#[inline]
pub fn without_unwinding<R>(code: impl FnOnce() -> R) -> R {
    struct EndJob;
    impl Drop for EndJob {
        fn drop(&mut self) {
            end_after_panic()
        }
    }
    let guard = EndJob;
    let result: R = code();
    std::mem::forget(guard);
    result
}

/// Ends the job on behalf of a thread that is panicking.
fn end_after_panic() -> ! {
    message::report("a panic ends the job");
    bootstrap::abort(PANIC_STATUS)
}

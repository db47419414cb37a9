//! Starts the runtime's own threads.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, JoinHandle};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::signals::without_signals;
use crate::base::os::{limits, program_threads};
use crate::base::sanitizer;
use crate::fatal::fatal;

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// Whether the calling thread is one of the runtime's.
pub(crate) fn is_ours() -> bool {
    IS_OURS.get()
}

/// Starts a thread that takes none of the program's signals, and whose panic ends the job.
pub fn spawn(name: &'static str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let guarded = move || {
        IS_OURS.set(true);
        let work = || {
            program_threads::exclude_current();
            work();
        };
        catch_unwind(AssertUnwindSafe(|| sanitizer::hide_thread(work)))
            .unwrap_or_else(|_| fatal(name, "the thread panicked"))
    };
    without_signals(|| Builder::new().name(name.to_owned()).spawn(guarded)).map_err(|cause| {
        Error::new(
            ErrorKind::Resource,
            format_args!("cannot start the thread {name}: {cause}; {}", limits::explain_thread_failure()),
        )
    })
}

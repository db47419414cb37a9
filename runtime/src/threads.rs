//! Starts the runtime's own threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, JoinHandle};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::limits;
use crate::base::os::signals::without_signals;
use crate::base::sanitizer;
use crate::fatal::fatal;

/// Starts a thread that takes none of the program's signals, and whose panic ends the job.
pub fn spawn(name: &'static str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let guarded = move || {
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

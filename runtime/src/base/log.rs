//! Lines on standard error, each naming this PE.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::settings;

/// This PE's number plus one, or zero.
static PE: AtomicUsize = AtomicUsize::new(0);

/// Sets the PE number for messages. Until this is called, it is guessed from the launcher's variables.
pub(crate) fn set_pe(pe: usize) {
    PE.store(pe + 1, Relaxed);
}

fn known_pe() -> Option<usize> {
    let suggested = |name: &str| std::env::var(name).ok()?.trim().parse().ok();
    PE.load(Relaxed)
        .checked_sub(1)
        .or_else(|| ["PMI_RANK", "PMIX_RANK", "PMI_ID"].into_iter().find_map(suggested))
}

/// Prints one line that names this PE, in a single write so that lines of PEs do not mix.
pub fn report(message: impl Display) {
    print(known_pe(), message);
}

/// [`report`], for something that concerns another PE.
pub(crate) fn report_of(pe: usize, message: impl Display) {
    print(Some(pe), message);
}

fn print(pe: Option<usize>, message: impl Display) {
    let line = match pe {
        Some(pe) => format!("tally: PE {pe}: {message}\n"),
        None => format!("tally: {message}\n"),
    };
    // If standard error is closed, there is no other way to tell the user.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Reports something that the job survives.
pub fn warn(message: impl Display) {
    report(format_args!("warning: {message}"));
}

/// Reports a choice that the runtime made, under `SHMEM_DEBUG`.
pub fn debug(message: impl Display) {
    if settings::verbosity().debug {
        report(message);
    }
}

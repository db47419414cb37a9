//! Work at the end of a thread, after the program's own destructors.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::LazyLock;

use super::ring::ROUTINE;
use crate::fatal::fatal;

/// The C library calls the destructors of keys in rounds. The program's own run in the first, and the release for a join
/// is logged in the second.
const ROUNDS: usize = 3;

thread_local! {
    static WORK: Cell<fn()> = const { Cell::new(|| ()) };
}

/// Its value is the number of rounds that are left.
static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: the key is writable, and the library that holds the destructor is never unloaded.
    if unsafe { libc::pthread_key_create(&mut key, Some(end_round)) } != 0 {
        fatal(ROUTINE, "no key for thread-specific data is left; have the program create fewer");
    }
    key
});

/// Has the calling thread do `work` when it ends, but not when it exits the process.
pub(super) fn run_last(work: fn()) {
    WORK.set(work);
    run_after(ROUNDS);
}

fn run_after(rounds: usize) {
    // SAFETY: the key exists, and its value is never used as an address.
    unsafe { libc::pthread_setspecific(*KEY, std::ptr::without_provenance(rounds)) };
}

extern "C" fn end_round(rounds: *mut c_void) {
    if rounds.addr() > 1 { run_after(rounds.addr() - 1) } else { WORK.get()() }
}

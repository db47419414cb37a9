//! Ends the whole job.

use std::io::Write;
use std::time::Duration;

use super::launcher;

/// How long a launcher gets to kill this process once it has been asked to.
const KILL_PATIENCE: Duration = Duration::from_secs(1);

/// Flushes this PE's output and ends every PE, with `status` as the job's.
pub fn abort(status: i32) -> ! {
    let _ = std::io::stdout().flush();
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    if launcher::connected().is_some_and(|launcher| launcher.abort(status)) {
        std::thread::sleep(KILL_PATIENCE);
    }
    // SAFETY: ends the process without running handlers, which could wait for other PEs.
    unsafe { libc::_exit(status) }
}

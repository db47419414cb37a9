//! Signal handlers that give way to the program's own.

use std::ffi::c_int;

use libc::sighandler_t;

/// Changes the handler of `signal` from `old` to `new`, and leaves any other in place.
///
/// # Safety
/// `new` is the default action, or a handler that is async-signal-safe.
pub unsafe fn replace_handler(signal: c_int, old: sighandler_t, new: sighandler_t, flags: c_int) {
    // SAFETY: zeros are a valid action, and the caller vouches for the handler.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == old {
            (action.sa_sigaction, action.sa_flags) = (new, flags);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

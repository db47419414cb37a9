//! Changes signal handlers and masks without disturbing the program's own.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use libc::sighandler_t;
use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};

/// Changes the handler of `signal` from `old` to `new`, and leaves any other in place.
///
/// # Safety
/// `new` is the default action, or a handler that is async-signal-safe.
pub unsafe fn replace_handler(signal: c_int, old: sighandler_t, new: sighandler_t, flags: c_int) {
    // SAFETY: zeros are a valid action, and the caller vouches for the handler.
    unsafe {
        let mut action = std::mem::zeroed();
        if libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == old {
            (action.sa_sigaction, action.sa_flags) = (new, flags);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Gives the calling thread a stack for handlers unless it has one, so that they can run when its own has overflowed.
pub(crate) fn provide_stack() {
    /// The program's own handlers may run on it too. Only the pages that are used take memory.
    const BYTES: usize = 8 << 20;
    let (guard, flags) =
        (rustix::param::page_size(), MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::STACK);
    // SAFETY: zeros describe a stack, and the new one is never freed.
    unsafe {
        let mut stack = std::mem::zeroed();
        if libc::sigaltstack(std::ptr::null(), &mut stack) == 0
            && stack.ss_flags & libc::SS_DISABLE != 0
            && let Ok(start) = mmap_anonymous(std::ptr::null_mut(), guard + BYTES, ProtFlags::empty(), flags)
            && let ss_sp = start.byte_add(guard)
            && mprotect(ss_sp, BYTES, MprotectFlags::READ | MprotectFlags::WRITE).is_ok()
        {
            libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size: BYTES }, std::ptr::null_mut());
        }
    }
}

/// Suppresses the `SIGPIPE` of a system call that has no `MSG_NOSIGNAL`. `call` returns whether it may have raised
/// one.
pub(crate) fn without_sigpipe(call: impl FnOnce() -> bool) {
    const AT_ONCE: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: zeros are an empty set, and the thread gets its own mask back.
    unsafe {
        let (mut sigpipe, mut before) = std::mem::zeroed();
        libc::sigaddset(&mut sigpipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &sigpipe, &mut before);
        let may_be_raised = call();
        if libc::sigismember(&before, libc::SIGPIPE) == 0 {
            if may_be_raised {
                libc::sigtimedwait(&sigpipe, std::ptr::null_mut(), &AT_ONCE);
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        }
    }
}

/// Runs `work` with the calling thread's signals blocked. A thread started within it never takes one.
pub(crate) fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let outcome = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        outcome
    }
}

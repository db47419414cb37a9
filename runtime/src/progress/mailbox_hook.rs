//! What the layers below mailboxes know of them: waits serve them, and collectives refuse to start in a handler.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::base::error::Routine;
use crate::base::os::thread_pointer;
use crate::fatal::fatal;

pub(crate) struct Hook {
    /// Takes a step in a wait, and returns whether anything happened. The flag says that the wait has stalled, and that
    /// only another PE's program can end it.
    pub serve: fn(Routine, bool) -> bool,
    /// What a hang report adds to the description of a wait.
    pub describe: fn() -> String,
}

/// Null while the PE has no mailbox.
static HOOK: AtomicPtr<Hook> = AtomicPtr::new(ptr::null_mut());
/// The thread that is running a handler, or zero.
static HANDLING_THREAD: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn install(hook: Option<&'static Hook>) {
    HOOK.store(hook.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
}

#[inline]
fn hook() -> Option<&'static Hook> {
    // SAFETY: it is null or a static.
    unsafe { HOOK.load(Acquire).as_ref() }
}

#[inline]
pub(super) fn serve(routine: Routine, is_stalled: bool) -> bool {
    hook().is_some_and(|hook| (hook.serve)(routine, is_stalled))
}

pub(super) fn describe() -> String {
    hook().map_or_else(String::new, |hook| (hook.describe)())
}

/// Runs `work` as a handler. The caller holds the lock that keeps handlers apart.
pub(crate) fn as_handler(work: impl FnOnce()) {
    HANDLING_THREAD.store(thread_pointer(), Relaxed);
    work();
    HANDLING_THREAD.store(0, Relaxed);
}

/// Whether the calling thread is running a handler.
#[inline(always)]
pub(crate) fn is_in_handler() -> bool {
    HANDLING_THREAD.load(Relaxed) == thread_pointer()
}

/// Call at the start of a collective.
#[inline(always)]
pub(crate) fn forbid_in_handler(routine: Routine) {
    if is_in_handler() {
        refuse(routine);
    }
}

#[cold]
#[inline(never)]
fn refuse(routine: Routine) -> ! {
    let cause = "a mailbox's handler has called this collective, which the other PEs cannot join";
    fatal(
        routine,
        format_args!(
            "{cause}; a handler may send, put and get, so make this call after finishing the mailbox"
        ),
    )
}

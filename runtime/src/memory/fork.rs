//! Gives a forked child a private copy of globals that live in shared memory.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use rustix::mm::{Advice, madvise, munmap};

use super::fork_turn;
use super::globals::{self, SharedGlobals};

/// What the forking thread hands to the child, which must not read globals to get it. It is small, because a static
/// program finds even `memcpy` through its globals.
#[derive(Clone, Copy)]
struct Forking {
    shared: *const SharedGlobals,
    /// Null if there was no memory for it.
    snapshot: *mut u8,
}

thread_local! {
    static FORKING: Cell<Option<Forking>> = const { Cell::new(None) };
    /// The program's action for SIGSEGV, while ours stands in.
    static DISPLACED: Cell<Option<libc::sigaction>> = const { Cell::new(None) };
}

/// Registered at load time, our handlers come last before a fork and first after it, so those of
/// the program see the right copy.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = register;

pub(super) extern "C" fn register() {
    static REGISTERED: Once = Once::new();
    // SAFETY: the handlers live as long as the library.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(Some(prepare), Some(parent), Some(child)) });
}

extern "C" fn prepare() {
    fork_turn::take();
    // SAFETY: the globals do not move during this thread's turn.
    let Some(shared) = (unsafe { globals::shared().as_ref() }) else { return };
    // A static C library writes its own globals in the child before any handler runs. So the child
    // starts without them, and the first fault installs the snapshot.
    let displaced = shared.program.is_static.then(|| {
        for range in &shared.program.writable {
            // SAFETY: the advice changes only what a child inherits.
            let _ = unsafe { madvise(range.start as *mut c_void, range.len(), Advice::LinuxDontFork) };
        }
        // SAFETY: zeros are a valid action, and the handler is async-signal-safe.
        unsafe {
            let (mut ours, mut theirs): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
            ours.sa_sigaction = on_fault as extern "C" fn(c_int) as usize;
            libc::sigaction(libc::SIGSEGV, &ours, &mut theirs);
            theirs
        }
    });
    DISPLACED.set(displaced);
    FORKING.set(Some(Forking { shared, snapshot: shared.snapshot().unwrap_or(null_mut()) }));
}

extern "C" fn on_fault(_signal: c_int) {
    if FORKING.get().is_none() {
        // SAFETY: another thread's real fault; it recurs under the default action.
        unsafe { libc::signal(libc::SIGSEGV, libc::SIG_DFL) };
    }
    install_snapshot();
}

fn restore_action() {
    if let Some(action) = &DISPLACED.take() {
        // SAFETY: the action that was in place before.
        unsafe { libc::sigaction(libc::SIGSEGV, action, null_mut()) };
    }
}

extern "C" fn parent() {
    if let Some(forking) = FORKING.take() {
        restore_action();
        if !forking.snapshot.is_null() {
            // SAFETY: the parent's side of the snapshot, which nothing refers to.
            let _ = unsafe { munmap(forking.snapshot.cast(), (*forking.shared).program.globals().len()) };
        }
    }
    fork_turn::pass_on();
}

extern "C" fn child() {
    install_snapshot();
    fork_turn::reset();
}

fn install_snapshot() {
    let Some(forking) = FORKING.take() else { return };
    // SAFETY: the child has one thread, and is meant to see the globals as of the fork.
    if forking.snapshot.is_null() || unsafe { (*forking.shared).install(forking.snapshot) }.is_err() {
        const MESSAGE: &[u8] = b"tally: fork: no memory for the child's copy of the global variables\n";
        // SAFETY: both calls are async-signal-safe. Going on would write the parent's globals.
        unsafe {
            libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(127);
        }
    }
    restore_action();
}

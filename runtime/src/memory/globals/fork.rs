//! Gives a forked child a private copy of globals that live in shared memory.
//!
//! Usually a fork handler puts the copy in place. But a static C library, and a sanitizer that is linked into the
//! program, write their own globals in the child before that handler runs. In such a program the child starts without
//! the globals, and its first fault installs the copy.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicPtr};

use rustix::mm::{Advice, madvise, munmap};
use rustix::process::getpid;

use super::fork_lock;
use super::remap::{self, SharedGlobals};
use crate::base::sanitizer;

/// What the forking thread passes to the child, which must get it without reading a global. It is kept small enough
/// to move without `memcpy`, which a static program calls through its globals.
#[derive(Clone, Copy)]
struct Forking {
    shared: *const SharedGlobals,
    /// Null if there was no memory for it.
    snapshot: *mut u8,
}

/// The program's SIGSEGV action and the thread's signal mask, saved while ours are in place.
#[derive(Clone, Copy)]
struct Displaced {
    action: libc::sigaction,
    mask: libc::sigset_t,
}

thread_local! {
    static FORKING: Cell<Option<Forking>> = const { Cell::new(None) };
    static DISPLACED: Cell<Option<Displaced>> = const { Cell::new(None) };
}

/// The forking thread's `FORKING` and its process, for [`on_fault_in_library`].
static FORKING_ADDRESS: AtomicPtr<Cell<Option<Forking>>> = AtomicPtr::new(null_mut());
static PARENT: AtomicI32 = AtomicI32::new(0);

unsafe extern "C" {
    /// glibc's other name for `sigaction`. Sanitizers replace the usual one, and run handlers through their globals.
    fn __sigaction(signal: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int;
}

/// Because they are registered at load time, our handlers run last before a fork and first after it. The program's
/// handlers therefore see the right copy of the globals.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = register_handlers;

pub(in crate::memory) extern "C" fn register_handlers() {
    static REGISTERED: Once = Once::new();
    // SAFETY: the handlers live as long as the library.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(Some(prepare), Some(parent), Some(child)) });
}

extern "C" fn prepare() {
    fork_lock::lock();
    // SAFETY: the globals do not move while this thread holds the fork lock.
    let Some(shared) = (unsafe { remap::shared().as_ref() }) else { return };
    if shared.program.is_static || sanitizer::is_present() {
        advise(shared, Advice::LinuxDontFork);
        DISPLACED.set(Some(catch_faults(shared)));
    }
    FORKING.set(Some(Forking { shared, snapshot: shared.snapshot().unwrap_or(null_mut()) }));
}

fn advise(shared: &SharedGlobals, advice: Advice) {
    for range in &shared.program.writable {
        // SAFETY: the advice changes only what a child inherits.
        let _ = unsafe { madvise(range.start as *mut c_void, range.len(), advice) };
    }
}

fn catch_faults(shared: &SharedGlobals) -> Displaced {
    FORKING_ADDRESS.store(FORKING.with(|forking| std::ptr::from_ref(forking).cast_mut()), Relaxed);
    PARENT.store(getpid().as_raw_pid(), Relaxed);
    let is_in_program = shared.program.globals().contains(&PARENT.as_ptr().addr());
    let handler = if is_in_program { on_fault_in_program } else { on_fault_in_library };
    // SAFETY: zeros are a valid action and an empty set, and the handler is async-signal-safe.
    unsafe {
        let (mut ours, mut faults, mut displaced) =
            std::mem::zeroed::<(libc::sigaction, libc::sigset_t, Displaced)>();
        ours.sa_sigaction = handler as usize;
        __sigaction(libc::SIGSEGV, &ours, &mut displaced.action);
        libc::sigaddset(&mut faults, libc::SIGSEGV);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &faults, &mut displaced.mask);
        displaced
    }
}

fn stop_catching_faults() -> bool {
    let Some(displaced) = &DISPLACED.take() else { return false };
    // SAFETY: the action and the mask that were in place before.
    unsafe {
        __sigaction(libc::SIGSEGV, &displaced.action, null_mut());
        libc::pthread_sigmask(libc::SIG_SETMASK, &displaced.mask, null_mut());
    }
    true
}

/// The handler when Tally is linked into the program. Its statics are then among the missing globals, but a
/// thread-local can be read without a function call.
extern "C" fn on_fault_in_program(_signal: c_int) {
    on_fault(FORKING.take());
}

/// The handler when Tally is a shared library. Its statics are then intact, but reading a thread-local calls
/// `__tls_get_addr`, which sanitizers replace.
extern "C" fn on_fault_in_library(_signal: c_int) {
    let is_child = getpid().as_raw_pid() != PARENT.load(Relaxed);
    // SAFETY: the child's only thread is the one that forked.
    on_fault(if is_child { unsafe { (*FORKING_ADDRESS.load(Relaxed)).take() } } else { None });
}

fn on_fault(forking: Option<Forking>) {
    match forking {
        Some(forking) => install_snapshot(forking),
        // SAFETY: zeros are the default action, under which this real fault recurs.
        None => _ = unsafe { __sigaction(libc::SIGSEGV, &std::mem::zeroed(), null_mut()) },
    }
}

extern "C" fn parent() {
    if let Some(forking) = FORKING.take() {
        // SAFETY: this thread still holds the fork lock.
        let shared = unsafe { &*forking.shared };
        if stop_catching_faults() {
            // A sanitizer starts its symbolizer with a fork that runs no handlers.
            advise(shared, Advice::LinuxDoFork);
        }
        if !forking.snapshot.is_null() {
            // SAFETY: the parent's side of the snapshot, which nothing refers to.
            let _ = unsafe { munmap(forking.snapshot.cast(), shared.program.globals().len()) };
        }
    }
    fork_lock::unlock();
}

extern "C" fn child() {
    if let Some(forking) = FORKING.take() {
        install_snapshot(forking);
    }
    stop_catching_faults();
    fork_lock::reset();
}

fn install_snapshot(forking: Forking) {
    // SAFETY: the child has one thread, and is meant to see the globals as of the fork.
    if forking.snapshot.is_null() || unsafe { (*forking.shared).install(forking.snapshot) }.is_err() {
        const MESSAGE: &[u8] = b"tally: fork: no memory for the child's copy of the global variables\n";
        // SAFETY: both calls are async-signal-safe. Going on would write the parent's globals.
        unsafe {
            libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(127);
        }
    }
}

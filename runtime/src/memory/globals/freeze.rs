//! Pauses every other thread of the process, so that none of their stores is lost while the globals move.
//!
//! It borrows the signal that glibc uses to apply `setuid` to all threads, which a program cannot
//! block. While threads are paused, nothing here writes a global, allocates, or calls a function of the C library that a
//! sanitizer replaces.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use parking_lot::Mutex;
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags, RawDir, SeekFrom, fstat, seek};
use rustix::thread::futex;
use rustix::time::{ClockId, clock_gettime};

use super::fork_lock;
use crate::base::os::descriptors::open_file as open;
use crate::base::os::signals::without_signals;
use crate::base::os::syscall::yield_core;

const SIGSETXID: c_int = 33;
const TIMEOUT_SECONDS: i64 = 5;

/// The kernel's `struct sigaction`; glibc's wrapper refuses this signal.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct KernelSigaction {
    handler: usize,
    flags: u64,
    restorer: usize,
    mask: u64,
}

/// The kernel's `siginfo_t` for a queued signal.
#[repr(C)]
struct QueuedSiginfo {
    signal: c_int,
    errno: c_int,
    code: c_int,
    padding: c_int,
    sender: [c_int; 2],
    latch: *const Latch,
    rest: [u64; 12],
}

#[derive(Default)]
struct Latch {
    held: AtomicUsize,
    open: AtomicU32,
}

/// Every latch that has been used. None is ever freed, because a thread may still be entering or leaving the handler.
/// The list keeps leak checkers from reporting them.
static LATCHES: Mutex<Vec<&Latch>> = Mutex::new(Vec::new());

type Handler = unsafe extern "C" fn(c_int, *const QueuedSiginfo, *mut c_void);
static GLIBC_HANDLER: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" fn hold(signal: c_int, info: *const QueuedSiginfo, context: *mut c_void) {
    // SAFETY: the kernel passes a whole `siginfo_t`. Only `signal_new_threads` queues this signal, with a latch
    // that is never freed; any other is glibc's, whose handler was saved before ours went in.
    unsafe {
        if (*info).code != libc::SI_QUEUE {
            return std::mem::transmute::<usize, Handler>(GLIBC_HANDLER.load(Acquire))(signal, info, context);
        }
        let latch = &*(*info).latch;
        latch.held.fetch_add(1, Release);
        while latch.open.load(Acquire) == 0 {
            let _ = futex::wait(&latch.open, futex::Flags::PRIVATE, 0, None);
        }
    }
}

fn swap_action(new: Option<&KernelSigaction>) -> KernelSigaction {
    let mut old = KernelSigaction::default();
    // SAFETY: both pointers are to the kernel's layout, and `new` is glibc's action or one like it.
    unsafe {
        libc::syscall(
            libc::SYS_rt_sigaction,
            SIGSETXID,
            new.map_or(std::ptr::null(), |new| new as *const KernelSigaction),
            &raw mut old,
            8usize,
        )
    };
    old
}

fn other_threads(tasks: &OwnedFd) -> Option<usize> {
    // The directory has a link for each thread, besides its own two.
    (fstat(tasks).ok()?.st_nlink as usize).checked_sub(3)
}

/// Signals each thread that is not in `signalled` yet, as far as its capacity goes.
fn signal_new_threads(tasks: &OwnedFd, signalled: &mut Vec<c_int>, latch: &Latch) {
    let mut buffer = [MaybeUninit::<u8>::uninit(); 4096];
    let _ = seek(tasks, SeekFrom::Start(0));
    let mut entries = RawDir::new(tasks, &mut buffer);
    let process = rustix::process::getpid().as_raw_pid();
    while let Some(Ok(entry)) = entries.next() {
        let Some(thread) = entry.file_name().to_str().ok().and_then(|name| name.parse::<c_int>().ok()) else {
            continue;
        };
        if !signalled.contains(&thread) && signalled.len() < signalled.capacity() {
            signalled.push(thread);
            let info = QueuedSiginfo {
                signal: SIGSETXID,
                errno: 0,
                code: libc::SI_QUEUE,
                padding: 0,
                sender: [process, 0],
                latch,
                rest: [0; 12],
            };
            // SAFETY: `info` is a whole `siginfo_t`, sent to a thread of this process.
            unsafe {
                libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, thread, SIGSETXID, &raw const info)
            };
        }
    }
}

/// Runs `work` while no other thread and no signal handler runs, and no fork is under way.
/// `work` must not allocate or lock.
pub(super) fn exclusively<T>(work: impl FnOnce() -> T) -> Result<T, &'static str> {
    const NO_PROC: &str = "/proc is not mounted, so its threads cannot be counted";
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let tasks = open("/proc/self/task", flags, Mode::empty()).map_err(|_| NO_PROC)?;
    let others = other_threads(&tasks).ok_or(NO_PROC)?;
    if others == 0 {
        return Ok(without_signals(work));
    }
    let original = swap_action(None);
    if original.handler <= libc::SIG_IGN {
        return Err("it has threads that the C library did not start, as every process has under qemu-user");
    }
    GLIBC_HANDLER.store(original.handler, Release);
    swap_action(Some(&KernelSigaction { handler: hold as Handler as usize, mask: u64::MAX, ..original }));
    let latch = &*Box::leak(Box::<Latch>::default());
    LATCHES.lock().push(latch);
    let mut signalled = Vec::with_capacity(others + 4096);
    signalled.push(rustix::thread::gettid().as_raw_pid());
    let hold_all_and_work = || {
        let seconds = || clock_gettime(ClockId::Monotonic).tv_sec;
        let deadline = seconds() + TIMEOUT_SECONDS;
        while Some(latch.held.load(Acquire)) != other_threads(&tasks) {
            if seconds() > deadline {
                return Err("one of its threads does not take signals");
            }
            signal_new_threads(&tasks, &mut signalled, latch);
            yield_core();
        }
        Ok(work())
    };
    let outcome = without_signals(|| {
        // Lock only after the allocations above, because a forking thread may hold the allocator's lock while it
        // waits for this one.
        fork_lock::lock();
        let outcome = hold_all_and_work();
        fork_lock::unlock();
        outcome
    });
    swap_action(Some(&original));
    latch.open.store(1, Release);
    let _ = futex::wake(&latch.open, futex::Flags::PRIVATE, i32::MAX as u32);
    // Wait until the threads have left the handler. It may run on a thread's signal stack, which Rust unmaps when
    // another thread calls `process::exit`.
    let deadline = clock_gettime(ClockId::Monotonic).tv_sec + TIMEOUT_SECONDS;
    for &thread in signalled[1..].iter().filter(|_| outcome.is_ok()) {
        while is_in_handler(thread) && clock_gettime(ClockId::Monotonic).tv_sec <= deadline {
            yield_core();
        }
    }
    outcome
}

/// Whether the thread is in our handler. The signal is blocked exactly then, because a program cannot block it.
fn is_in_handler(thread: c_int) -> bool {
    let status = crate::base::os::descriptors::read_to_string(format!("/proc/self/task/{thread}/status"))
        .unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigBlk:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (SIGSETXID - 1) & 1 == 1)
}

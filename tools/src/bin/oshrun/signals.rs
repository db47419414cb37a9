//! Receives signals through a signalfd, so that the event loop can wait for them.

use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::Pid;

/// The signal that the supervisor receives when its parent has died.
pub const ORPHANED: i32 = libc::SIGALRM;
/// The signals that end the job.
const ENDING: [i32; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, ORPHANED];

pub struct Signals(OwnedFd);

pub struct Received {
    pub signal: i32,
    /// A key such as Ctrl-C raised the signal, so the terminal has already sent it to the PEs.
    pub from_keyboard: bool,
}

impl Signals {
    /// Blocks the signals and opens the descriptor. Call it before any thread starts, so that all inherit the mask.
    pub fn catch() -> io::Result<Self> {
        // An inherited SIG_IGN for SIGCHLD would discard the PEs' exit statuses, so reset it. One for SIGHUP comes from
        // nohup, so keep it.
        // SAFETY: these calls install no new handler.
        let ignores_hangup = unsafe {
            libc::signal(SIGCHLD, libc::SIG_DFL);
            let inherited = libc::signal(SIGHUP, libc::SIG_IGN);
            libc::signal(SIGHUP, inherited);
            inherited == libc::SIG_IGN
        };
        let ending = ENDING.into_iter().filter(|&signal| !(signal == SIGHUP && ignores_hangup));
        let set = set_of(ending.chain([SIGCHLD, SIGPIPE, SIGUSR1, SIGUSR2]));
        change_mask(libc::SIG_BLOCK, &set);
        // SAFETY: the set is initialised.
        match unsafe { libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new and has no other owner.
            descriptor => Ok(Self(unsafe { OwnedFd::from_raw_fd(descriptor) })),
        }
    }

    pub fn next(&self) -> Option<Received> {
        let mut bytes = [0; size_of::<libc::signalfd_siginfo>()];
        rustix::io::read(&self.0, &mut bytes).ok()?;
        // SAFETY: the structure is made of integers, and the buffer has its size.
        let info: libc::signalfd_siginfo = unsafe { ptr::read_unaligned(bytes.as_ptr().cast()) };
        let signal = info.ssi_signo as i32;
        Some(Received { signal, from_keyboard: info.ssi_code == libc::SI_KERNEL && signal != SIGHUP })
    }

    /// Lets the `ENDING` signals kill the launcher again. Call it once all PEs have exited.
    pub fn release(self) {
        for signal in ENDING.into_iter().filter(|&signal| signal != SIGHUP) {
            // Restore the default, because a shell starts background jobs with some of these signals ignored.
            // SAFETY: this installs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        change_mask(libc::SIG_UNBLOCK, &set_of(ENDING));
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Unblocks every signal. This is safe to call between fork and exec.
pub fn unblock_all() {
    change_mask(libc::SIG_SETMASK, &set_of([]));
}

fn change_mask(how: i32, set: &libc::sigset_t) {
    // SAFETY: the set is initialised, and the old mask is not asked for.
    unsafe { libc::pthread_sigmask(how, set, ptr::null_mut()) };
}

fn set_of(signals: impl IntoIterator<Item = i32>) -> libc::sigset_t {
    let mut set = MaybeUninit::<libc::sigset_t>::zeroed();
    // SAFETY: sigemptyset initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

pub fn send(process: Pid, signal: i32) {
    // SAFETY: kill touches no memory. It fails only for a process that is gone or is not ours to end.
    unsafe { libc::kill(process.as_raw_pid(), signal) };
}

/// For example "signal 11 (Segmentation fault)".
pub fn describe(signal: i32) -> String {
    // SAFETY: strsignal returns a C string for any number, which lasts until this thread calls it again.
    let text = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
    format!("signal {signal} ({})", text.to_string_lossy())
}

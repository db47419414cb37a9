//! Makes sure that no process of a job outlives `oshrun`, not even the program behind a wrapper script.
//!
//! A process that is sent SIGKILL cannot clean up. So the process that the user started only relays signals
//! to a child, the supervisor, which adopts the job's orphans and is told when its parent dies.

use std::fs;
use std::io;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use crate::signals::{self, ORPHANED, Signals};

/// A guard that, when dropped, kills every descendant of the supervisor.
pub struct Descendants(());

impl Descendants {
    /// Forks, and returns only in the child, which is the supervisor. The parent relays signals to it until it exits.
    pub fn fork_supervisor(signals: &Signals) -> io::Result<Self> {
        let orphaned = Signal::from_named_raw(ORPHANED).expect("it is a named signal");
        // SAFETY: the launcher has one thread at this point.
        if let Some(supervisor) = unsafe { fork(orphaned) }? {
            std::process::exit(relay_to(supervisor, signals));
        }
        let _ = process::set_child_subreaper(Some(process::getpid()));
        Ok(Self(()))
    }
}

/// Forks a child that is sent `orphaned` when this process dies. Returns its ID, or `None` in the child.
///
/// # Safety
/// This process has one thread.
pub unsafe fn fork(orphaned: Signal) -> io::Result<Option<Pid>> {
    let parent = process::getpid();
    // SAFETY: with no other thread, the child finds no lock taken.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 if process::set_parent_process_death_signal(Some(orphaned)).is_err()
            || process::getppid() != Some(parent) =>
        {
            std::process::exit(1)
        }
        child => Ok(Pid::from_raw(child)),
    }
}

/// Passes signals on to the supervisor until it exits, and returns its exit status.
fn relay_to(supervisor: Pid, signals: &Signals) -> i32 {
    loop {
        let _ = poll(&mut [PollFd::new(signals, PollFlags::IN)], None);
        while let Some(received) = signals.next() {
            if received.signal != libc::SIGCHLD && !received.from_keyboard {
                signals::send(supervisor, received.signal);
            }
        }
        if let Ok(Some((_, status))) = process::waitpid(Some(supervisor), WaitOptions::NOHANG) {
            return status.exit_status().unwrap_or(128 + status.terminating_signal().unwrap_or(0));
        }
    }
}

impl Drop for Descendants {
    fn drop(&mut self) {
        // Usually no child is left, and /proc is not read. A killed child's own children are reparented to this
        // process, so repeat until there are none.
        while is_child(WaitId::All) {
            let killed: Vec<Pid> =
                children().filter(|&child| process::kill_process(child, Signal::KILL).is_ok()).collect();
            if killed.is_empty() {
                return;
            }
            for child in killed {
                let _ = process::waitpid(Some(child), WaitOptions::empty());
            }
        }
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    // Ask the kernel which are children, because /proc may show the process IDs of another PID namespace.
    all.filter(|&candidate| is_child(WaitId::Pid(candidate)))
}

fn is_child(which: WaitId) -> bool {
    process::waitid(which, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
}

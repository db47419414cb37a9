//! A tiny process that outlives a PE to report its death.
//!
//! A PE that is alone on its node has no neighbour to see it go, and a network may take a dead process for
//! a slow one. `srun --mpi=pmi2` would then let the job run on, and Hydra would not say who died.

use std::ffi::{CString, c_char};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};

use parking_lot::Mutex;
use rustix::process::{Pid, WaitOptions};

use super::launcher::LauncherKind;
use super::session;
use super::socket::send_all;
use crate::base::log;
use crate::base::os::descriptors;

/// The script waits for a line on its input, and prints its arguments if the input closes instead. It runs in the
/// background, so that the program never finds it among its own children.
const SCRIPT: &str = r#"exec 3<&0; { read -r _ <&3 || { printf %s "$1" >&2; printf %s "$2"; }; } &"#;

/// The sentinel reads the other end of this socket. It is a static, because an abort must reach it from anywhere.
static LIFELINE: Mutex<Option<UnixStream>> = Mutex::new(None);

/// Has `message` printed, and the job ended, if this process dies before `stop_sentinel`.
pub(crate) fn start_sentinel(message: &str) {
    // These two notice a dead PE by themselves.
    let Some(launcher) = session::connected()
        .filter(|launcher| !matches!(launcher.kind(), LauncherKind::Oshrun | LauncherKind::Rendezvous))
    else {
        return;
    };
    let Ok((lifeline, far_end)) = descriptors::open!(UnixStream::pair()) else { return };
    // Hydra acts only once every copy of the PMI socket has closed, so the sentinel's copy delays it until the message is out.
    let pmi = launcher.pmi1_socket().map(|socket| socket.as_raw_fd());
    let request =
        if pmi.is_some() && launcher.kind() == LauncherKind::Slurm { "cmd=abort exitcode=1\n" } else { "" };
    let words = ["sh", "-c", SCRIPT, "tally-sentinel", message, request];
    // The shell gets a copy of standard error. If that is closed, the guard's placeholder stands in for it.
    if descriptors::guarded(|| run_shell(&words, far_end.as_raw_fd(), pmi)) {
        *LIFELINE.lock() = Some(lifeline);
    } else {
        log::debug(
            "cannot run /bin/sh, so only the launcher or the peer time-out will notice if this PE is killed",
        );
    }
}

pub(crate) fn stop_sentinel() {
    if let Some(lifeline) = LIFELINE.lock().take().filter(|_| !session::is_forked_child()) {
        // This fails only if the sentinel has been killed already.
        let _ = send_all(lifeline.as_fd(), b"\n");
    }
}

/// Starts `/bin/sh` with only three descriptors. `Command` would need a `fork` to close the others, and that copies
/// the program's globals.
fn run_shell(words: &[&str], input: RawFd, output: Option<RawFd>) -> bool {
    let words: Vec<CString> = words.iter().flat_map(|&word| CString::new(word)).collect();
    let arguments: Vec<*mut c_char> =
        words.iter().map(|word| word.as_ptr().cast_mut()).chain([null_mut()]).collect();
    let open = descriptors::list_directory("/proc/self/fd");
    let open = open.iter().filter_map(|name| name.to_str()?.parse::<RawFd>().ok());
    let mut child = 0;
    // SAFETY: the actions are initialized before use and destroyed after; both lists end in a null pointer.
    let code = unsafe {
        let mut actions = std::mem::zeroed();
        libc::posix_spawn_file_actions_init(&mut actions);
        libc::posix_spawn_file_actions_adddup2(&mut actions, input, libc::STDIN_FILENO);
        libc::posix_spawn_file_actions_adddup2(
            &mut actions,
            output.unwrap_or(libc::STDERR_FILENO),
            libc::STDOUT_FILENO,
        );
        for descriptor in open.filter(|&descriptor| descriptor > libc::STDERR_FILENO) {
            libc::posix_spawn_file_actions_addclose(&mut actions, descriptor);
        }
        let code = libc::posix_spawn(
            &mut child,
            c"/bin/sh".as_ptr(),
            &actions,
            null(),
            arguments.as_ptr(),
            [null_mut()].as_ptr(),
        );
        libc::posix_spawn_file_actions_destroy(&mut actions);
        code
    };
    if code == 0 {
        // The program's own SIGCHLD handler may reap the shell first.
        let _ = rustix::io::retry_on_intr(|| {
            rustix::process::waitpid(Pid::from_raw(child), WaitOptions::empty())
        });
    }
    code == 0
}

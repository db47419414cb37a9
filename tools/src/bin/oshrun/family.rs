//! The processes that PEs start in turn, such as the program behind a wrapper script.

use std::fs;

use rustix::io::Errno;
use rustix::process::{self, Pid, WaitOptions};

use crate::signals;

/// While it lives, the launcher adopts the job's orphans; dropping it kills all that remain.
pub struct Family {
    /// Children of a shell that became the launcher by `exec`, such as a `tee` for its output.
    strangers: Vec<Pid>,
}

impl Family {
    pub fn adopt() -> Self {
        let _ = process::set_child_subreaper(Some(process::getpid()));
        Self { strangers: children() }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        // Each death hands the launcher the next generation.
        loop {
            let mut members: Vec<Pid> = children();
            members.retain(|&child| {
                !self.strangers.contains(&child) && process::test_kill_process(child).is_ok()
            });
            if members.is_empty() {
                return;
            }
            members.iter().for_each(|&member| signals::send(member, libc::SIGKILL));
            for member in members {
                let _ = process::waitpid(Some(member), WaitOptions::empty());
            }
        }
    }
}

fn children() -> Vec<Pid> {
    let peek =
        process::WaitIdOptions::EXITED | process::WaitIdOptions::NOHANG | process::WaitIdOptions::NOWAIT;
    // The usual case, which needs no search.
    if matches!(process::waitid(process::WaitId::All, peek), Err(Errno::CHILD)) {
        return Vec::new();
    }
    all_processes().filter(|&candidate| parent_of(candidate) == Some(process::getpid())).collect()
}

fn all_processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

fn parent_of(process: Pid) -> Option<Pid> {
    let stat: Vec<u8> = fs::read(format!("/proc/{}/stat", process.as_raw_pid())).ok()?;
    // The fields after the name, which may itself hold anything.
    let fields: &[u8] = stat.rsplit(|&byte| byte == b')').next()?;
    Pid::from_raw(str::from_utf8(fields).ok()?.split_whitespace().nth(1)?.parse().ok()?)
}

//! What /proc says of another process.

use std::fs;

use rustix::process::Pid;

fn field(process: Pid, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.as_raw_pid())).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

pub fn has_handler(process: Pid, signal: i32) -> bool {
    let caught = field(process, "SigCgt:").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    caught.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Whether `process` is `ancestor`, or one of its descendants.
pub fn descends_from(process: Pid, ancestor: Pid) -> bool {
    let parent = |&child: &Pid| Pid::from_raw(field(child, "PPid:")?.parse().ok()?);
    std::iter::successors(Some(process), parent).any(|each| each == ancestor)
}

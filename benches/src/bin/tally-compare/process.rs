//! Runs one command under a time limit.

use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// How long a launcher gets to end its PEs.
const GRACE: Duration = Duration::from_secs(10);

pub struct Finished {
    pub stdout: String,
    pub elapsed: Duration,
    pub failure: Option<String>,
}

impl Finished {
    /// If the command failed, the first line of its errors, or else its status.
    pub fn complaint(&self) -> Option<String> {
        self.failure.as_ref()?.lines().take(2).last().map(str::to_owned)
    }
}

pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let start = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let process = Pid::from_child(&child);
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send((child.wait_with_output(), start.elapsed())));
    let end_with = |signal: Signal| {
        let _ = kill_process(process, signal);
        ended.recv_timeout(GRACE)
    };
    let ending =
        ended.recv_timeout(limit).or_else(|_| end_with(Signal::TERM)).or_else(|_| end_with(Signal::KILL));
    let (output, elapsed) =
        ending.with_context(|| format!("{command:?} left processes that would disturb the rest"))?;
    let Output { status, stdout, stderr } = output?;
    let failure = if elapsed > limit {
        Some(format!("did not finish within {limit:?}"))
    } else {
        (!status.success()).then(|| format!("{status}\n{}", String::from_utf8_lossy(&stderr).trim_end()))
    };
    Ok(Finished { stdout: String::from_utf8_lossy(&stdout).into_owned(), elapsed, failure })
}

pub fn confine_to_two_processors(command: &mut Command) -> Result<()> {
    let allowed = sched_getaffinity(None)?;
    let mut two = CpuSet::new();
    (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).take(2).for_each(|cpu| two.set(cpu));
    // SAFETY: the child makes one system call before exec.
    unsafe { command.pre_exec(move || Ok(sched_setaffinity(None, &two)?)) };
    Ok(())
}

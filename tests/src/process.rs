//! Runs a command under a time limit and accounts for every process that it starts.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::Outcome;

/// How long descendants may outlive the command before they count as left behind.
const LEFTOVER_GRACE: Duration = Duration::from_secs(10);

/// A started command. Dropping it kills the command and all of its descendants.
#[must_use]
pub struct Running {
    child: Child,
    command: String,
    /// An environment variable that marks the command's descendants, even if they change their group or parent.
    mark: String,
    stdout: File,
    stderr: File,
    started: Instant,
    limit: Duration,
}

/// Runs `command` to its end; panics if it outlasts `limit` or leaves a process behind.
#[track_caller]
pub fn run(command: &mut Command, limit: Duration) -> Outcome {
    start(command, limit).finish()
}

/// Starts `command` with its output captured.
#[track_caller]
pub fn start(command: &mut Command, limit: Duration) -> Running {
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    let description = format!("{command:?}");
    let mark = format!("TEST_MARK_{}_{}_", std::process::id(), STARTED.fetch_add(1, Ordering::Relaxed));
    let (stdout, stderr) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    command.env(&mark, "1").stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let started = Instant::now();
    let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {description}: {error}"));
    command.env_remove(&mark);
    Running { child, command: description, mark, stdout, stderr, started, limit }
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal, such as `libc::SIGTERM`, to the command alone.
    pub fn signal(&self, signal: i32) {
        kill_process(Pid::from_child(&self.child), Signal::from_named_raw(signal).unwrap()).unwrap();
    }

    /// Standard output so far.
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    /// Standard error so far.
    pub fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    /// Waits until `text` has appeared `times` times on standard output and error together.
    #[track_caller]
    pub fn wait_for_output(&mut self, text: &str, times: usize) {
        let mut seen = false;
        holds_by(self.started + self.limit, || {
            let ended = self.has_ended();
            seen = (self.stdout() + &self.stderr()).matches(text).count() >= times;
            seen || ended
        });
        assert!(seen, "{text:?} did not appear {times} times in {}", self.stop());
    }

    /// Waits for the end; panics past the time limit or if a process is left behind.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let ended = holds_by(self.started + self.limit, || self.has_ended());
        let outcome = self.stop();
        assert!(ended, "the time limit of {:?} ended {outcome}", self.limit);
        let clean = holds_by(Instant::now() + LEFTOVER_GRACE, || self.processes().is_empty());
        assert!(clean, "processes {:?} were left behind by {outcome}", self.processes());
        outcome
    }

    /// The ids of the command and of its living descendants.
    pub fn processes(&self) -> Vec<i32> {
        let is_marked = |id: &i32| {
            let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
            environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(self.mark.as_bytes()))
        };
        let entries = fs::read_dir("/proc").unwrap().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_marked).collect()
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    fn stop(&mut self) -> Outcome {
        let elapsed = self.started.elapsed();
        let _ = self.child.kill();
        let status = self.child.wait().unwrap();
        Outcome {
            status,
            stdout: self.stdout(),
            stderr: self.stderr(),
            elapsed,
            command: self.command.clone(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        holds_by(Instant::now() + LEFTOVER_GRACE, || {
            let living = self.processes();
            for pid in living.iter().filter_map(|&id| Pid::from_raw(id)) {
                let _ = kill_process(pid, Signal::KILL);
            }
            living.is_empty()
        });
    }
}

fn holds_by(deadline: Instant, mut condition: impl FnMut() -> bool) -> bool {
    let mut pause = Duration::from_millis(1);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        sleep(pause);
        pause = (pause + Duration::from_millis(1)).min(Duration::from_millis(20));
    }
    true
}

/// Reads the whole file without moving its offset, which the command's processes share.
fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

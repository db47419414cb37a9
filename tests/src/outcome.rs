//! What a finished command did.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

/// The result of a command. Its `Display` shows the command, its status and all of its output.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
    pub(crate) command: String,
}

impl Outcome {
    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        assert!(self.status.success(), "expected success of {self}");
        self
    }

    /// Asserts a non-zero status, and `text` on standard error.
    #[track_caller]
    pub fn assert_failure_with(&self, text: &str) -> &Self {
        assert!(
            !self.status.success() && self.stderr.contains(text),
            "expected a failure with {text:?} of {self}"
        );
        self
    }

    /// The lines of standard output, sorted, since PEs print in any order.
    pub fn sorted_lines(&self) -> Vec<&str> {
        let mut lines: Vec<&str> = self.stdout.lines().collect();
        lines.sort_unstable();
        lines
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { status, stdout, stderr, elapsed, command } = self;
        write!(formatter, "{command}\n{status} after {elapsed:.2?}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

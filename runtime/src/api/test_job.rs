//! Runs part of a `#[test]` as a job of several PEs.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::process::{Command, ExitCode, Stdio, Termination};
use std::time::Duration;
use std::{env, thread};

use super::{World, init};
use crate::base::log::report;
use crate::fatal::{PANIC_STATUS, fatal};

/// The variable that tells a PE which of the test's calls of `run` started it, counting from 0.
const JOB_NUMBER: &str = "_TALLY_TEST_JOB";
/// What a PE prints when it has passed. Without it, a job that never reached the closure would pass too.
const PASSED: &str = "tally: this PE has passed";
/// The launcher's time limit is longer by this much, so that the hang report comes first.
const REPORT_TIME: Duration = Duration::from_secs(5);
const LONGEST_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);

thread_local! {
    /// The calls of `run` so far. Each test has a thread of its own.
    static JOBS: Cell<usize> = const { Cell::new(0) };
}

/// A job on this machine for one `#[test]`, under `cargo test` or `cargo nextest`. It needs `oshrun` on `PATH`.
///
/// [`run`](Self::run) starts the test's executable again as each PE, with only this test selected. So tests can run in
/// parallel, and one that fails or hangs disturbs no other.
///
/// ```no_run
/// // In a function that is marked #[test]:
/// tally::TestJob::new(4).run(|world| {
///     assert_eq!(world.reduce_value(1, tally::Reduction::SUM), 4);
/// });
/// ```
#[derive(Clone, Debug)]
#[must_use = "a test job does nothing until it is run"]
pub struct TestJob {
    n_pes: usize,
    n_nodes: usize,
    time_limit: Duration,
}

impl TestJob {
    /// A job of `n_pes` on one node, with a time limit of a minute.
    pub fn new(n_pes: usize) -> Self {
        Self { n_pes, n_nodes: 1, time_limit: Duration::from_secs(60) }
    }

    /// Splits the PEs into nodes that reach each other only through the network, as `oshrun --virtual-nodes` does.
    pub fn virtual_nodes(self, n_nodes: usize) -> Self {
        Self { n_nodes, ..self }
    }

    /// Fails the test within a few seconds of this limit. If a PE has waited for all that time, the failure says what
    /// each PE waits for.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: limit.min(LONGEST_LIMIT), ..self }
    }

    /// Runs `body` on every PE, and finalizes. Like a test, it returns `()` or a `Result`.
    ///
    /// Call this on the test's own thread. Each PE first repeats what the test did before the call, apart from earlier
    /// jobs; only the test's own process goes on after it.
    ///
    /// # Panics
    /// With the output of all PEs, if one of them fails or the time runs out. `#[should_panic]` can expect that.
    #[track_caller]
    pub fn run<R: Termination>(&self, body: impl FnOnce(&World) -> R) {
        let number = JOBS.replace(JOBS.get() + 1).to_string();
        match env::var(JOB_NUMBER) {
            Err(_) => self.launch(&number),
            Ok(wanted) if wanted == number => run_as_pe(body),
            Ok(_) => {}
        }
    }

    #[track_caller]
    fn launch(&self, number: &str) {
        let output = match self.command().and_then(|mut oshrun| oshrun.env(JOB_NUMBER, number).output()) {
            Ok(output) => output,
            Err(cause) => {
                panic!("TestJob cannot start oshrun: {cause}; install tally-tools, and put it on PATH")
            }
        };
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let shown = String::from_iter(text.split_inclusive('\n').filter(|line| !is_noise(line)));
        assert!(
            output.status.success(),
            "the job of {} PEs failed ({}):\n{shown}",
            self.n_pes,
            output.status
        );
        assert!(
            text.matches(PASSED).count() == self.n_pes,
            "not every PE finished the closure; call TestJob::run on the test's own thread, and do not exit in it:\n{shown}"
        );
        print!("{shown}");
    }

    fn command(&self) -> std::io::Result<Command> {
        let mut oshrun = Command::new("oshrun");
        oshrun.args(["-n", &self.n_pes.to_string(), "--tag-output"]);
        if self.n_nodes != 1 {
            oshrun.args(["--virtual-nodes", &self.n_nodes.to_string()]);
        }
        // Tests that run in parallel would all be bound to the same cores.
        oshrun.args(["--bind-to", "none"]);
        oshrun.args(["--timeout", &(self.time_limit + REPORT_TIME).as_secs_f64().to_string()]);
        if env::var_os("TALLY_HANG_TIMEOUT").is_none() {
            oshrun.env("TALLY_HANG_TIMEOUT", self.time_limit.as_secs_f64().to_string());
        }
        // Inside an allocation, oshrun would hand the job to srun.
        oshrun.env_remove("SLURM_JOB_ID").stdin(Stdio::null()).arg(env::current_exe()?);
        // The test harness names a test's thread after it. A doctest, or a test without the harness, is `main`.
        match thread::current().name().unwrap_or("an unnamed thread") {
            "main" => oshrun.args(env::args_os().skip(1)),
            test => oshrun.args([test, "--exact", "--include-ignored", "--nocapture", "--quiet"]),
        };
        Ok(oshrun)
    }
}

/// Whether a line of the job's output is empty but for its PE's tag, or comes from the harness.
fn is_noise(line: &str) -> bool {
    let text = line.split_once(']').map_or(line, |(_, text)| text).trim();
    ["", "running 1 test", PASSED].contains(&text)
}

/// Never returns to the harness, which would judge `#[should_panic]` by this PE alone.
fn run_as_pe<R: Termination>(body: impl FnOnce(&World) -> R) -> ! {
    let world = init().unwrap_or_else(|cause| fatal("TestJob::run", cause));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| body(&world).report()));
    if outcome.ok() != Some(ExitCode::SUCCESS) {
        report(format_args!("the test {} failed", thread::current().name().unwrap_or_default()));
        world.exit_all(PANIC_STATUS);
    }
    world.finalize();
    println!("\n{PASSED}");
    std::process::exit(0)
}

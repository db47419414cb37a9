//! What must hold under every launcher.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use tally_tests::{Outcome, Running, compile_c, has_libfabric, libfabric2, run, staged, start};

pub const LIMIT: Duration = Duration::from_secs(120);
/// How soon a job must end after it loses a PE.
const PROMPTLY: Duration = Duration::from_secs(5);
pub const PES: usize = 4;

pub fn scenarios() -> PathBuf {
    compile_c("jobs/scenarios.c", &[])
}

/// The program that closes its standard streams, or has few descriptors.
pub fn descriptors() -> PathBuf {
    compile_c("jobs/descriptors.c", &["-pthread"])
}

/// The values of `TALLY_LIBFABRIC` for the system's libfabric and for 2.x, as far as they are installed.
pub fn libfabrics() -> impl Iterator<Item = PathBuf> {
    has_libfabric().then(|| PathBuf::from("libfabric.so.1")).into_iter().chain(libfabric2())
}

/// `flags` link an MPI library.
pub fn with_mpi(flags: &str) -> PathBuf {
    compile_c("jobs/with_mpi.c", &Vec::from_iter(flags.split_whitespace()))
}

/// A launcher's command for `PES` tasks, ready for the program's name, and the nodes that they are on.
pub struct Launch<'a> {
    pub command: &'a dyn Fn() -> Command,
    pub nodes: usize,
}

impl Launch<'_> {
    pub fn scenario(&self, words: &[&str]) -> Command {
        let mut command = (self.command)();
        command.arg(scenarios()).args(words);
        command
    }

    /// The same launcher, with its tasks dealt out to virtual nodes.
    pub fn on_virtual_nodes(&self, nodes: usize, check: impl FnOnce(&Launch)) {
        let script = format!("TALLY_VIRTUAL_NODE=$((${{PMI_RANK:-$PMIX_RANK}} % {nodes})) exec \"$@\"");
        let command = || {
            let mut command = (self.command)();
            command.env("FI_TCP_IFACE", "lo").env("FI_NET_IFACE", "lo").args(["sh", "-c", &script, "sh"]);
            command
        };
        check(&Launch { command: &command, nodes });
    }

    #[track_caller]
    pub fn greets(&self, words: &[&str]) {
        assert_greetings(&run(&mut self.scenario(words), LIMIT), PES, PES / self.nodes);
    }

    /// Makes one PE exit or crash while the others are busy with `activity`.
    #[track_caller]
    pub fn lose(&self, victim: usize, how: &str, activity: &str) -> Outcome {
        let mut command = self.scenario(&["lose", &victim.to_string(), how, activity]);
        ends_promptly_after(&mut command, |job| job.wait_for_output("leaving", 1))
    }

    #[track_caller]
    pub fn names_a_lost_pe(&self, victim: usize, how: &str, activity: &str, cause: &str) {
        let outcome = self.lose(victim, how, activity);
        let message = first_message(&outcome);
        assert!(message.contains(&format!("PE {victim}")) && message.contains(cause), "{outcome}");
        assert!(!outcome.status.success(), "{outcome}");
    }

    #[track_caller]
    pub fn exits_globally(&self, status: i32, activity: &str) {
        let outcome = self.lose(PES - 1, &format!("global{status}"), activity);
        assert_eq!(outcome.status.code(), Some(status), "{outcome}");
        assert_eq!(outcome.stdout.matches("buffered").count(), PES, "{outcome}");
        assert!(!outcome.stderr.contains("tally:"), "{outcome}");
    }

    #[track_caller]
    pub fn runs_and_ends_jobs(&self) {
        self.greets(&["again"]);
        run((self.command)().arg(descriptors()).args(["closed", "7", "0"]), LIMIT).assert_success();
        let report = run((self.command)().arg(staged("bin/oshinfo")).arg("--self-test"), LIMIT);
        assert!(report.assert_success().stdout.contains(&format!("all {} pairs", PES * PES)), "{report}");
        let outcome = run(&mut self.scenario(&["return", "50"]), LIMIT);
        assert_eq!(outcome.assert_success().stdout, "outlasted 0\n");
        self.exits_globally(0, "barrier");
        self.exits_globally(7, "compute");
        self.names_a_lost_pe(2, "segv", "barrier", "SIGSEGV");
    }

    /// The harness fails the test if a PE stays behind.
    #[track_caller]
    pub fn leaves_nothing_when_killed(&self) {
        let mut job = start(&mut self.scenario(&["forever", "compute"]), LIMIT);
        job.wait_for_output("ready", PES);
        job.signal(libc::SIGKILL);
        assert_eq!(job.finish().status.code(), None);
    }

    /// `flags` link an MPI library. In each order, M and S initialize MPI and OpenSHMEM, and m and s finalize them.
    #[track_caller]
    pub fn runs_beside_mpi(&self, flags: &str, orders: &[&str]) {
        let program = with_mpi(flags);
        for order in orders {
            let outcome = run((self.command)().arg(&program).arg(order), LIMIT);
            let expected = format!("same number, {PES} ranks, {PES} PEs\n");
            assert_eq!(outcome.assert_success().stdout.matches(&expected).count(), PES, "{outcome}");
        }
    }
}

#[track_caller]
pub fn ends_promptly_after(command: &mut Command, event: impl FnOnce(&mut Running)) -> Outcome {
    let started = Instant::now();
    let mut job = start(command, LIMIT);
    event(&mut job);
    let before = started.elapsed();
    let outcome = job.finish();
    assert!(outcome.elapsed < before + PROMPTLY, "the loss came after {before:?} in {outcome}");
    outcome
}

/// The first line from the runtime or from oshrun.
pub fn first_message(outcome: &Outcome) -> &str {
    outcome
        .stderr
        .lines()
        .find(|line| line.starts_with("tally:") || line.starts_with("oshrun:"))
        .unwrap_or("")
}

#[track_caller]
pub fn assert_greetings(outcome: &Outcome, n_pes: usize, per_node: usize) {
    let mut expected: Vec<String> =
        (0..n_pes).map(|pe| format!("PE {pe} of {n_pes} shares memory with {per_node}")).collect();
    expected.sort_unstable();
    assert_eq!(outcome.assert_success().sorted_lines(), expected, "{outcome}");
    assert!(!outcome.stderr.contains("tally:"), "{outcome}");
}

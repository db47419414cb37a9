//! Every way for a job to end.

use super::*;

/// Each PE has a child, and both ignore SIGTERM.
const STUBBORN: &str = "trap '' TERM; sleep 1000 & echo ready; wait";

fn started(job: Job) -> Running {
    let mut running = job.start();
    running.wait_for_output("ready", 2);
    running
}

#[test]
fn abort_gives_its_status_after_all_output() {
    for status in [0, 7] {
        let text = format!(
            r#"pmi barrier_in; ((PMI_RANK)) && seq 20000 && pmi "abort exitcode={status}"; sleep 1000"#
        );
        let outcome = script(&text).run();
        assert_status(&outcome, status);
        assert_eq!((outcome.stdout.lines().count(), outcome.stderr.as_str()), (20000, ""));
    }
}

#[test]
fn a_killed_pe_is_named_and_the_rest_are_ended() {
    let text = format!(
        "trap '' TERM; pmi barrier_in; ((PMI_RANK == 2)) && echo last words >&2 && kill -KILL $$; {STUBBORN}"
    );
    let outcome = script(&text).pes(3).run();
    assert_status(&outcome, 137);
    assert_eq!(outcome.stderr, "last words\noshrun: PE 2 was killed by signal 9 (Killed)\n");
}

#[test]
fn a_failing_pe_gives_its_status() {
    let outcome = script("((PMI_RANK)) && exit 5; sleep 1000").run();
    assert_status(outcome.assert_failure_with("PE 1 exited with status 5"), 5);
}

#[test]
fn a_pe_that_never_joins_does_not_hang_the_others() {
    script("((PMI_RANK)) || pmi barrier_in").run().assert_failure_with("PE 1 exited while other PEs wait");
}

#[test]
fn an_unknown_request_ends_the_job() {
    script("pmi spawn").run().assert_failure_with("\"cmd=spawn\"");
}

#[test]
fn the_timeout_ends_the_job() {
    assert_status(
        script(STUBBORN).options(["--timeout", "200ms"]).run().assert_failure_with("--timeout"),
        124,
    );
}

#[test]
fn signals_are_passed_on() {
    let text =
        "trap 'echo USR2' USR2; trap 'echo TERM; exit' TERM; sleep 1000 & echo ready; while :; do wait; done";
    let mut running = started(script(text));
    running.signal(libc::SIGUSR2);
    running.wait_for_output("USR2", 2);
    running.signal(libc::SIGTERM);
    let outcome = running.finish();
    assert_status(&outcome, 143);
    assert_eq!(outcome.stdout.matches("TERM").count(), 2, "{outcome}");
}

#[test]
fn a_killed_launcher_leaves_no_pe_and_no_child_of_one() {
    let running = started(script(STUBBORN));
    assert!(running.processes().len() >= 5);
    running.signal(libc::SIGKILL);
    assert_eq!(running.finish().status.code(), None);
}

#[test]
fn output_with_nowhere_to_go_ends_the_job() {
    assert_status(&in_shell("set -o pipefail; $0 -n 2 yes | head -1"), 141);
    in_shell("$0 -n 2 yes > /dev/full").assert_failure_with("No space left");
}

#[test]
fn a_reader_that_has_stalled_does_not_outlast_the_timeout() {
    let outcome = in_shell(
        "cd $(mktemp -d); mkfifo pipe; exec 3<>pipe; rm -r $PWD; cd /; $0 -n 2 --timeout 300ms yes >&3",
    );
    assert_status(outcome.assert_failure_with("still unread"), 124);
}

#[test]
fn a_report_is_asked_of_pe_0_only_and_only_once_it_listens() {
    const IDLE: &str = "sleep 1000 & echo ready; while :; do wait; done";
    let listen = "trap 'echo report from $PMI_RANK' USR1";
    for (setup, answer) in [
        (listen.to_owned(), "has not started Tally"),
        (r#"pmi "$init""#.to_owned(), "has not started Tally"),
        (format!(r#"{listen}; pmi "$init""#), "report from 0"),
        // Behind a wrapper that stays as the parent.
        (format!(r#"({listen}; pmi "$init"; {IDLE})"#), "report from 0"),
    ] {
        let mut running = started(script(&format!("{setup}; {IDLE}")));
        running.signal(libc::SIGUSR1);
        running.wait_for_output(answer, 1);
        running.signal(libc::SIGTERM);
        let outcome = running.finish();
        assert_status(&outcome, 143);
        assert!(!outcome.stdout.contains("report from 1"), "{outcome}");
    }
}

//! Checking mode, hang reports, the profile and the settings, as a user meets them.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tally_tests::{Job, Outcome, compile_c, repository};

fn states() -> PathBuf {
    compile_c("diagnostics/states.c", &["-pthread"])
}

/// The job must fail with a message that has all of `words`, and names the source line that is marked for the
/// scenario.
fn assert_caught(scenario: &str, words: &[&str]) {
    let source = std::fs::read_to_string(repository().join("tests/c/diagnostics/misuse.c")).unwrap();
    let is_marked = |line: &str| {
        line.rsplit_once("/* ").is_some_and(|(_, marks)| marks.split(' ').any(|mark| mark == scenario))
    };
    let line = source.lines().skip(1).position(is_marked).unwrap() + 2;
    let program = compile_c("diagnostics/misuse.c", &["-g", "-O0", "-pthread"]);
    let outcome = Job::new(program).pes(2).env("TALLY_CHECK", "ON").arg(scenario).run();
    for word in words.iter().copied().chain([format!("misuse.c:{line}").as_str()]) {
        outcome.assert_failure_with(word);
    }
}

#[test]
fn checking_catches_bad_buffers() {
    assert_caught(
        "past-the-block",
        &["PE 1: shmem_long_put: dest runs 8 bytes past the end of its block of 80"],
    );
    assert_caught("strided-past-the-block", &["PE 1: shmem_long_iget: source runs 24 bytes past"]);
    assert_caught("collective-past-the-block", &["shmem_long_fcollect: dest runs 16 bytes past"]);
    assert_caught("freed", &["PE 1: shmem_long_atomic_inc", "it was freed"]);
    assert_caught("wait-on-freed", &["PE 1: shmem_long_wait_until", "it was freed"]);
    assert_caught("misaligned", &["PE 1: shmem_put64", "misaligned"]);
    assert_caught("zero-stride", &["PE 1: shmem_long_iput: a stride is below 1"]);
    assert_caught("overlap", &["PE 1: shmem_long_put: dest and source overlap"]);
    assert_caught("signal-in-data", &["PE 1: shmem_putmem_signal: dest and sig_addr overlap"]);
    assert_caught("changed-source", &["PE 1: shmem_quiet: the source of shmem_long_put_nbi", "was changed"]);
}

#[test]
fn checking_catches_stale_handles_and_broken_promises() {
    assert_caught("stale-context", &["PE 1: shmem_ctx_long_p: the context has been destroyed"]);
    assert_caught("stale-team", &["PE 1: shmem_team_sync", "destroyed"]);
    assert_caught("relock", &["PE 1: shmem_set_lock"]);
    assert_caught("dirty-psync", &["PE 1: shmem_barrier", "pSync"]);
    assert_caught("funneled", &["PE 1: shmem_ctx_long_p: called from a second thread"]);
    assert_caught("serialized", &["PE 1: shmem_long_wait_until: called by two threads at once"]);
    assert_caught("private-context", &["PE 1: shmem_ctx_long_p: the context is private"]);
    assert_caught(
        "serialized-context",
        &["PE 1: shmem_ctx_long_p: two threads are using a serialized context"],
    );
    assert_caught("two-threads-in-a-collective", &["PE 1: shmem_team_sync", "thread"]);
}

#[test]
fn checking_shows_both_sides_of_a_disagreement() {
    assert_caught("heap-size", &["shmem_malloc", "100", "101"]);
    assert_caught("root", &["shmem_long_broadcast", "root", "PE 0", "PE 1"]);
    assert_caught("order", &["shmem_barrier_all", "shmem_free"]);
}

#[test]
fn checking_raises_no_false_alarm_on_the_transport_program() {
    for nodes in [1, 2] {
        let job = Job::new(env!("CARGO_BIN_EXE_transport")).pes(2).nodes(nodes).args(["all", "1048576"]);
        assert_eq!(job.env("TALLY_CHECK", "1").run().assert_success().stderr, "");
    }
}

#[test]
fn a_hang_ends_the_job_with_one_report_of_every_pe() {
    for nodes in [1, 2] {
        let outcome =
            Job::new(states()).pes(4).nodes(nodes).arg("stuck").env("TALLY_HANG_TIMEOUT", "2").run();
        outcome.assert_failure_with("PEs 0-2 in shmem_barrier_all, missing PE 3\n");
        outcome.assert_failure_with("PE 3 in shmem_long_wait_until for == 42, sees 0\n");
        assert_eq!(outcome.stderr.matches("made no progress").count(), 1, "{}", outcome.stderr);
    }
}

fn hang(nodes: usize, arguments: &[&str]) -> Outcome {
    let job = Job::new(states()).nodes(nodes).args(arguments).time_limit(Duration::from_secs(40));
    job.env("TALLY_HANG_TIMEOUT", "1s").run()
}

#[test]
fn a_hang_is_reported_whatever_other_threads_wait_for() {
    for scenario in ["two_stuck_threads", "stuck_beside_a_busy_wait"] {
        hang(1, &[scenario]).assert_failure_with("in shmem_long_wait_until for == 42, sees 0\n");
    }
}

#[test]
fn a_hang_on_a_stopped_pe_shows_the_counts() {
    let outcome = hang(2, &["stopped", "1"]);
    outcome.assert_failure_with("PE 0 in shmem_quiet on a context with ");
    outcome.assert_failure_with("completed, waiting on PE 1\n");
    outcome.assert_failure_with("PE 1 not answering");
}

#[test]
fn a_hang_is_reported_when_the_way_to_a_stopped_pe_is_full() {
    for pe in ["0", "1"] {
        let outcome = hang(2, &["stopped_and_flooded", pe]);
        outcome.assert_failure_with("in shmem_long_atomic_inc for ");
        outcome.assert_failure_with(&format!("PE {pe} not answering"));
    }
}

#[test]
fn sigusr1_reports_and_the_job_goes_on() {
    for nodes in [1, 2] {
        let directory = tempfile::tempdir().unwrap();
        let release = directory.path().join("release");
        let mut job = Job::new(states()).pes(3).nodes(nodes).arg("stuck").arg(&release).start();
        job.wait_for_output("waiting", 1);
        let expected = "PEs 0-1 in shmem_barrier_all, missing PE 2\n  PE 2 not waiting in the library";
        let has_reported = (0..100).any(|_| {
            job.signal(libc::SIGUSR1);
            std::thread::sleep(Duration::from_millis(200));
            job.stderr().contains(expected)
        });
        assert!(has_reported, "{}", job.stderr());
        std::fs::write(release, "").unwrap();
        job.finish().assert_success();
    }
}

fn profile(job: Job) -> (Outcome, Value, String) {
    let directory = tempfile::tempdir().unwrap();
    let outcome = job.env("TALLY_PROFILE", directory.path().join("run.1")).run();
    let read = |name: &str| std::fs::read_to_string(directory.path().join(name)).unwrap();
    let profile =
        serde_json::from_str(&read("run.1.json")).unwrap_or_else(|_| panic!("no profile of {outcome}"));
    (outcome, profile, read("run.1.html"))
}

#[test]
fn the_profile_accounts_for_every_byte_and_call() {
    let job = Job::new(states()).pes(4).nodes(2).args(["traffic", "<script>alert(\"&\")</script>"]);
    let (outcome, profile, page) = profile(job);
    outcome.assert_success();
    assert_eq!(profile["format_version"], 1);
    let paths = |pe: usize| {
        ["shm_bytes", "packed_bytes", "direct_bytes"].map(|path| profile["pes"][pe][path].as_u64().unwrap())
    };
    assert_eq!(
        [paths(0), paths(1), paths(2)],
        [[808 + (1 << 18), 0, 0], [8, 800, 1 << 18], [800 + (1 << 18), 8, 0]]
    );
    let second = &profile["pes"][2];
    assert_eq!(
        second["targets"],
        json!([{"pe": 0, "operations": 1, "bytes": 8}, {"pe": 3, "operations": 101, "bytes": 800 + (1 << 18)}])
    );
    assert_eq!(
        second["sizes"],
        json!([{"from_bytes": 8, "operations": 101}, {"from_bytes": 1 << 18, "operations": 1}])
    );
    assert_eq!(
        [&second["routines"]["shmem_long_p"]["calls"], &second["routines"]["shmem_barrier_all"]["calls"]],
        [100, 1]
    );
    assert!(second["wait_ns"].as_u64().unwrap() > 0);
    assert_eq!(page.matches("<svg").count(), 5);
    assert!(
        page.contains("&lt;script&gt;alert(&quot;&amp;&quot;)")
            && !page.contains("<script")
            && !page.contains("http")
    );
}

#[test]
fn a_program_that_never_finalizes_is_profiled_whatever_its_status() {
    for status in [0, 3] {
        let (outcome, profile, _) =
            profile(Job::new(states()).arg("traffic_then_exit").arg(status.to_string()));
        assert!(outcome.status.code() == Some(status) && !outcome.stderr.contains("warning"), "{outcome}");
        assert_eq!(profile["pes"][1]["routines"]["shmem_long_p"]["calls"], 100);
    }
}

#[test]
fn an_unwritable_profile_is_reported_at_start_up() {
    let outcome = Job::new(states()).pes(2).arg("stuck").env("TALLY_PROFILE", "/no/such/directory/run").run();
    outcome.assert_failure_with("TALLY_PROFILE: cannot write \"/no/such/directory/run.json\"");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn settings_explain_themselves() {
    let job = || Job::new(states()).pes(2).arg("nothing");
    job()
        .env("TALLY_HANG_TIMEOUT", "soon")
        .run()
        .assert_failure_with("TALLY_HANG_TIMEOUT=\"soon\" is malformed");
    let outcome =
        job().env("TALLY_CHEK", "1").env("SHMEM_INFO", "0").env("SHMEM_SYMMETRIC_SIZE", "2 GiB").run();
    assert_eq!(outcome.assert_success().stderr.matches("the nearest is TALLY_CHECK").count(), 1);
    assert_eq!(outcome.stdout.matches("SHMEM_SYMMETRIC_SIZE = \"2 GiB\"").count(), 1);
}

#[test]
fn the_manual_has_the_table_of_settings() {
    let page = std::fs::read_to_string(repository().join("docs/settings.md")).unwrap();
    assert!(
        page.contains(&tally::raw::settings::markdown()),
        "paste in the output of oshinfo --settings-markdown"
    );
}

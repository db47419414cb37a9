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
    assert_caught("freed-source", &["PE 1: shmem_quiet: the source of shmem_long_put_nbi", "was freed"]);
    assert_caught(
        "into-the-next-block",
        &["PE 1: shmem_long_p: dest runs 8 bytes past the end of its block of 8192"],
    );
    for scenario in ["running-source", "ended-source"] {
        assert_caught(
            scenario,
            &["the source of shmemx_broadcastmem_nb", "was changed before the collective"],
        );
    }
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
    assert_caught(
        "mixed-forms",
        &["PE 1 has started a non-blocking collective, but PE 0 called shmem_team_sync"],
    );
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

/// `states.c` with debug information, and `FILE:LINE` of the first line there that holds each text.
fn states_with_lines<const N: usize>(texts: [&str; N]) -> (Job, [String; N]) {
    let source = std::fs::read_to_string(repository().join("tests/c/diagnostics/states.c")).unwrap();
    let place =
        |text: &str| format!("states.c:{}", source.lines().position(|line| line.contains(text)).unwrap() + 1);
    (Job::new(compile_c("diagnostics/states.c", &["-g", "-pthread"])), texts.map(place))
}

#[test]
fn a_hang_report_gives_the_line_and_what_is_awaited() {
    let (job, [global, block, counter]) =
        states_with_lines(["(&other_flag, SHMEM_CMP_NE", "(&block[2]", "_wait(done"]);
    for nodes in [1, 2] {
        let outcome =
            job.clone().pes(4).nodes(nodes).arg("stuck_on_counters").env("TALLY_HANG_TIMEOUT", "1").run();
        for text in [
            format!("{global}, on the variable `other_flag`\n"),
            format!("{block}, on byte 16 of a heap block of 32 bytes\n"),
            "sees 0; it counts shmemx_team_sync_nb\n".into(),
            format!("{counter}, missing PEs 0-1, 3 from the collective\n"),
            "sees 0; it counts shmemx_putmem_triggered to PE 0, whose trigger has not reached 5\n".into(),
        ] {
            outcome.assert_failure_with(&text);
        }
    }
}

#[test]
fn a_crash_prints_a_backtrace() {
    let (job, [crash, abort, null, wild, caller]) =
        states_with_lines(["\"crash\"", "abort()", "null call", "wild call", "if (me == last) end_badly"]);
    for (pes, trouble, line) in [
        (1, "crash", &crash),
        (3, "crash", &crash),
        (2, "abort", &abort),
        (2, "null call", &null),
        (2, "wild call", &wild),
    ] {
        let outcome = job.clone().pes(pes).args(["traffic_then_trouble", trouble]).run();
        outcome.assert_failure_with(&format!("tally: PE {}: backtrace:\n  #0 ", pes - 1));
        let has_frame = |function, place| {
            outcome.stderr.lines().any(|frame| frame.contains(function) && frame.ends_with(place))
        };
        assert!(
            has_frame(" end_badly at ", line) && has_frame(" traffic_then_trouble at ", &caller),
            "{outcome}"
        );
    }
}

#[test]
fn a_crash_that_leaves_malloc_locked_prints_bare_addresses() {
    let outcome = Job::new(compile_c("diagnostics/crash_in_malloc.c", &["-O0", "-pthread"])).pes(1).run();
    outcome.assert_failure_with("PE 0 crashed with SIGSEGV").assert_failure_with("(malloc+0x");
}

#[test]
fn a_stack_overflow_prints_a_backtrace() {
    let (job, [recursion]) = states_with_lines(["descend(frame)"]);
    job.args(["traffic_then_trouble", "overflow"])
        .run()
        .assert_failure_with(&format!("{recursion}\n  #9 descend"));
}

#[test]
fn the_stack_for_crashes_has_room_for_the_programs_handlers() {
    Job::new(states()).arg("large_handler").run().assert_success();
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
    profile_in(&tempfile::tempdir().unwrap(), job)
}

/// The spans of a job's timeline, and its profile.
fn timeline(job: Job) -> (Vec<Value>, Value) {
    let directory = tempfile::tempdir().unwrap();
    let (_, profile, _) = profile_in(&directory, job);
    let trace: Value =
        serde_json::from_slice(&std::fs::read(directory.path().join("run.1.trace.json")).unwrap()).unwrap();
    (
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").cloned().collect(),
        profile,
    )
}

fn profile_in(directory: &tempfile::TempDir, job: Job) -> (Outcome, Value, String) {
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
fn a_job_that_ends_early_is_profiled() {
    for (trouble, nodes) in
        [("crash", 1), ("crash", 3), ("error", 2), ("global_exit", 2), ("hang", 1), ("hang", 2)]
    {
        let job = Job::new(states()).pes(3).nodes(nodes).args(["traffic_then_trouble", trouble]);
        let (spans, profile) = timeline(job.env("TALLY_HANG_TIMEOUT", "2"));
        assert_eq!(profile["ended_early"], true);
        (0..3).for_each(|pe| {
            assert_eq!(profile["pes"][pe]["routines"]["shmem_long_p"]["calls"], 100, "{trouble}")
        });
        let is_stuck = |span: &Value| {
            span["name"] == "shmem_long_wait_until for == 42, sees 0" && span["dur"].as_f64() > Some(1e6)
        };
        assert_eq!(spans.iter().any(is_stuck), trouble == "hang");
    }
}

#[test]
fn the_profile_counts_a_triggered_operation_when_it_leaves() {
    let (_, profile, _) = profile(Job::new(states()).arg("triggered_traffic"));
    assert_eq!(profile["pes"][0]["targets"], json!([{"pe": 1, "operations": 1, "bytes": 8}]));
}

#[test]
fn the_timeline_shows_who_waits_and_stays_small() {
    let (spans, profile) = timeline(Job::new(states()).arg("traffic"));
    assert_eq!(profile["ended_early"], false);
    let barrier = |process: u32| {
        spans.iter().find(|span| span["pid"] == process && span["name"] == "shmem_barrier_all").unwrap()
    };
    let (early, late) = (barrier(1), barrier(2));
    assert!(
        early["ts"].as_f64() < late["ts"].as_f64() && early["dur"].as_f64() > late["dur"].as_f64(),
        "{early} {late}"
    );

    let (spans, _) = timeline(Job::new(states()).arg("many_calls"));
    assert!(spans.len() <= 2 * 8192);
    assert_eq!(spans.iter().map(|span| span["args"]["calls"].as_u64().unwrap()).sum::<u64>(), 600_000);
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

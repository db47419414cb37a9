//! Every operation works on a registered buffer, by every path.

use tally_tests::{Job, compile_c, has_libfabric, strict, verbs};

const ANYWHERE: [&str; 4] = ["transfers", "atomics", "ordering", "collectives"];

fn job() -> Job {
    Job::new(compile_c("embedding/buffers.c", &["-O1"])).pes(3)
}

fn every_operation() -> Job {
    job().args(ANYWHERE).args(["locks", "reuse", "local_sides", "sync_arrays"])
}

#[test]
fn on_one_node_and_over_tcp() {
    for nodes in 1..=3 {
        assert_eq!(every_operation().nodes(nodes).run().assert_success().stderr, "");
    }
}

#[test]
fn where_each_pe_has_a_core_to_help_with_long_copies() {
    assert_eq!(every_operation().arg("one_way").pes(2).run().assert_success().stderr, "");
}

#[test]
fn with_their_pages_shared() {
    for nodes in [1, 2] {
        let job = every_operation().arg("shared_pages").nodes(nodes).env("TALLY_SHARE_BUFFERS", "on");
        assert_eq!(job.run().assert_success().stderr, "");
    }
}

#[test]
fn unregistering_sends_what_the_buffers_words_have_made_due() {
    job().arg("due_triggers").run().assert_success();
}

#[test]
fn a_job_leaves_private_buffers_and_free_locks_to_the_next() {
    for sharing in ["off", "on"] {
        job().arg("second_job").env("TALLY_SHARE_BUFFERS", sharing).run().assert_success();
    }
}

#[test]
fn where_the_kernel_may_not_copy() {
    if has_libfabric() {
        every_operation().env("TALLY_LOCAL", "ofi:shm").run().assert_success();
    }
}

#[test]
fn on_adapters_that_pin_their_windows() {
    for profile in ["efa", "cxi"] {
        let Some(job) = strict::on(profile, every_operation().nodes(2)) else { return };
        assert!(strict::total(job.run().assert_success(), "rma") > 0);
    }
    if let Some(machine) = verbs::Machine::new() {
        machine.run_job(every_operation().env("TALLY_ATOMICS", "nic"), "ib0").assert_success();
    }
}

#[test]
fn under_the_checker_the_race_detector_and_chaos() {
    let job = Job::new(compile_c("embedding/buffers.c", &["--races", "-g"])).pes(3).nodes(2);
    job.clone().args(ANYWHERE).env("TALLY_CHECK", "1").env("TALLY_CHAOS", "1").run().assert_success();
    job.clone()
        .arg("race")
        .run()
        .assert_failure_with("race on byte 16 of a registered buffer, registered at ");
    job.arg("hang")
        .env("TALLY_HANG_TIMEOUT", "1")
        .run()
        .assert_failure_with("on byte 8 of a registered buffer");
}

#[test]
fn a_bad_buffer_is_refused_on_every_pe_with_one_message() {
    let outcome = job().arg("refusals").run();
    for cause in [
        "bytes = 8",
        "on PE 1, the buffer is NULL",
        "needs no registration",
        "overlaps",
        "not writable",
        "at most 1023",
    ] {
        assert_eq!(outcome.assert_success().stderr.matches(cause).count(), 1, "{cause}: {outcome}");
    }
}

#[test]
fn nothing_reaches_beyond_a_buffer_or_its_registration() {
    job().arg("overrun").run().assert_failure_with("runs past the end of its registered buffer");
    job().arg("late_put").run().assert_failure_with("is not in symmetric memory");
}

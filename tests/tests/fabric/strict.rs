//! The rules of providers whose hardware is absent, as the stand-in enforces them.

use tally_tests::Outcome;

use crate::stand_in::{on, total};
use crate::{EVERY_SCENARIO, direct};

fn passes(profile: &str, scenarios: &[&str]) -> Option<Outcome> {
    let outcome = on(profile, direct())?.args(scenarios).run();
    outcome.assert_success();
    assert_eq!(total(&outcome, "open"), 0, "{profile} is not wholly closed");
    Some(outcome)
}

#[test]
fn local_buffers_of_every_kind_pass_through_buffers_that_are_registered_once() {
    for profile in ["efa", "efa-direct", "cxi", "verbs;ofi_rxm", "notify"] {
        let Some(outcome) = passes(profile, &EVERY_SCENARIO) else { return };
        assert!(total(&outcome, "local_regions") > 2 && total(&outcome, "pinnings") == 0, "{outcome}");
    }
}

#[test]
fn nothing_is_registered_that_is_not_asked_for() {
    for profile in ["psm3", "opx", "tcp;ofi_rxm"] {
        let Some(outcome) = passes(profile, &EVERY_SCENARIO) else { return };
        // Three scenarios register one range each, on two PEs.
        assert_eq!(
            [total(&outcome, "local_regions"), total(&outcome, "remote_regions")],
            [0, 6],
            "{profile}"
        );
    }
}

#[test]
fn a_failed_transfer_is_named_by_queue_and_by_counter() {
    for profile in ["efa-direct", "cxi", "verbs;ofi_rxm", "tcp;ofi_rxm"] {
        passes(profile, &["failure"]);
    }
}

#[test]
fn an_adapter_whose_link_is_down_carries_nothing() {
    let Some(job) = on("cxi", direct()) else { return };
    let outcome = job.env("TEST_STRICT_DOWN", "nic0").arg("window").run();
    assert!(total(outcome.assert_success(), "nic1_bytes") > 0 && !outcome.stderr.contains("nic0_bytes"));
}

#[test]
fn a_withdrawn_range_refuses_a_write() {
    for profile in ["efa", "cxi"] {
        passes(profile, &["withdrawn"]);
    }
}

#[test]
fn a_provider_that_refuses_a_counter_completes_on_its_queue() {
    let Some(job) = on("tcp;ofi_rxm", direct()) else { return };
    let outcome = job.env("TEST_STRICT_FAIL", "fi_cntr_open").args(["window", "failure"]).run();
    assert!(outcome.assert_success().stdout.contains("completing on its queue"));
}

#[test]
fn a_transfer_that_cannot_be_registered_is_declined_with_one_warning() {
    let Some(job) = on("efa-direct", direct()) else { return };
    let outcome =
        job.env("TALLY_ADAPTERS", "1").env("TEST_STRICT_LOCKED_BYTES", "1300000").arg("declined").run();
    let warnings: Vec<&str> =
        outcome.assert_success().stderr.lines().filter(|line| line.contains("PE 1: warning")).collect();
    let [warning] = warnings[..] else { panic!("{}", outcome.stderr) };
    assert!(
        warning.contains("512 KiB for bounce buffers") && warning.contains("locked-memory limit is"),
        "{warning}"
    );
}

#[test]
fn too_little_locked_memory_on_one_pe_ends_all_with_the_need_and_the_limit() {
    let Some(job) = on("efa", direct().pes(3)) else { return };
    job.env("TEST_STRICT_LOCKED_BYTES", "32768")
        .env("TEST_STRICT_PE", "2")
        .run()
        .assert_failure_with("cannot register 64 KiB for packet buffers")
        .assert_failure_with("locked-memory limit is");
}

#[test]
fn a_start_that_fails_at_any_step_on_one_pe_releases_everything_on_all() {
    let calls = "fi_fabric fi_domain fi_av_open fi_cq_open fi_endpoint fi_ep_bind fi_enable fi_getname fi_av_insert none";
    for call in calls.split(' ') {
        for profile in ["efa-direct", "cxi"] {
            let Some(job) = on(profile, direct()) else { return };
            let outcome = job.env("TEST_STRICT_FAIL", call).env("TEST_STRICT_PE", "1").arg("teardown").run();
            assert_eq!(total(outcome.assert_success(), "open"), 0, "{profile} after {call}");
            assert_eq!(total(&outcome, "rma") > 0, call == "none", "{profile} after {call}");
        }
    }
}

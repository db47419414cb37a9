//! The stand-in's imitations of real nodes: AWS p5 and hpc7g, and Slingshot.

use tally_tests::{Job, Outcome};

use crate::direct;
use crate::jobs::scenarios;
use crate::stand_in::{on_machine, total};

/// What the `fabric` program prints, which ends with the limits that all PEs have agreed on.
fn limits(job: Job) -> String {
    let outcome = job.arg("limits").run();
    let mut lines = outcome.assert_success().sorted_lines();
    lines.retain(|line| line.starts_with("Limits"));
    assert!(lines.len() == 2 && lines[0] == lines[1], "{outcome}");
    outcome.stdout.clone()
}

fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in {text}");
}

fn passes(job: Job) -> Outcome {
    let outcome = job.run();
    assert_eq!(total(outcome.assert_success(), "open"), 0, "{outcome}");
    outcome
}

#[test]
fn p5_takes_efa_direct_whose_immediates_use_up_receives_and_which_lets_a_thread_sleep() {
    let Some(job) = on_machine("p5", None, direct()) else { return };
    let printed = limits(job.args(["arrivals"; 4]).args(["packets", "idle"]));
    assert_has(&printed, &["ofi:efa-direct", "is_ordered: false", "needs_target_polling: false"]);
}

#[test]
fn efa_reports_arrivals_only_if_every_pe_can_bound_them() {
    let Some(job) = on_machine("p5", Some("efa"), direct()) else { return };
    limits(job.arg("arrivals"));
    let script = r#"[ "$PMI_RANK" = 0 ] || export TEST_STRICT_VERSION=2.3; exec "$0" "$@""#;
    let mixed = Job::new("sh").nodes(2).args(["-c", script, env!("CARGO_BIN_EXE_fabric")]);
    let Some(job) = on_machine("p5", Some("efa"), mixed) else { return };
    assert_has(&limits(job), &["reports_arrivals: false"]);
}

#[test]
fn efa_keeps_out_of_the_node_without_the_option_for_that() {
    let Some(job) = on_machine("p5", None, direct().env("TEST_STRICT_VERSION", "1.18")) else { return };
    assert_has(&limits(job.arg("window")), &["ofi:efa on"]);
}

#[test]
fn an_error_on_efas_event_queue_ends_the_job_with_its_cause() {
    for provider in ["efa", "efa-direct"] {
        let Some(job) = on_machine("p5", Some(provider), scenarios().arg("third_party")) else { return };
        job.env("TEST_STRICT_FAIL", "event")
            .env("TEST_STRICT_PE", "1")
            .run()
            .assert_failure_with("the provider failed: Input/output error");
    }
}

#[test]
fn hpc7g_starts_efa_direct_with_messages_alone() {
    let Some(job) = on_machine("hpc7g", Some("efa-direct"), direct()) else { return };
    assert_has(&limits(job.arg("packets")), &[&format!("rdma_from: {}", usize::MAX)]);
}

#[test]
fn hpc7g_reads_with_the_device_and_packs_what_it_would_emulate() {
    let Some(job) = on_machine("hpc7g", None, direct()) else { return };
    assert_has(&limits(job.arg("arrivals")), &["ofi:efa on", "needs_target_polling: true"]);
    let Some(job) = on_machine("hpc7g", None, scenarios().pes(2).nodes(2)) else { return };
    // Under chaos no transfer would be alone.
    let outcome = passes(job.arg("lone_transfers").env("TALLY_CHAOS", ""));
    assert!(total(&outcome, "small_reads") > 0 && total(&outcome, "emulated_writes") == 0, "{outcome}");
}

#[test]
fn slingshot_pins_nothing_for_one_operation_and_lets_a_thread_sleep() {
    let Some(job) = on_machine("slingshot", None, direct()) else { return };
    let outcome = passes(job.clone().args(["packets", "buffers", "idle"]));
    assert_eq!(total(&outcome, "pinnings"), 0);
    assert_has(&outcome.stdout, &["completing on its queue"]);
    // This library takes its match mode only from the environment.
    passes(job.env("TEST_STRICT_VERSION", "1.22").arg("packets"));
}

#[test]
fn psm3_goes_before_tcp_only_on_an_rdma_device() {
    for (profile, expected) in [("psm3", "ofi:psm3"), ("psm3-sockets", "ofi:tcp")] {
        let job = direct().env("FI_TCP_IFACE", "nic0");
        let Some(job) = on_machine(&format!("{profile},tcp;ofi_rxm"), None, job) else { return };
        assert_has(&limits(job), &[expected]);
    }
}

#[test]
fn a_signal_never_overtakes_its_data() {
    let others = [("slingshot", None), ("psm3", None), ("verbs;ofi_rxm", Some("verbs"))];
    for (machine, provider) in [("p5", None), ("p5", Some("efa")), ("c7gn", None)].into_iter().chain(others) {
        let job = scenarios().pes(2).nodes(2).env("TEST_STRICT_ADAPTERS", "2");
        let Some(job) = on_machine(machine, provider, job) else { return };
        let outcome = passes(job.args(["ordered_flags", "signal_stream"]));
        assert_eq!(total(&outcome, "arrivals") > 0, machine != "slingshot", "{outcome}");
    }
}

/// The stand-in keeps each write from completing until its target has seen the signal and answered.
#[test]
fn with_immediates_a_signal_takes_effect_before_its_sender_learns_that_the_write_is_complete() {
    let job = scenarios().pes(2).nodes(2).arg("answered_signals");
    let job = job.env("TEST_STRICT_ADAPTERS", "1").env("TEST_STRICT_FAIL", "completions");
    for (machine, provider) in [("p5", None), ("p5", Some("efa")), ("c7gn", None), ("psm3", None)] {
        let Some(job) = on_machine(machine, provider, job.clone()) else { return };
        assert_eq!(total(&passes(job), "early_answers"), 16);
    }
    // With neither order nor arrivals the signal has to wait, which shows that the stand-in holds the write.
    let Some(job) = on_machine("slingshot", None, job) else { return };
    job.env("TALLY_PEER_TIMEOUT", "1").run().assert_failure_with("TALLY_PEER_TIMEOUT");
}

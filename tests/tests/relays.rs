//! Real jobs that a low `TALLY_CONNECTIONS` makes relay their packets. `model.rs` and `transport.rs` have more.

use tally_tests::{Job, Outcome, compile_c};

/// Nine PEs on three nodes. Each would connect to 6 others, and has links to 4.
fn job(scenario: &str, connections: usize) -> Job {
    let job = Job::new(compile_c("jobs/relays.c", &[])).pes(9).nodes(3).env("TALLY_FABRIC", "tcp");
    job.env("TALLY_CONNECTIONS", connections.to_string()).arg(scenario).arg(connections.to_string())
}

fn sockets(outcome: &Outcome) -> Vec<usize> {
    let counts: Vec<usize> =
        outcome.assert_success().stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(counts.len(), 9, "{outcome}");
    counts
}

#[test]
fn a_job_that_fits_its_budget_connects_every_pair() {
    let outcome = job("small", 6).env("SHMEM_DEBUG", "1").run();
    assert!(sockets(&outcome) == [6; 9] && !outcome.stderr.contains("relay"), "{outcome}");
}

#[test]
fn a_larger_job_connects_only_rows_and_columns_and_says_why() {
    let outcome = job("small", 5).env("SHMEM_DEBUG", "1").run();
    let reason = "packets are relayed, because a PE would need 6 connections, and TALLY_CONNECTIONS allows 5";
    assert!(sockets(&outcome) == [4; 9] && outcome.stderr.matches(reason).count() == 9, "{outcome}");
}

#[test]
fn a_budget_below_the_links_gets_one_warning() {
    let outcome = job("bulk", 4).env("TALLY_CONNECTIONS", "2").run();
    let warning = "even with relays a PE may make 4 connections, but TALLY_CONNECTIONS allows 2; raise it";
    assert_eq!(outcome.assert_success().stderr.matches(warning).count(), 1, "{outcome}");
}

#[test]
fn the_pes_must_agree_on_the_setting() {
    let script = r#"TALLY_CONNECTIONS=$((TALLY_VIRTUAL_NODE + 1)) exec "$0" small"#;
    let outcome = Job::new("sh").args(["-c", script]).arg(compile_c("jobs/relays.c", &[])).nodes(2).run();
    outcome.assert_failure_with("TALLY_CONNECTIONS differs between PE 0 and PE 1");
}

#[test]
fn a_lost_relay_is_named_without_a_time_out() {
    let lose = |scenario| job(scenario, 4).env("TALLY_PEER_TIMEOUT", "1000").run();
    lose("cut_relay").assert_failure_with("PE 1, which relays the packets for it, is lost");
    lose("killed_relay").assert_failure_with("PE 1 ");
}

#[test]
fn a_stopped_pe_does_not_block_its_relay() {
    job("stopped_target", 4).run().assert_success();
}

#[test]
fn packets_go_round_a_stopped_relay() {
    [4, 5].into_iter().for_each(|connections| _ = job("stopped_relay", connections).run().assert_success());
}

#[test]
fn a_pe_that_has_returned_from_main_still_relays() {
    assert_eq!(job("outlast", 4).run().assert_success().stderr, "");
}

#[test]
fn a_global_exit_reaches_every_pe() {
    let outcome = job("global_exit", 4).run();
    assert!(outcome.status.code() == Some(7) && outcome.stdout == "buffered\n".repeat(9), "{outcome}");
}

#[test]
fn collectives_and_locks_match_their_model() {
    let job = Job::new(env!("CARGO_BIN_EXE_collectives")).pes(7).nodes(3).env("TALLY_CONNECTIONS", "4");
    let outcome = job.args(["model=7", "locks"]).env("SHMEM_DEBUG", "1").run();
    assert!(outcome.assert_success().stderr.contains("packets are relayed"), "{outcome}");
}

#[test]
fn bulk_transfers_connect_directly_within_the_budget() {
    let outcome = job("bulk", 5).run();
    assert!(sockets(&outcome).iter().all(|count| (4..=5).contains(count)), "{outcome}");
}

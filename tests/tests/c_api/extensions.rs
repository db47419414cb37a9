//! The extensions of `shmemx.h`, and the routines from before 1.2.

use super::*;

#[test]
fn start_pes_finalizes_at_exit_unless_the_pe_fails() {
    let job = Job::new(compile_c("c_api/old_style.c", &[]));
    assert_eq!(job.run().assert_success().stdout, "5\n");
    assert_eq!(job.clone().arg("fail").run().status.code(), Some(3));
    assert_eq!(job.nodes(2).run().assert_success().stdout, "5\n");
}

fn extension(scenario: &str) {
    let job = Job::new(compile_c("c_api/extensions.c", &[])).arg(scenario).env("SHMEM_SYMMETRIC_SIZE", "8m");
    job.clone().pes(3).run().assert_success();
    job.clone().env("TALLY_CHECK", "1").run().assert_success();
    job.pes(4).nodes(2).run().assert_success();
}

#[test]
fn a_bound_counter_rises_once_per_call() {
    extension("counting");
}

#[test]
fn waiting_for_any_counter_says_which() {
    extension("waiting_for_any");
}

#[test]
fn triggered_operations_chain_while_every_pe_sleeps() {
    extension("triggered_relay");
}

#[test]
fn cancelled_operations_never_leave() {
    extension("cancelling");
}

#[test]
fn nonblocking_collectives_advance_on_their_own() {
    extension("nonblocking_collectives");
}

#[test]
fn heap_and_node_queries() {
    extension("queries");
}

//! The verbs back end on a stand-in for libibverbs, which has InfiniBand's rules and real adapters' limits.

use std::process::Command;

use tally_tests::verbs::Machine;
use tally_tests::{Job, compile_c};

/// Runs checks of `programs/rdma`, each in a process of its own.
fn check(names: &[&str]) {
    let Some(machine) = Machine::new() else { return };
    for name in names {
        let outcome = machine.run(Command::new(env!("CARGO_BIN_EXE_rdma")).arg(name));
        outcome.assert_success();
        print!("{}", outcome.stdout);
    }
}

#[test]
fn endpoints_keep_their_contract_on_infiniband() {
    check(&["any adapter", "stopped node"]);
}

#[test]
fn partitions_subnets_and_link_layers_are_respected() {
    check(&["default partition", "chosen partition", "quality of service", "networks", "mismatches"]);
}

#[test]
fn endpoints_fit_the_adapter_and_locked_memory() {
    check(&["private buffers", "little locked memory", "queue pairs", "fan-in", "large job"]);
}

#[test]
fn every_atomic_is_atomic_against_those_of_the_adapter() {
    let Some(machine) = Machine::new() else { return };
    let transport = Job::new(env!("CARGO_BIN_EXE_transport")).args(["atomics", "300000"]).pes(3);
    machine.run_job(transport.env("TALLY_ATOMICS", "nic"), "ib0").assert_success();
}

#[test]
fn jobs_run_on_infiniband() {
    let Some(machine) = Machine::new() else { return };
    let transport = Job::new(env!("CARGO_BIN_EXE_transport")).args(["buffers,ordering,atomics", "300000"]);
    machine.run_job(transport, "ib0").assert_success();
    let observed = Job::new(compile_c("fabric/verbs.c", &["-rdynamic", "-ldl"]));
    machine.run_job(observed.args(["ordering", "private_buffers"]), "ib0").assert_success();
}

#[test]
fn relays_carry_a_job_on_infiniband() {
    let Some(machine) = Machine::new() else { return };
    for scenario in ["small", "bulk"] {
        let job = Job::new(compile_c("jobs/relays.c", &[])).pes(9).args([scenario, "64"]);
        let job = job.env("TALLY_CONNECTIONS", "5").env("SHMEM_DEBUG", "1");
        let outcome = machine.run_on_nodes(3, job, "ib0");
        assert!(outcome.assert_success().stderr.contains("packets are relayed"), "{outcome}");
    }
}

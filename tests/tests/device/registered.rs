//! Registered buffers in device memory take the paths of the device heap.

use tally_tests::strict::{on_machine, total};
use tally_tests::verbs::Machine;
use tally_tests::{Driver, Job, device_calls, has_stand_ins};

use super::{on_every_path, programs};

fn buffers(scenarios: &[&str]) -> Job {
    Job::new(programs::buffers()).args(scenarios).pes(3)
}

fn every_operation() -> Job {
    buffers(&["transfers", "atomics", "ordering", "collectives", "halves"])
}

fn model(first_seed: &str) -> Job {
    Job::new(programs::model_in_buffers()).args([first_seed, "2"]).pes(3)
}

#[test]
fn every_operation_works_on_every_path() {
    for (path, job) in on_every_path(&every_operation(), 3) {
        assert_eq!(job.run().assert_success().stderr, "", "{path}");
    }
}

#[test]
fn the_pes_of_a_node_map_each_others_buffers() {
    if has_stand_ins() {
        let outcome = Driver::Cuda.on(buffers(&["halves"]), &[("TOTALS", "1")]).run();
        // Each of three PEs opens seven buffers of two others.
        assert_eq!(device_calls(outcome.assert_success(), "cuIpcOpenMemHandle"), 42);
        assert_eq!(device_calls(&outcome, "cuIpcCloseMemHandle"), 42);
    }
}

#[test]
fn what_the_driver_will_not_map_takes_the_network() {
    for (call, nodes) in
        [("cuIpcGetMemHandle", 1), ("cuIpcOpenMemHandle", 2)].into_iter().filter(|_| has_stand_ins())
    {
        let job = every_operation().nodes(nodes).env("SHMEM_DEBUG", "1");
        let outcome = Driver::Cuda.on(job, &[("FAIL_PE1", &format!("{call}:2+"))]).run();
        let reason = format!("is reached only by the network: {call} failed");
        assert!(outcome.assert_success().stderr.contains(&reason), "{outcome}");
    }
}

#[test]
fn adapters_read_and_write_them() {
    let job = || Driver::Cuda.on(every_operation().nodes(2), &[]);
    let Some(machine) = has_stand_ins().then(Machine::new).flatten() else { return };
    let on_libfabric =
        ["p5", "slingshot"].into_iter().filter_map(|name| Some(on_machine(name, None, job())?.run()));
    for outcome in on_libfabric.chain([machine.run_job(job(), "ib0,ib1")]) {
        assert!(total(outcome.assert_success(), "device_bytes") > 1_000_000, "{outcome}");
        assert!(!outcome.stderr.contains("warning"), "{outcome}");
    }
}

#[test]
fn they_meet_every_other_feature() {
    Driver::Cuda.on(model("23000000"), &[]).run().assert_success();
    Driver::Cuda.on(model("24000000").nodes(2), &[]).run().assert_success();
    if let Some(machine) = has_stand_ins().then(Machine::new).flatten() {
        let outcome = machine.run_job(Driver::Cuda.on(model("25000000"), &[]), "ib0");
        assert!(total(outcome.assert_success(), "device_bytes") > 0);
    }
}

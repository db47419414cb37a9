//! Adapters that read and write device memory, on the stand-ins for libfabric and libibverbs.
//!
//! An adapter's writes to a GPU stay hidden until they are flushed, so a signal that came before its flush would fail the
//! transport's `ordering` scenario.

use std::process::Command;
use std::time::Duration;

use tally_tests::strict::{on, on_machine, total};
use tally_tests::verbs::Machine;
use tally_tests::{Driver, Job, Outcome, compile_c, has_stand_ins, run, staged};

use super::{host_calls, on_neuron};

const DIRECT: &str = "direct, by the adapter";

fn transport(placement: &str) -> Job {
    let job = Job::new(env!("CARGO_BIN_EXE_transport")).env("TEST_PLACEMENT", placement);
    job.args(["sizes,ordering,visibility", "400000"])
}

fn window_edges() -> Job {
    Job::new(compile_c("device/window_edges.c", &["-O2"]))
}

fn on_gpus(job: Job) -> Job {
    Driver::Cuda.on(job, &[])
}

/// `job` on two nodes with this many adapters, of one of the stand-in's machines. Skips on a real GPU.
fn between(machine: &str, provider: Option<&str>, adapters: usize, job: Job) -> Option<Job> {
    let job = job.nodes(2).env("SHMEM_DEBUG", "1").env("TEST_STRICT_ADAPTERS", adapters.to_string());
    on_machine(machine, provider, job).filter(|_| has_stand_ins())
}

/// Every device transfer of these programs could also pass through host memory, so this looks at the adapter's totals.
#[track_caller]
fn assert_direct(outcome: &Outcome) {
    assert_eq!(outcome.assert_success().stderr.matches(DIRECT).count(), 2, "{outcome}");
    assert!(total(outcome, "device_bytes") > 1_000_000 && !outcome.stderr.contains("warning"), "{outcome}");
}

#[track_caller]
fn assert_staged(outcome: &Outcome, reason: &str) {
    let is_reason = |line: &&str| line.contains("staged through pinned host memory") && line.contains(reason);
    assert_eq!(outcome.assert_success().stderr.lines().filter(is_reason).count(), 2, "{outcome}");
}

#[test]
fn efa_reads_and_writes_a_gpu() {
    for (placement, provider, adapters) in
        [("DD", None, 1), ("DD", Some("efa"), 3), ("DH", None, 3), ("HD", Some("efa"), 1), ("DP", None, 1)]
    {
        let Some(job) = between("p5", provider, adapters, on_gpus(transport(placement))) else { return };
        let outcome = job.run();
        assert_direct(&outcome);
        assert!(
            total(&outcome, "dma_bufs") > 0 && total(&outcome, &format!("nic{}_bytes", adapters - 1)) > 0
        );
        assert_eq!(total(&outcome, "open"), 0);
    }
}

#[test]
fn efa_reads_and_writes_a_neuron_device() {
    for (job, provider, adapters) in [(transport("DD"), Some("efa"), 1), (window_edges(), None, 2)] {
        let Some(job) = between("p5", provider, adapters, on_neuron(job)) else { return };
        assert_direct(&job.run());
    }
}

#[test]
fn the_hosts_calls_take_the_direct_path_only_if_the_device_was_announced() {
    let Some(job) = between("p5", None, 2, on_gpus(host_calls(&["crowd"]))) else { return };
    assert_staged(&job.run(), "pass SHMEM_DEVICE_HOST_INIT");
    let announced = host_calls(&["restart", "heap", "atomics", "waits", "triggers", "crowd", "reductions"]);
    assert_direct(&between("p5", None, 2, on_gpus(announced)).unwrap().run());
}

#[test]
fn no_provider_copies_a_short_piece_with_the_cpu() {
    for (machine, provider) in [("p5", None), ("p5", Some("efa")), ("slingshot", None)] {
        let Some(job) = between(machine, provider, 2, on_gpus(window_edges())) else { return };
        assert_direct(&job.run());
    }
    let job = on("verbs;ofi_rxm", on_gpus(window_edges()).nodes(2).env("SHMEM_DEBUG", "1"));
    assert_direct(&job.unwrap().run());
}

#[test]
fn without_immediates_a_signal_still_follows_the_flush() {
    let Some(job) = between("slingshot", None, 2, on_gpus(transport("DD"))) else { return };
    assert_direct(&job.run());
}

#[test]
fn memory_is_registered_by_its_address_where_there_is_no_dma_buf() {
    let Some(job) = between("p5", Some("efa"), 1, on_gpus(window_edges())) else { return };
    let closed_driver = "TEST_CUDA_ATTRIBUTE_124";
    for (name, value) in
        [("TEST_STRICT_VERSION", "1.19"), ("TEST_STRICT_FAIL", "dmabuf"), (closed_driver, "0")]
    {
        let outcome = job.clone().env(name, value).run();
        assert_direct(&outcome);
        assert_eq!(total(&outcome, "dma_bufs"), 0, "{name}");
    }
}

#[test]
fn one_pe_without_support_makes_all_stage() {
    for (machine, provider, fault, reason) in [
        ("p5", None, "hmem", "on PE 1, libfabric 2.6 does not offer RDMA with FI_HMEM"),
        ("p5", None, "p2p", "on PE 1, cannot register 32768 KiB of device memory"),
        (
            "p5",
            Some("efa"),
            "p2p",
            "on PE 1, ofi:efa does not start for device memory: requiring peer-to-peer",
        ),
        ("hpc7g", None, "none", "emulates this adapter's writes"),
    ] {
        let job = on_gpus(host_calls(&["restart", "crowd"])).env("TEST_STRICT_FAIL", fault);
        let Some(job) = between(machine, provider, 1, job.env("TEST_STRICT_PE", "1")) else { return };
        let outcome = job.run();
        assert_staged(&outcome, reason);
        assert!(total(&outcome, "device_bytes") == 0 && total(&outcome, "rma") > 0, "{outcome}");
    }
}

#[test]
fn a_registration_that_fails_later_leaves_its_window_to_packets() {
    let job = on_gpus(window_edges()).env("TEST_STRICT_FAIL", "later").env("TEST_STRICT_PE", "1");
    let Some(job) = between("p5", None, 2, job) else { return };
    let outcome = job.run();
    let log = &outcome.assert_success().stderr;
    assert!(log.contains(DIRECT) && log.matches("take the slower packed lane").count() == 1, "{outcome}");
}

#[test]
fn verbs_reads_and_writes_a_gpu() {
    let Some(machine) = Machine::new().filter(|_| has_stand_ins()) else { return };
    let run = |job: Job, way, adapters| {
        machine.run_job(on_gpus(job).env("SHMEM_DEBUG", "1").env("TEST_VERBS_DEVICE_MEMORY", way), adapters)
    };
    for (placement, adapters) in [("DD", "ib0"), ("DD", "ib0,ib1"), ("DH", "ib0"), ("HD", "ib0")] {
        assert_direct(&run(transport(placement), "dma-buf", adapters));
    }
    assert_direct(&run(window_edges(), "dma-buf", "ib0"));
    assert_direct(&run(window_edges(), "peermem", "ib0"));
    assert_staged(&run(window_edges(), "none", "ib0"), "as a dma-buf (Operation not supported");
}

#[test]
fn every_feature_meets_the_direct_path() {
    let Some(machine) = Machine::new().filter(|_| has_stand_ins()) else { return };
    let model =
        Job::new(compile_c("model/model.c", &["-O2", "-pthread", "-DON_DEVICE"])).args(["22000000", "2"]);
    assert!(total(machine.run_job(on_gpus(model).pes(3), "ib0,ib1").assert_success(), "device_bytes") > 0);
}

#[test]
fn oshinfo_names_the_accelerator_and_its_paths() {
    let check = |job: Job, expected: &[&str]| {
        // The job only carries the variables that select the stand-ins.
        let (job, mut oshinfo) = (job.command(), Command::new(staged("bin/oshinfo")));
        oshinfo.envs(job.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let outcome = run(&mut oshinfo, Duration::from_secs(120));
        assert!(expected.iter().all(|text| outcome.assert_success().stdout.contains(text)), "{outcome}");
    };
    let Some(p5) = between("p5", None, 2, Job::new("true")) else { return };
    let direct = format!("between nodes: {DIRECT}");
    check(on_gpus(p5.clone()), &["Accelerator: GPU 0", "within a node: mapped\n", &direct]);
    check(on_neuron(p5.clone()), &["NeuronCore", "within a node: by the network, because", &direct]);
    let apart = Driver::Cuda.on(p5.clone(), &[("PEER_ACCESS", "0")]).env("TEST_STRICT_FAIL", "hmem");
    check(apart, &["no peer access to 1 other", "between nodes: staged", "does not offer RDMA with FI_HMEM"]);
    check(
        Driver::Cuda.on(p5, &[("DEVICES", "0")]).env("TALLY_ACCELERATOR", "cuda"),
        &["Accelerator: none", "cuInit failed"],
    );
}

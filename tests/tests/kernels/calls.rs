//! The routines that kernels call, in real jobs.

use std::sync::LazyLock;

use tally_tests::{
    CudaProgram, Driver, Job, compile_c, compile_cuda, device_calls, has_program, has_stand_ins, repository,
};

use crate::toolkit::assemble;

fn program() -> Option<&'static CudaProgram> {
    static PROGRAM: LazyLock<CudaProgram> = LazyLock::new(|| compile_cuda("device/kernels.cu"));
    (std::env::var_os("TEST_PREBUILT").is_some() || has_program("clang")).then(|| &*PROGRAM)
}

fn example() -> CudaProgram {
    compile_cuda(repository().join("examples/cuda/kernel_put.cu"))
}

#[test]
#[ignore = "`make device-bundle` runs it inside the bundle"]
fn build_all() {
    assert!(program().expect("the bundle's kernels need clang").executable.exists());
    assert!(example().executable.exists());
}

fn job(scenarios: &[&str]) -> Option<Job> {
    program().map(|program| Job::new(&program.executable).args(scenarios).env("TEST_PTX", &program.ptx))
}

fn every_scenario() -> Option<Job> {
    job(&["transfers", "atomics", "contexts", "loaded_module", "restart", "atomics"])
}

#[test]
fn kernels_reach_mapped_heaps() {
    let Some(job) = every_scenario() else { return };
    Driver::Cuda.on(job.pes(3), &[]).run().assert_success();
}

#[test]
fn kernels_reach_other_nodes_through_the_queue() {
    let Some(job) = every_scenario() else { return };
    let directory = tempfile::tempdir().unwrap();
    let job = job.env("TALLY_CHECK", "1").env("TALLY_PROFILE", directory.path().join("run"));
    Driver::Cuda.on(job.pes(3).nodes(2), &[]).run().assert_success();
    let profile = std::fs::read_to_string(directory.path().join("run.json")).unwrap();
    let profile: serde_json::Value = serde_json::from_str(&profile).unwrap();
    // The host's own calls move less than 1 KiB.
    assert!(profile["pes"][2]["targets"][0]["bytes"].as_u64().unwrap() > 400_000, "{profile}");
}

#[test]
fn kernels_reach_gpus_without_peer_access_or_without_peer_atomics() {
    let Some(job) = every_scenario().filter(|_| has_stand_ins()) else { return };
    for lack in ["PEER_ACCESS", "PEER_ATOMICS"] {
        Driver::Cuda.on(job.clone(), &[(lack, "0")]).run().assert_success();
    }
}

#[test]
fn a_full_queue_loses_nothing_and_mapped_heaps_need_none() {
    let Some(job) = job(&["full_queue"]).filter(|_| has_stand_ins()) else { return };
    let [mapped, queued] = [1, 2].map(|nodes| {
        let outcome = Driver::Cuda.on(job.clone().nodes(nodes), &[("TOTALS", "1")]).run();
        device_calls(outcome.assert_success(), "cuStreamSynchronize")
    });
    assert!(mapped < 100 && queued >= 5000, "{mapped} and {queued}");
}

#[test]
fn pes_can_exit_while_their_kernels_wait() {
    let Some(job) = job(&["atomics", "leave"]) else { return };
    Driver::Cuda.on(job.nodes(2), &[]).run().assert_success();
}

#[test]
fn a_bad_argument_in_a_kernel_ends_the_job_with_its_cause() {
    let Some(job) = job(&["mistake"]) else { return };
    let causes = [
        "a put in a kernel: PE 2 is out of range",
        "are not all in the device heap",
        "is misaligned",
        "sig_op is invalid",
        "99 is not a comparison",
        "create it with SHMEM_DEVICE_CTX",
        "the local buffer at 0x0 ",
        "is not all in the device's global memory",
    ];
    for (index, cause) in causes.into_iter().enumerate() {
        // A kernel can copy from its stack, but the library cannot.
        let job = job.clone().nodes(if index == 7 { 2 } else { 1 }).env("TEST_MISTAKE", index.to_string());
        Driver::Cuda.on(job, &[]).run().assert_failure_with(cause);
    }
}

#[test]
fn a_job_that_cannot_serve_kernels_says_so_and_goes_on() {
    if !has_stand_ins() {
        return;
    }
    let job = Job::new(compile_c("device/without_kernels.c", &[])).pes(1);
    let outcome = Driver::Cuda.on(job.clone(), &[]).run();
    assert!(outcome.assert_success().stderr.contains("pass SHMEM_DEVICE_KERNEL_INIT"), "{outcome}");
    let job = job.arg("ask").env("TALLY_ACCELERATOR", "neuron").env("SHMEM_DEVICE_SYMMETRIC_SIZE", "1m");
    let outcome = Driver::Neuron.on(job, &[]).run();
    assert!(outcome.assert_success().stderr.contains("a Neuron device has no calls in kernels"), "{outcome}");
}

#[test]
fn the_example_checks_out_and_all_kernels_assemble() {
    let Some(program) = program() else { return };
    let example = example();
    for (pes, nodes) in [(1, 1), (3, 2)] {
        let outcome = Driver::Cuda.on(Job::new(&example.executable).pes(pes).nodes(nodes), &[]).run();
        assert_eq!(outcome.assert_success().sorted_lines().len(), pes, "{outcome}");
    }
    assemble(&example.ptx);
    assemble(&program.ptx);
}

//! Device memory, on stand-ins for the drivers. With `TEST_DEVICE=real`, those that can run on a GPU do, and the rest are
//! skipped.

mod adapters;
mod benchmarks;
mod failures;
mod host_calls;
mod pairings;
mod programs;
mod registered;
mod rust_api;
mod streams;

use tally_tests::{Driver, Job};

/// The ways in which two PEs can reach each other's device heaps, each as a job of `pes`.
fn on_every_path(job: &Job, pes: usize) -> Vec<(&'static str, Job)> {
    let job = || job.clone().pes(pes);
    let mut jobs =
        vec![("mapped", Driver::Cuda.on(job(), &[])), ("staged", Driver::Cuda.on(job().nodes(2), &[]))];
    if !Driver::is_real() {
        let two = ("DEVICES", "2");
        jobs.push(("without atomics", Driver::Cuda.on(job(), &[two, ("PEER_ATOMICS", "0")])));
        jobs.push(("unmapped", Driver::Cuda.on(job(), &[two, ("PEER_ACCESS", "0")])));
    }
    jobs
}

fn on_neuron(job: Job) -> Job {
    let job = job.env("TALLY_ACCELERATOR", "neuron").env("NEURON_RT_NUM_CORES", "1");
    Driver::Neuron.on(job.env("SHMEM_DEVICE_SYMMETRIC_SIZE", "100m"), &[("DEVICES", "8")])
}

fn host_calls(scenarios: &[&str]) -> Job {
    Job::new(programs::host_calls()).args(scenarios)
}

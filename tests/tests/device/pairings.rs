//! The transport's, the collectives' and the combined model tests, with each buffer in host and in device memory.

use tally_tests::{Driver, Job, has_stand_ins, test_program};

use super::{on_every_path, on_neuron, programs};

/// The letters place the symmetric side of a transfer, and then the local side.
fn transport(placement: &str) -> Job {
    let job = Job::new(test_program("transport")).env("TEST_PLACEMENT", placement);
    job.args(["sizes,strided,ordering,visibility", "2500000"])
}

#[test]
fn transfers_on_a_gpu() {
    for placement in ["DD", "DH", "HD", "DP", "HP"] {
        Driver::Cuda.on(transport(placement).pes(3).nodes(2), &[]).run().assert_success();
    }
}

#[test]
fn transfers_between_gpus_that_cannot_map_each_other() {
    for (_, job) in on_every_path(&transport("DD"), 2).into_iter().skip(2) {
        job.run().assert_success();
    }
}

#[test]
fn transfers_on_neuron() {
    if has_stand_ins() {
        for (placement, nodes) in [("DD", 1), ("DH", 2), ("HD", 2)] {
            on_neuron(transport(placement).nodes(nodes)).run().assert_success();
        }
    }
}

/// The letters place `dest`, and then `source`.
fn collectives(placement: &str, seed: usize) -> Job {
    let job = Job::new(test_program("collectives")).env("TEST_PLACEMENT", placement);
    job.args([&format!("model={seed}"), "background"])
}

#[test]
fn collectives_on_a_gpu() {
    for (seed, placement) in ["DD", "DH", "HD"].into_iter().enumerate() {
        Driver::Cuda.on(collectives(placement, seed).pes(3), &[]).run().assert_success();
        Driver::Cuda.on(collectives(placement, seed).pes(5).nodes(3), &[]).run().assert_success();
    }
}

#[test]
fn collectives_without_mapped_heaps() {
    if has_stand_ins() {
        Driver::Cuda.on(collectives("DD", 3).pes(3), &[("PEER_ACCESS", "0")]).run().assert_success();
        on_neuron(collectives("DD", 4).pes(3)).run().assert_success();
        on_neuron(collectives("HD", 5).pes(3).nodes(2)).run().assert_success();
    }
}

#[test]
fn every_feature_meets_device_memory() {
    let seeds = std::env::var("TEST_MODEL_SEEDS").unwrap_or("2".to_owned());
    let model = |first: usize, program| Job::new(program).arg((first * 1_000_000).to_string()).arg(&seeds);
    for (_, job) in on_every_path(&model(20, programs::model_with_streams()), 3) {
        job.run().assert_success();
    }
    if has_stand_ins() {
        on_neuron(model(21, programs::model())).run().assert_success();
    }
}

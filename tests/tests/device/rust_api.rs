//! Device arrays in the safe Rust API.

use tally_tests::{Driver, Job, has_stand_ins, test_program};

use super::{on_every_path, on_neuron};

fn job(scenario: &str) -> Job {
    Job::new(test_program("rust_api")).arg(format!("device_{scenario}"))
}

#[track_caller]
fn assert_works(job: Job) {
    assert!(job.run().assert_success().stdout.starts_with("ok\n"));
}

#[test]
fn transfers_and_collectives_take_device_arrays() {
    on_every_path(&job("early"), 2).into_iter().for_each(|(_, job)| assert_works(job));
    assert_works(Driver::Cuda.on(job("late").pes(3).nodes(2).env("TALLY_CHECK", "1"), &[]));
    if has_stand_ins() {
        assert_works(on_neuron(job("early")));
    }
}

#[test]
fn private_memory_is_good_only_as_the_local_side() {
    assert_works(Driver::Cuda.on(job("private").pes(3).nodes(2), &[]));
    Driver::Cuda.on(job("private_as_remote"), &[]).run().assert_failure_with("is not symmetric");
}

#[test]
fn pes_that_disagree_end_the_job() {
    for (scenario, text) in
        [("lengths_differ", "length"), ("domains_differ", "World::alloc"), ("frees_differ", "heap offset")]
    {
        Driver::Cuda.on(job(scenario), &[]).run().assert_failure_with(text);
    }
}

#[test]
fn without_a_device_every_pe_gets_an_error_and_goes_on() {
    if has_stand_ins() {
        let job = job("absent").nodes(2).env("TALLY_ACCELERATOR", "cuda");
        let outcome = Driver::Cuda.on(job, &[("DEVICES", "0")]).run();
        assert_eq!(outcome.assert_success().stdout.matches("CUDA_ERROR_NO_DEVICE").count(), 2, "{outcome}");
    }
}

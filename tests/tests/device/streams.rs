//! Calls on streams, and the choice of a GPU.

use tally_tests::{Driver, Job, has_stand_ins};

use super::{on_every_path, programs};

fn job(scenarios: &[&str]) -> Job {
    Job::new(programs::streams()).args(scenarios)
}

const ALL: [&str; 4] = ["order", "threads", "two_streams", "finalize_first"];

#[test]
fn calls_take_their_turn_and_never_block_the_host() {
    for (path, job) in on_every_path(&job(&ALL), 3) {
        assert_eq!(job.run().assert_success().stderr, "", "{path}");
    }
}

#[test]
fn under_the_checker_the_hang_reporter_and_the_profiler() {
    let directory = tempfile::tempdir().unwrap();
    let job =
        Driver::Cuda.on(job(&ALL).nodes(2), &[]).env("TALLY_CHECK", "1").env("TALLY_HANG_TIMEOUT", "60");
    job.env("TALLY_PROFILE", directory.path().join("run")).run().assert_success();
}

#[test]
fn a_pointer_to_another_pes_block_is_a_device_address() {
    Driver::Cuda.on(job(&["mapped_pointer"]).pes(3).nodes(2), &[]).run().assert_success();
}

#[test]
fn a_pe_takes_the_current_device_or_else_one_of_its_own() {
    if has_stand_ins() {
        let devices = |job: Job| {
            let outcome = Driver::Cuda.on(job.pes(3), &[("DEVICES", "2")]).run();
            let mut lines: Vec<_> = outcome.assert_success().stdout.lines().collect();
            lines.sort_unstable();
            lines.join(" ")
        };
        assert_eq!(devices(job(&["which_device"])), "0:0 1:1 2:0");
        assert_eq!(devices(job(&["which_device"]).env("DEVICE", "1")), "0:1 1:1 2:1");
    }
}

#[test]
fn mistakes_end_the_job_with_their_cause() {
    let fails = |scenario, text| {
        _ = Driver::Cuda
            .on(job(&[scenario]), &[])
            .env("TALLY_HANG_TIMEOUT", "1")
            .run()
            .assert_failure_with(text)
    };
    fails("private_dest", "is device memory that is not symmetric; use a block from shmemg_malloc");
    fails("capture", "shmemx_quiet_on_stream: the stream is being captured");
    fails("time_out", "shmemx_cntr_wait_on_stream: time ran out with the counter at 0 of 4");
    fails("bad_pe", "shmemx_putmem_on_stream: PE 2 is out of range");
    fails("never_released", "shmem_finalize for 1 operation(s) on streams");
}

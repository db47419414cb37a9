//! Calls on streams, and the choice of a GPU.

use std::fs;

use tally_tests::{Driver, Job, has_mount_namespaces, has_stand_ins};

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

/// Each of three PEs, and which of `count` GPUs it has taken.
fn chosen_devices(job: Job, count: &str) -> String {
    let outcome = Driver::Cuda.on(job.pes(3), &[("DEVICES", count)]).run();
    outcome.assert_success().sorted_lines().join(" ")
}

#[test]
fn a_pe_takes_the_current_device_or_else_one_of_its_own() {
    if has_stand_ins() {
        assert_eq!(chosen_devices(job(&["which_device"]), "2"), "0:0 1:1 2:0");
        assert_eq!(chosen_devices(job(&["which_device"]).env("DEVICE", "1"), "2"), "0:1 1:1 2:1");
    }
}

#[test]
fn pes_share_out_the_devices_that_are_near_their_cores() {
    if !has_mount_namespaces() {
        return;
    }
    let buses = tempfile::tempdir().unwrap();
    for (bus, cpus) in [("10", "9000"), ("20", "0-8191"), ("30", "9000"), ("40", "0-8191")] {
        let directory = buses.path().join(format!("pci/devices/0000:{bus}:00.0"));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("local_cpulist"), cpus).unwrap();
    }
    if has_stand_ins() {
        let script = r#"mount -n --bind "$0" /sys/bus && exec "$1" which_device"#;
        let job =
            Job::new("unshare").args(["-m", "sh", "-c", script]).arg(buses.path()).arg(programs::streams());
        assert_eq!(chosen_devices(job, "4"), "0:1 1:3 2:1");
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

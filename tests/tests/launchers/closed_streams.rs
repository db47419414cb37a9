//! Programs, and `oshrun` itself, with standard input, output or error closed.
//!
//! A set of streams is a number with bit n for descriptor n. Each launcher's own test runs one such job too.

use std::process::Command;

use tally_tests::{Job, run, staged};

use crate::checks::{LIMIT, descriptors, libfabrics};

const EVERY_SET: std::ops::RangeInclusive<u8> = 1..=7;

/// A job whose PEs close one set of streams before `shmem_init`, and another after it.
fn closing(before: u8, after: u8) -> Job {
    Job::new(descriptors()).args(["closed", &before.to_string(), &after.to_string()])
}

/// With six nodes, some pairs of PEs first connect after start-up and its barriers.
fn on_six_nodes(job: Job) -> Job {
    job.pes(6).nodes(6)
}

#[test]
fn streams_that_are_closed_before_or_after_init_stay_closed() {
    for job in EVERY_SET.flat_map(|set| [closing(set, 0), closing(0, set)]) {
        job.clone().pes(3).run().assert_success();
        on_six_nodes(job).run().assert_success();
    }
}

#[test]
fn libfabric_takes_no_closed_streams_number() {
    for library in libfabrics() {
        let with_library = |job: Job| job.env("TALLY_LIBFABRIC", &library).env("TALLY_FABRIC", "ofi:tcp");
        // Each PE closes another set, so one job covers them all.
        for (before, after) in [("$((PMI_RANK + 1))", "0"), ("0", "$((PMI_RANK + 1))")] {
            let job = Job::new("sh")
                .args(["-c", &format!("exec \"$0\" closed {before} {after}")])
                .arg(descriptors());
            with_library(job).pes(7).nodes(7).run().assert_success();
        }
        with_library(closing(7, 0)).env("TALLY_LOCAL", "ofi:shm").run().assert_success();
    }
}

#[test]
fn the_profile_takes_no_closed_streams_number() {
    let directory = tempfile::tempdir().unwrap();
    closing(7, 0).env("TALLY_PROFILE", directory.path().join("profile")).run().assert_success();
    let profile = std::fs::read_to_string(directory.path().join("profile.json")).unwrap();
    assert!(profile.starts_with("{\"format_version\""), "{profile}");
}

#[test]
fn oshrun_itself_may_start_with_closed_streams() {
    for set in EVERY_SET {
        let closed = (0..3).filter(|stream| set >> stream & 1 == 1).map(|stream| format!(" {stream}>&-"));
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("exec \"$@\"{}", String::from_iter(closed)), "sh"])
            .arg(staged("bin/oshrun"));
        command
            .args(["-n", "2", "sh", "-c", "echo out && echo error >&2 && exec \"$0\" closed 0 0"])
            .arg(descriptors());
        run(command.env_remove("SLURM_JOB_ID"), LIMIT).assert_success();
    }
}

//! A program that polls memory is served, whatever it has called last.

use std::time::Duration;

use tally_tests::{Job, compile_c};

use crate::real::on_each_library;
use crate::stand_in::on_machine;

fn job() -> Job {
    // Chaos would hold each flag back.
    let job = Job::new(compile_c("programs/plain_loads.c", &[])).nodes(2).env("TALLY_CHAOS", "");
    job.time_limit(Duration::from_secs(40))
}

#[test]
fn over_tcp() {
    job().env("TALLY_FABRIC", "tcp").run().assert_success();
    on_each_library(job().env("TALLY_FABRIC", "ofi:tcp")).for_each(|job| _ = job.run().assert_success());
}

#[test]
fn on_adapters_that_start_each_operation_by_themselves() {
    for machine in ["p5", "hpc7g", "slingshot"] {
        let Some(job) = on_machine(machine, None, job()) else { return };
        job.env("TEST_STRICT_PROMPT", "1").env("TEST_STRICT_ADAPTERS", "2").run().assert_success();
    }
}

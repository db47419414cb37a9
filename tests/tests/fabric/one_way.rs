//! Fences and signals behind bulk data arrive while their sender is stopped.

use std::time::Duration;

use tally_tests::{Job, compile_c};

use crate::real::on_each_library;

#[test]
fn a_flag_or_signal_behind_bulk_data_needs_no_answer_and_no_further_call() {
    for scenario in ["fence", "signals"] {
        let job = Job::new(compile_c("programs/one_way.c", &[])).pes(3).nodes(3).arg(scenario);
        // A stopped PE would never pass on what chaos holds back.
        let job = job.time_limit(Duration::from_secs(30)).env("TALLY_CHAOS", "");
        job.clone().env("TALLY_FABRIC", "tcp").run().assert_success();
        on_each_library(job.env("TALLY_FABRIC", "ofi:tcp")).for_each(|job| _ = job.run().assert_success());
    }
}

//! Programs that are right only by luck fail under `TALLY_CHAOS`, and their corrected forms pass.

use tally_tests::{Job, compile_c};

const SCENARIOS: [&str; 5] =
    ["missing_fence", "fence_for_quiet", "last_word_as_flag", "early_result", "reused_source"];

#[test]
fn a_missing_fence_or_quiet_gives_a_wrong_answer() {
    for scenario in SCENARIOS {
        for nodes in [1, 2] {
            let job = Job::new(compile_c("races/chaos.c", &["-O2"])).nodes(nodes).arg(scenario);
            let with_seed = |seed: u32| job.clone().env("TALLY_CHAOS", seed.to_string());
            // A PE that loses its core for longer than the delay sees the right answer, so one seed may pass.
            let fails = |seed| with_seed(seed).run().stderr.contains("failed: ");
            assert!((0..5).any(fails), "{scenario} on {nodes} node(s)");
            (0..3).for_each(|seed| _ = with_seed(seed).arg("fixed").run().assert_success());
        }
    }
}

#[test]
fn a_seed_is_a_number() {
    let job = Job::new(compile_c("races/chaos.c", &["-O2"])).arg("missing_fence");
    job.env("TALLY_CHAOS", "on").run().assert_failure_with("TALLY_CHAOS=\"on\" is malformed; give a seed");
}

//! Heap calls that the standard forbids.

use super::*;

fn mistake(name: &str, odd_pe: usize) -> Job {
    Job::new(compile_c("c_api/heap_mistakes.c", &[])).arg(name).arg(odd_pe.to_string())
}

#[test]
fn heap_calls_that_differ_end_the_job_before_any_returns() {
    let causes = [
        ("sizes", "asks for 24 bytes"),
        ("growing_size", "asks for 33554432 bytes"),
        ("zeroed_sizes", "asks for 24 bytes"),
        ("alignments", "asks for 8 bytes aligned to 256"),
        ("no_size", "is in another collective call"),
        ("new_sizes", "resizes the block at heap offset 64 to 500 bytes"),
        ("blocks", "frees the block at heap offset 128"),
    ];
    for (name, cause) in causes {
        for (pes, nodes, odd_pe) in [(2, 1, 1), (2, 2, 0), (5, 3, 3)] {
            let outcome = mistake(name, odd_pe).pes(pes).nodes(nodes).run();
            outcome.assert_failure_with(&format!("PE {odd_pe} {cause}"));
            assert_eq!(outcome.stdout, "", "{outcome}");
        }
    }
}

#[test]
fn an_alignment_that_is_no_power_of_two_gives_null_and_one_warning() {
    let (job, cause) = (mistake("bad_alignment", 0).pes(3), "the alignment is 24; it must be a power of two");
    for nodes in [1, 2] {
        let outcome = job.clone().nodes(nodes).run();
        assert_eq!(outcome.assert_success().stderr.matches(cause).count(), 1, "{outcome}");
    }
    job.env("TALLY_CHECK", "1").run().assert_failure_with(cause);
}

//! Finalize gives back all that a job took from the adapter, on any fabric.

use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};
use tally::raw::{context, heap, job, team};

use crate::resources::Resources;

const ROUTINE: &str = "rdma";
const BYTES: usize = 100_000;

/// What this PE holds after a job has ended.
fn run_job(is_first: bool) -> Resources {
    lifecycle::init(ROUTINE, ThreadLevel::Single, JobConfig::from_environment(Language::C).unwrap()).unwrap();
    let (pe, n_pes) = (job::current(ROUTINE).pe, job::current(ROUTINE).n_pes);
    let (symmetric, private) = (heap::allocate(ROUTINE, BYTES), vec![7; BYTES]);
    // SAFETY: both buffers have this size, and the barrier ends every put before the look.
    unsafe {
        context::default_context().put(
            ROUTINE,
            symmetric,
            private.as_ptr(),
            BYTES,
            ((pe + 1) % n_pes) as i32,
        );
        team::barrier_all(ROUTINE);
        assert!(std::slice::from_raw_parts(symmetric, BYTES) == private);
    }
    if is_first {
        let running = Resources::held();
        assert!(
            running.count("qp") > 0 && running.count("mr") > 0,
            "the listing misses our objects: {running:?}"
        );
    }
    lifecycle::finalize(ROUTINE);
    Resources::held()
}

pub fn check() {
    let after = [true, false].map(run_job);
    // From its first use on, libfabric keeps the device open, with one protection domain.
    for held in &after {
        assert!(matches!(held.objects[..], [] | ["pd"]) && held.pinned.ends_with(" 0 kB"), "{held:?}");
    }
    assert_eq!(after[0].descriptors, after[1].descriptors);
}

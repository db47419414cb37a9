//! What the start-up of a job of 65,536 PEs takes from one PE's memory.

use super::config::JobConfig;
use super::paths::Paths;
use super::survey::JobSurvey;
use crate::base::counting_allocator::measure;
use crate::base::language::Language;
use crate::bootstrap::large_job;
use crate::memory::{Executable, MappedSegments};

const PES: usize = 65_536;
const MIB: isize = 1 << 20;
/// A generous length for the address of a PE with four EFA adapters.
const ADDRESS_BYTES: usize = 384;

#[test]
#[cfg_attr(miri, ignore = "it needs sockets")]
fn start_up_takes_half_of_64_mib_and_leaves_small_tables() {
    let config = JobConfig::from_environment(Language::C).unwrap();
    let (exchange, joining) = measure(|| large_job::join(PES, 128));
    assert_eq!((exchange.n_pes(), exchange.layout().n_nodes()), (PES, 513));
    let (_survey, surveying) =
        measure(|| JobSurvey::take(&exchange, &config, &Executable::inspect()).unwrap());
    let (addresses, gathering) = measure(|| exchange.all_gather(&[7; ADDRESS_BYTES]).unwrap());
    assert!(addresses.len() == PES && addresses.iter().all(|address| *address == [7; ADDRESS_BYTES]));
    let (_paths, paths) = measure(|| Paths::new(Vec::new(), (0, PES), None).unwrap());
    let mapping = (PES * (size_of::<MappedSegments>() + size_of::<usize>())) as isize;
    let tables = joining.held + surveying.held + paths.held + mapping;
    println!("joining {joining:?}\nsurveying {surveying:?}\ngathering {gathering:?}\ntables {tables}");
    // All simulated PEs claim to share one machine, which is the survey's most expensive case.
    assert!(joining.peak < 3 * MIB && surveying.peak < 32 * MIB && gathering.peak < 28 * MIB);
    assert!(tables < 3 * MIB);
}

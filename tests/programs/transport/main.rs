//! The same tests for every peer and lane. The job's layout decides whether the targets are on this node,
//! on others, or both. Usage: `transport [SCENARIO [LARGEST_BYTES]]`.

mod atomics;
mod failure;
mod ordering;
#[path = "../placement.rs"]
mod placement;
mod progress;
mod rig;
mod streams;
mod transfers;

use rig::Rig;

type Scenario = fn(&Rig);

const SCENARIOS: [(&str, Scenario); 11] = [
    ("sizes", transfers::sizes),
    ("buffers", transfers::buffers),
    ("strided", transfers::strided),
    ("mixed", transfers::mixed_targets),
    ("atomics", atomics::on_one_word),
    ("threads", atomics::from_threads),
    ("streams", streams::keep_order_and_counts),
    ("ordering", ordering::fence_and_signal),
    ("visibility", ordering::quiet_reaches_third_parties),
    ("tearing", ordering::scalars_do_not_tear),
    ("progress", progress::without_library_calls),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let wanted = arguments.first().map_or("all", String::as_str);
    let rig = Rig::start(arguments.get(1).map_or(64 << 20, |bytes| bytes.parse().expect("a size in bytes")));
    if wanted == "failure" {
        failure::reaches_the_error_count(&rig);
    }
    let chosen: Vec<_> = SCENARIOS
        .iter()
        .filter(|(name, _)| wanted == "all" || wanted.split(',').any(|one| one == *name))
        .collect();
    assert!(
        wanted == "all" || chosen.len() == wanted.split(',').count(),
        "{wanted} names an unknown scenario"
    );
    for (name, scenario) in chosen {
        scenario(&rig);
        rig.barrier();
        if rig.pe == 0 {
            println!("{name} ok");
        }
    }
    rig.finish();
}

//! Which jobs are routed, and how many connections they then need.

use super::super::plan::{Budget, Plan, Scarcity};
use crate::bootstrap::Layout;

/// The smaller of the two values of `max_qp` that ConnectX-5 and ConnectX-6 adapters report.
pub const CONNECTX_QUEUE_PAIRS: usize = 131_072;

pub fn blocks(n_pes: u32, pes_on_node: u32) -> Layout {
    Layout::from_nodes(&Vec::from_iter((0..n_pes).map(|pe| pe / pes_on_node)))
}

pub fn on_connectx(nodes: &Layout) -> Option<Plan> {
    Plan::choose(nodes, Budget::afforded(CONNECTX_QUEUE_PAIRS, nodes.members(0).len(), None, None))
}

#[test]
#[cfg_attr(miri, ignore = "the jobs are too large")]
fn a_job_is_routed_only_if_it_must_be_and_then_fits_the_adapter() {
    for (n_pes, pes_on_node) in [(1024, 128), (2048, 32), (2049, 1), (2048, 1024)] {
        assert!(on_connectx(&blocks(n_pes, pes_on_node)).is_none(), "{n_pes} PEs, {pes_on_node} on a node");
    }
    // The last of these jobs has one PE on its last node.
    for (n_pes, pes_on_node, rows, links) in [
        (1152, 128, 9, 135),
        (65_536, 128, 512, 638),
        (65_536, 8, 256, 510),
        (4096, 1, 64, 126),
        (8193, 128, 65, 191),
    ] {
        let plan = on_connectx(&blocks(n_pes, pes_on_node)).unwrap();
        assert_eq!((plan.grid.n_rows(), plan.grid.most_links(), plan.shortfall()), (rows, links, None));
        assert!((links + plan.bulk_connections) * (pes_on_node as usize) < CONNECTX_QUEUE_PAIRS);
    }
}

#[test]
fn the_scarcest_resource_sets_the_budget() {
    let afforded = |of_adapter, descriptors, locked_bytes| {
        let Budget { connections, scarcity } = Budget::afforded(of_adapter, 128, descriptors, locked_bytes);
        (connections, scarcity)
    };
    assert_eq!(afforded(usize::MAX, Some(1024), Some(0)), (384, Scarcity::Descriptors));
    assert_eq!(afforded(usize::MAX, Some(1 << 20), None), (2048, Scarcity::Memory));
    assert_eq!(afforded(CONNECTX_QUEUE_PAIRS, Some(16), None), (896, Scarcity::Adapter));
    assert_eq!(afforded(CONNECTX_QUEUE_PAIRS, None, Some(8 << 20)), (256, Scarcity::LockedMemory));
}

#[test]
#[cfg_attr(miri, ignore = "the job is too large")]
fn the_pes_share_the_relaying_evenly() {
    let plan =
        Plan::choose(&blocks(17 * 8, 8), Budget { connections: 30, scarcity: Scarcity::Setting }).unwrap();
    let mut routes = [0; 17 * 8];
    for (one, other) in (0..routes.len()).flat_map(|one| (0..one).map(move |other| (one, other))) {
        assert_eq!(plan.grid.relay(one, other), plan.grid.relay(other, one));
        plan.grid.relay(one, other).inspect(|&relay| routes[relay] += 1);
    }
    assert_eq!(routes, [16 * 7 / 2; 17 * 8]);
}

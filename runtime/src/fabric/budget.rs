//! How many further workers and rails each PE of a job may open.
//!
//! A worker's connections take descriptors or locked memory from every PE that it talks to, and it opens without
//! asking them. So each PE publishes what it can afford with its address, and the smallest number holds for all.
//! Beyond that number, contexts share workers.

use rustix::process::{Resource, getrlimit};
use rustix::thread::{CapabilitySet, capabilities};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;

/// The largest value of `TALLY_WORKERS`.
pub(super) const MOST_WORKERS: u8 = 63;
/// Workers may take one part in this many of a resource. The rest stays with the program and the first worker.
const SHARE: usize = 4;
/// A worker's descriptors apart from its connections: epoll sets, a timer, pipes, and a provider's own.
const OTHER_DESCRIPTORS: usize = 16;
/// What an endpoint on an adapter pins for its queues and buffers, unless it is busy. Further buffers are optional.
const PINNED_BYTES: usize = 4 << 20;
/// The most addresses that a PE holds for all its rails, since each rail has one for every PE of the job. A PE among 65,536
/// thus has one rail, and stays under 64 MiB.
const MOST_ADDRESSES: usize = (1 << 17) - 1;

/// How many endpoints this PE can afford on further rails, for all its workers together.
pub(super) fn spare_endpoints(n_pes: usize, has_sockets: bool) -> u8 {
    let by_resources = match getrlimit(Resource::Memlock).current {
        _ if has_sockets => workers_by_descriptors(n_pes),
        Some(limit) if !may_pin_all() => workers_within(limit as usize, PINNED_BYTES),
        _ => MOST_WORKERS,
    };
    (MOST_ADDRESSES / n_pes).saturating_sub(1).min(by_resources.into()) as u8
}

/// Whether the kernel exempts this process from its limit on locked memory. The root of a user namespace is not exempt.
fn may_pin_all() -> bool {
    let users = descriptors::read_to_string("/proc/self/uid_map").unwrap_or_default();
    users.split_whitespace().eq(["0", "0", "4294967295"])
        && capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::IPC_LOCK))
}

/// How many workers fit in their share of `available`, if each takes `each`.
pub(super) fn workers_within(available: usize, each: usize) -> u8 {
    (available / SHARE / each).min(MOST_WORKERS.into()) as u8
}

/// How many further workers this PE can afford on a fabric whose connections are sockets.
pub(super) fn workers_by_descriptors(n_pes: usize) -> u8 {
    let hard_limit = getrlimit(Resource::Nofile).maximum.unwrap_or(u64::MAX) as usize;
    let taken = descriptors::list_directory("/proc/self/fd").len() + 2 * n_pes;
    workers_within(hard_limit.saturating_sub(taken), 2 * n_pes + OTHER_DESCRIPTORS)
}

/// Fails if `worker` is beyond what all PEs can afford under `limit`. Otherwise makes room for its descriptors, of
/// which `sockets` are connections.
pub(super) fn admit(worker: usize, affordable: u8, limit: &str, sockets: usize) -> Result<()> {
    if worker > affordable.into() {
        let message = format!("the PEs can afford only {affordable} further workers each; raise {limit}");
        return Err(Error::new(ErrorKind::Resource, message));
    }
    descriptors::require(SHARE * (sockets + OTHER_DESCRIPTORS), "to be free before it opens another worker")
}

#[test]
fn the_largest_jobs_have_one_rail() {
    assert_eq!([false, true].map(|has_sockets| spare_endpoints(65_536, has_sockets)), [0; 2]);
}

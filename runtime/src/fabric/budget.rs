//! How many workers a job can afford on a fabric whose connections are sockets.
//!
//! A further worker takes descriptors from every PE that it talks to, and opens without asking them. So each PE
//! publishes what it can afford with its address, and the smallest number holds for all. Beyond it, contexts share.

use rustix::process::{Resource, getrlimit};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;

/// A worker's descriptors apart from its connections: epoll sets, a timer, pipes, and a provider's listener.
const OVERHEAD: usize = 8;
/// Workers may take one part in this many of the free descriptors. The rest stay the program's.
const SHARE: usize = 4;

/// How many further workers this PE can afford, if every PE of the job opens as many.
pub(super) fn affordable_workers(n_pes: usize) -> u8 {
    let hard_limit = getrlimit(Resource::Nofile).maximum.unwrap_or(u64::MAX) as usize;
    let taken = descriptors::list_directory("/proc/self/fd").len() + 2 * n_pes;
    (hard_limit.saturating_sub(taken) / SHARE / (2 * n_pes + OVERHEAD)).try_into().unwrap_or(u8::MAX)
}

/// Makes room for the descriptors of `worker`, unless it is beyond what all PEs can afford.
pub(super) fn admit(worker: usize, affordable: u8, n_pes: usize) -> Result<()> {
    if worker > affordable.into() {
        return Err(Error::new(
            ErrorKind::Resource,
            format_args!(
                "the PEs have file descriptors for {affordable} further workers each; raise `ulimit -n`"
            ),
        ));
    }
    descriptors::require(SHARE * (n_pes + OVERHEAD), "to be free before it opens another worker")
}

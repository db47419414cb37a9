//! What this PE has done since the process began, for the profile.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::event::{MemoryAccess, ProgramEvent, Timing};
use super::timeline;
use crate::base::error::Routine;

/// Class 0 counts empty operations, and class `k` those of `2^(k-1)` to `2^k - 1` bytes.
const SIZE_CLASSES: usize = 48;

#[derive(Clone)]
pub struct Tallies {
    /// For each routine, its calls and their total nanoseconds.
    pub routines: BTreeMap<Routine, [u64; 2]>,
    /// For each target PE, the operations and their total bytes.
    pub targets: BTreeMap<usize, [u64; 2]>,
    pub sizes: [u64; SIZE_CLASSES],
    pub wait_ns: u64,
    pub shm_bytes: u64,
    pub net_bytes: u64,
    /// The part of `net_bytes` that took the RDMA lane.
    pub direct_bytes: u64,
    /// The part of all those that had device memory on either side.
    pub device_bytes: u64,
}

static TALLIES: Mutex<Tallies> = Mutex::new(Tallies {
    routines: BTreeMap::new(),
    targets: BTreeMap::new(),
    sizes: [0; SIZE_CLASSES],
    wait_ns: 0,
    shm_bytes: 0,
    net_bytes: 0,
    direct_bytes: 0,
    device_bytes: 0,
});

fn add(pair: &mut [u64; 2], amount: u64) {
    *pair = [pair[0] + 1, pair[1] + amount];
}

pub(super) fn consume(routine: Routine, event: &ProgramEvent<'_>) {
    match event {
        ProgramEvent::Returned(time) => {
            add(TALLIES.lock().routines.entry(routine).or_default(), time.as_nanos() as u64);
            timeline::record(routine, *time);
        }
        ProgramEvent::Waited(time) => TALLIES.lock().wait_ns += time.as_nanos() as u64,
        // A triggered operation counts when it fires, since it may be cancelled.
        ProgramEvent::Rma(operation) if operation.timing != Timing::Armed => {
            record_transfer(operation.pe, operation.bytes, operation.takes_net);
            if operation.accesses().any(MemoryAccess::is_on_device) {
                TALLIES.lock().device_bytes += operation.bytes as u64;
            }
        }
        ProgramEvent::Mailed { pe, bytes, takes_net } => record_transfer(*pe, *bytes, *takes_net),
        _ => {}
    }
}

fn record_transfer(pe: usize, bytes: usize, takes_net: bool) {
    let mut tallies = TALLIES.lock();
    add(tallies.targets.entry(pe).or_default(), bytes as u64);
    tallies.sizes[((usize::BITS - bytes.leading_zeros()) as usize).min(SIZE_CLASSES - 1)] += 1;
    *if takes_net { &mut tallies.net_bytes } else { &mut tallies.shm_bytes } += bytes as u64;
}

/// The totals at the end of a job, in which `direct_bytes` took the RDMA lane.
pub fn close_job(direct_bytes: u64) -> Tallies {
    let mut tallies = TALLIES.lock();
    tallies.direct_bytes += direct_bytes;
    tallies.clone()
}

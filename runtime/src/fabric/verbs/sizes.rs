//! The sizes of an endpoint's queues and buffers, all of which are locked in memory.

use std::io;

use tally_rdma_core_sys::ibv_device_attr;

use crate::base::error::{Error, ErrorKind};
use crate::fabric::memlock;

pub(crate) const PACKET_BYTES: usize = 4096;
/// The slot through which a piece of an unregistered buffer passes. A few of them stay in a core's cache.
pub(crate) const BOUNCE_BYTES: usize = 64 << 10;
/// The small slots that an endpoint starts with.
pub(super) const FIRST_SMALL_SLOTS: usize = 32;
/// An endpoint adds receive slots until it has this many for each connection.
pub(super) const RECEIVES_PER_CONNECTION: usize = 4;
/// In a larger job, connections have shorter send queues, since a PE may have hundreds.
const SMALL_JOB: usize = 64;

/// Whether a connection that holds `held` of something shared may take one more. It may while it holds less than is
/// free, so one whose PE has stopped takes at most half of what the others leave.
#[inline(always)]
pub(super) fn is_within_share(held: usize, in_use: usize, shared: usize) -> bool {
    held + in_use < shared
}

#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub first_receive_slots: usize,
    pub most_receive_slots: usize,
    /// The slots for packets and small transfers that connections share. One that has none may take one more.
    pub small_slots: usize,
    pub bounce_slots: usize,
    /// The signalled requests in flight that connections share. As many again are kept for those that have none.
    pub signalled: usize,
    pub completion_entries: usize,
    /// How many requests fit a connection's send queue.
    pub depth: usize,
}

impl Sizes {
    pub(crate) fn of_first_worker(device: &ibv_device_attr, n_pes: usize) -> Self {
        Self::scaled(4, device, n_pes)
    }

    /// A further worker serves one thread, and receives only replies.
    pub(super) fn of_further_worker(device: &ibv_device_attr, n_pes: usize) -> Self {
        Self::scaled(1, device, n_pes)
    }

    fn scaled(scale: usize, device: &ibv_device_attr, n_pes: usize) -> Self {
        let most_completions = device.max_cqe as usize;
        let most_receive_slots = (RECEIVES_PER_CONNECTION * n_pes)
            .next_power_of_two()
            .clamp(64 * scale, 512 * scale)
            .min(device.max_srq_wr as usize)
            .min(most_completions / 4);
        let signalled = (256 * scale).min(most_completions / 4);
        // Beyond receives and signalled requests, there is room for the unsignalled ones of broken connections.
        // Drivers add one entry, and then round up to a power of two.
        let completion_entries = (most_receive_slots + 3 * signalled).next_power_of_two() - 1;
        Self {
            first_receive_slots: most_receive_slots.min(64 * scale),
            most_receive_slots,
            small_slots: 64 * scale,
            bounce_slots: 16 * scale,
            signalled,
            completion_entries: completion_entries.min(most_completions),
            depth: if n_pes <= SMALL_JOB { 64 } else { 32 },
        }
    }

    /// The locked memory of one queue pair. The mlx5 driver gives a request 448 bytes, and rounds the queue up.
    pub(crate) fn connection_bytes(self) -> usize {
        512 * self.depth
    }

    /// The locked memory of an endpoint that has just opened, with an allowance for the driver's queues.
    pub(super) fn locked_bytes(self) -> usize {
        (self.first_receive_slots + FIRST_SMALL_SLOTS) * PACKET_BYTES
            + 64 * (self.completion_entries + 1 + self.most_receive_slots)
            + self.connection_bytes()
    }

    /// The error of a step in opening an endpoint. Drivers report the locked-memory limit as a bare number.
    pub(super) fn explain(self, step: &str, cause: io::Error) -> Error {
        match cause.raw_os_error() {
            Some(libc::ENOMEM | libc::EPERM) => {
                memlock::exhausted("the adapter's queues and buffers", self.locked_bytes(), cause)
            }
            _ => Error::new(ErrorKind::Fabric, format_args!("cannot {step}: {cause}")),
        }
    }
}

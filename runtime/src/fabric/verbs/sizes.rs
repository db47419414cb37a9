//! The sizes of an endpoint's queues and buffers, all of which are locked in memory.

use std::io;

use crate::base::error::{Error, ErrorKind};
use crate::fabric::memlock;

pub(super) const PACKET_BYTES: usize = 4096;
/// The slot for a medium transfer. Beyond this size, registering the user's buffer costs less than copying it.
pub(super) const MEDIUM_BYTES: usize = 64 << 10;
/// The locked memory of one queue pair.
pub(super) const CONNECTION_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub receive_slots: usize,
    /// Slots for packets and small transfers.
    pub small_slots: usize,
    pub medium_slots: usize,
    /// Posts are refused while this many signalled requests are in flight.
    pub most_signalled: usize,
}

impl Sizes {
    pub(super) const FIRST: Self =
        Self { receive_slots: 256, small_slots: 128, medium_slots: 16, most_signalled: 1024 };
    /// A further worker serves one thread, and receives only replies.
    pub(super) const FURTHER: Self =
        Self { receive_slots: 64, small_slots: 32, medium_slots: 4, most_signalled: 256 };

    /// Beyond the signalled requests, there is room for receives, for the reads that confirm writes, and for the
    /// requests of a broken connection.
    pub(super) fn completion_entries(self) -> usize {
        4 * self.most_signalled - 1
    }

    /// The locked memory of an endpoint with no connections, with an allowance for the driver's queues.
    pub(super) fn locked_bytes(self) -> usize {
        (self.receive_slots + self.small_slots) * PACKET_BYTES
            + self.medium_slots * MEDIUM_BYTES
            + 512 * self.most_signalled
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

//! The form in which a driver hands device memory to a network adapter.

use std::os::fd::OwnedFd;

/// A range of device memory that starts `offset` bytes into a Linux dma-buf.
pub struct DmaBuf {
    pub descriptor: OwnedFd,
    pub offset: u64,
}

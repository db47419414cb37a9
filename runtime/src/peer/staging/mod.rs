//! Bulk transfers of device memory that no adapter can reach. They pass through pinned host memory, in pieces.

mod areas;
mod peer;
mod transfer;

pub(crate) use peer::StagingPeer;

//! What all of a PE's libfabric endpoints know about the job.

use super::discovery::Info;
use super::providers::Provider;

#[derive(Clone)]
pub(super) struct Directory {
    pub info: Info,
    pub provider: Provider,
    pub pe: usize,
    pub token: u64,
    /// The provider's name for the first endpoint of each PE; `None` for a PE that this fabric does not serve.
    pub names: Vec<Option<Vec<u8>>>,
    pub affordable_workers: u8,
}

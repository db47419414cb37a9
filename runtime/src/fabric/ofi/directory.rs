//! What all of a PE's libfabric endpoints know about the job.

use super::discovery::Info;
use super::providers::Provider;

#[derive(Clone)]
pub(super) struct Directory {
    pub info: Info,
    pub provider: Provider,
    /// Why the endpoints cannot register device memory. `None` if they were opened for it.
    pub device_refusal: Option<String>,
    pub pe: usize,
    pub token: u64,
    pub names: Names,
}

/// The provider's name for the first endpoint of each PE, end to end.
#[derive(Clone, Default)]
pub(super) struct Names {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Names {
    /// Adds the next PE's name, which is empty if this fabric does not serve it.
    pub(super) fn push(&mut self, name: &[u8]) {
        self.bytes.extend(name);
        self.ends.push(self.bytes.len() as u32);
    }

    pub(super) fn n_pes(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, pe: usize) -> Option<&[u8]> {
        let start = pe.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        Some(&self.bytes[start as usize..self.ends[pe] as usize]).filter(|name| !name.is_empty())
    }

    /// The PEs that have a name.
    pub(super) fn served(&self) -> impl Iterator<Item = usize> {
        (0..self.n_pes()).filter(|&pe| self.get(pe).is_some())
    }
}

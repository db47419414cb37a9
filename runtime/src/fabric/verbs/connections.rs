//! An endpoint's connections, by the address of their other end.

use std::collections::BTreeMap;

use super::connection::VerbsConnection;
use crate::fabric::Address;

/// A PE with no connection costs four bytes, in pages that stay untouched.
pub(super) struct Connections {
    all: Vec<VerbsConnection>,
    /// For each PE, one more than the index of the connection to its first worker, or else 0.
    to_first_workers: Vec<u32>,
    /// The same for further workers, by the bits of their address.
    to_further_workers: BTreeMap<u32, u32>,
}

impl Connections {
    pub(super) fn new(n_pes: usize) -> Self {
        Self { all: Vec::new(), to_first_workers: vec![0; n_pes], to_further_workers: BTreeMap::new() }
    }

    pub(super) fn count(&self) -> usize {
        self.all.len()
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, remote: Address) -> Option<&mut VerbsConnection> {
        let number = match remote.worker() {
            0 => self.to_first_workers[remote.pe()],
            _ => *self.to_further_workers.get(&remote.to_bits())?,
        };
        self.all.get_mut((number as usize).wrapping_sub(1))
    }

    pub(super) fn insert(&mut self, remote: Address, connection: VerbsConnection) {
        self.all.push(connection);
        let number = self.all.len() as u32;
        match remote.worker() {
            0 => self.to_first_workers[remote.pe()] = number,
            _ => _ = self.to_further_workers.insert(remote.to_bits(), number),
        }
    }
}

//! A table with one optional entry for each endpoint of the job.

use super::Address;

/// A lookup is one index. Room for further workers is added when the first of them gets an entry.
pub(super) struct ByAddress<T> {
    n_pes: usize,
    entries: Vec<Option<T>>,
}

impl<T> ByAddress<T> {
    pub(super) fn new(n_pes: usize) -> Self {
        Self { n_pes, entries: (0..n_pes).map(|_| None).collect() }
    }

    #[inline(always)]
    fn index(&self, address: Address) -> usize {
        address.worker() * self.n_pes + address.pe()
    }

    #[inline(always)]
    pub(super) fn get(&self, address: Address) -> Option<&T> {
        self.entries.get(self.index(address))?.as_ref()
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, address: Address) -> Option<&mut T> {
        let index = self.index(address);
        self.entries.get_mut(index)?.as_mut()
    }

    /// Returns the entry that this one replaces.
    pub(super) fn insert(&mut self, address: Address, entry: T) -> Option<T> {
        let index = self.index(address);
        self.entries.resize_with(self.entries.len().max(index + 1), || None);
        self.entries[index].replace(entry)
    }
}

//! The ranges of this process that other PEs may reach, each with what a back end keeps for it.

use std::collections::BTreeMap;

/// By first address and length.
pub(super) struct Registrations<R>(BTreeMap<(usize, usize), R>);

impl<R> Default for Registrations<R> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<R> Registrations<R> {
    /// Keeps `region` for a range that [`Self::get`] does not know.
    pub(super) fn insert(&mut self, start: usize, bytes: usize, region: R) -> &R {
        self.0.entry((start, bytes)).or_insert(region)
    }

    pub(super) fn get(&self, start: usize, bytes: usize) -> Option<&R> {
        self.0.get(&(start, bytes))
    }

    /// The range that holds all of these bytes.
    pub(super) fn covering(&self, start: usize, bytes: usize) -> Option<&R> {
        let (&(first, length), region) = self.0.range(..=(start, usize::MAX)).next_back()?;
        (start.checked_add(bytes)? <= first + length).then_some(region)
    }
}

//! The registered ranges of this process, each with what a back end keeps for it.

use std::collections::BTreeMap;

/// Keyed by first address and length. Dropping an entry withdraws the registration, whether that is asked for or
/// the endpoint closes.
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

    /// Drops every range that holds any of these bytes.
    pub(super) fn withdraw(&mut self, start: usize, bytes: usize) {
        self.0.retain(|&(first, length), _| first + length <= start || start + bytes <= first);
    }
}

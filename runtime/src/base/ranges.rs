//! Ranges of addresses.

/// Whether two ranges share a byte. Each is a start and a length.
#[inline]
pub(crate) fn overlap((first, first_bytes): (usize, usize), (second, second_bytes): (usize, usize)) -> bool {
    first.max(second) < first.saturating_add(first_bytes).min(second.saturating_add(second_bytes))
}

//! Lists whose stale entries are removed lazily.

/// Adds `item`, and first drops the stale entries if the list is full. That keeps the cost of a push constant on
/// average, and the list's length in proportion to its live entries.
pub(crate) fn push_sweeping<T>(list: &mut Vec<T>, item: T, is_live: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_live);
        list.reserve(list.len());
    }
    list.push(item);
}

//! Takes an arrival apart into records, and into the batches that a handler is given.

use super::lane::copy_record;
use super::link::Arrival;
use super::sizes::{ADDRESS_BYTES, Sizes};

/// The records of a routed arrival, each with its sender and its target.
pub(super) fn addressed(arrival: &Arrival, sizes: &Sizes) -> impl Iterator<Item = (*const u8, [u32; 2])> {
    (0..arrival.bytes / sizes.record).map(|index| {
        let record = arrival.records.wrapping_add(index * sizes.record);
        // SAFETY: the arrival holds this record, which starts with its address.
        (record, unsafe { record.cast::<[u32; 2]>().read_unaligned() })
    })
}

/// Gives `handle` the items of an arrival from `member`, with their count and their sender. Routed items are gathered at
/// `place`, for as long as their sender stays the same.
///
/// # Safety
/// `place` is the station's gathering place, and nothing else uses it.
pub(super) unsafe fn batches(
    arrival: &Arrival,
    member: usize,
    sizes: &Sizes,
    place: *mut u8,
    mut handle: impl FnMut(*const u8, usize, usize),
) {
    if !sizes.is_routed() {
        return handle(arrival.records, arrival.bytes / sizes.item, member);
    }
    let (mut records, mut count) = (addressed(arrival, sizes).peekable(), 0);
    while let Some((record, [sender, _])) = records.next() {
        // SAFETY: the place is as large as a buffer, so it holds all items of an arrival.
        unsafe { copy_record(place.add(count * sizes.item), record.add(ADDRESS_BYTES), sizes.item) };
        count += 1;
        if records.peek().is_none_or(|(_, [next, _])| *next != sender) {
            handle(place, std::mem::take(&mut count), sender as usize);
        }
    }
}

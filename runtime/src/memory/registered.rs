//! The buffers of its own that the program has made symmetric.
//!
//! Each has a slot, which is the same on every PE. A byte's offset in its segment is the slot, followed by the byte's
//! position in the buffer.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use parking_lot::RwLock;

/// Slot 0 is never a buffer's. In the table that other PEs read, it stands for the globals.
pub(crate) const SLOTS: usize = 1024;
const POSITION_BITS: u32 = 38;
pub(crate) const LARGEST_BYTES: usize = (1 << POSITION_BITS) - 1;

#[derive(Clone, Copy)]
pub(crate) struct Registration {
    pub slot: usize,
    pub start: usize,
    pub bytes: usize,
    pub is_on_device: bool,
}

struct Slot {
    start: AtomicPtr<u8>,
    /// Zero while the slot is free.
    bytes: AtomicUsize,
    is_on_device: AtomicBool,
}

static BY_SLOT: [Slot; SLOTS] = [const {
    Slot {
        start: AtomicPtr::new(std::ptr::null_mut()),
        bytes: AtomicUsize::new(0),
        is_on_device: AtomicBool::new(false),
    }
}; _];
static BY_START: RwLock<BTreeMap<usize, Registration>> = RwLock::new(BTreeMap::new());
/// Spares jobs without buffers the lock.
static IS_EMPTY: AtomicBool = AtomicBool::new(true);

impl Registration {
    /// The offset of the buffer's first byte.
    pub fn offset(&self) -> usize {
        self.slot << POSITION_BITS
    }
}

/// The slot of an offset, and the position in that slot's buffer.
pub(crate) fn split(offset: usize) -> (usize, usize) {
    (offset >> POSITION_BITS, offset & LARGEST_BYTES)
}

/// The addresses of the pages that lie wholly within a buffer.
pub(crate) fn whole_pages(start: usize, bytes: usize) -> Range<usize> {
    let page = rustix::param::page_size();
    (start + page - 1) & !(page - 1)..(start + bytes) & !(page - 1)
}

/// The last buffer that starts at or before an address.
#[inline]
pub(crate) fn before(address: usize) -> Option<Registration> {
    #[cold]
    #[inline(never)]
    fn look_up(address: usize) -> Option<Registration> {
        BY_START.read().range(..=address).next_back().map(|(_, &registration)| registration)
    }
    if IS_EMPTY.load(Relaxed) { None } else { look_up(address) }
}

/// The start and the size of a slot's buffer, if it has one in that kind of memory.
pub(super) fn in_slot(slot: usize, is_on_device: bool) -> Option<(*mut u8, usize)> {
    let slot = BY_SLOT.get(slot)?;
    let bytes = slot.bytes.load(Acquire);
    (bytes > 0 && slot.is_on_device.load(Relaxed) == is_on_device).then(|| (slot.start.load(Relaxed), bytes))
}

/// The first free slot after the one that was taken last, so that a stale address seldom finds another buffer.
pub(crate) fn free_slot(last: usize) -> Option<usize> {
    (last + 1..SLOTS).chain(1..=last).find(|&slot| BY_SLOT[slot].bytes.load(Relaxed) == 0)
}

pub(crate) fn insert(registration @ Registration { slot, start, bytes, is_on_device }: Registration) {
    BY_SLOT[slot].start.store(std::ptr::with_exposed_provenance_mut(start), Relaxed);
    BY_SLOT[slot].is_on_device.store(is_on_device, Relaxed);
    BY_SLOT[slot].bytes.store(bytes, Release);
    BY_START.write().insert(start, registration);
    IS_EMPTY.store(false, Relaxed);
}

pub(crate) fn remove(Registration { slot, start, .. }: Registration) {
    let mut by_start = BY_START.write();
    by_start.remove(&start);
    BY_SLOT[slot].bytes.store(0, Release);
    IS_EMPTY.store(by_start.is_empty(), Relaxed);
}

pub(super) fn clear() {
    std::iter::from_fn(|| before(usize::MAX)).for_each(remove);
}

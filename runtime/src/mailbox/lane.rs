//! The room into which one thread writes the items for one link.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sizes::{ADDRESS_BYTES, Sizes};
use crate::memory::prefetch_for_write;

/// How far ahead of the cursor a sender asks for cache lines, which the target has read last.
const PREFETCH_BYTES: usize = 384;

/// Only its own thread writes a lane. Any thread that holds the dispatcher may read what lies before the cursor.
///
/// C programs hold this layout, as `struct tally_lane`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Lane {
    cursor: AtomicPtr<u8>,
    /// A whole number of records after the cursor. Both are null while the lane has no buffer.
    end: AtomicPtr<u8>,
}

impl Lane {
    /// One for each link, and some more that keep other threads' lanes off their cache lines.
    pub fn for_links(links: usize) -> Arc<[Self]> {
        (0..links + 128 / size_of::<Self>()).map(|_| Self::default()).collect()
    }

    pub fn open(&self, start: *mut u8, bytes: usize) {
        self.cursor.store(start, Relaxed);
        self.end.store(start.wrapping_add(bytes), Relaxed);
    }

    pub fn close(&self) {
        self.open(ptr::null_mut(), 0);
    }

    pub fn cursor(&self) -> *mut u8 {
        self.cursor.load(Acquire)
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        self.end.load(Relaxed).addr() - self.cursor.load(Relaxed).addr()
    }

    /// Has `write` store a record of `bytes`, unless the lane is full. Returns whether it did.
    #[inline(always)]
    pub fn push(&self, bytes: usize, write: impl FnOnce(*mut u8)) -> bool {
        let cursor = self.cursor.load(Relaxed);
        if cursor == self.end.load(Relaxed) {
            return false;
        }
        write(cursor);
        prefetch_for_write(cursor.wrapping_add(PREFETCH_BYTES));
        self.cursor.store(cursor.wrapping_add(bytes), Release);
        true
    }

    /// Stores as many of `count` items as fit, and returns their number. `address` is their sender and their target.
    ///
    /// # Safety
    /// This is the lane's own thread, `sizes` are its mailbox's, and `items` is readable for `count` items.
    #[inline]
    pub unsafe fn fill(&self, sizes: &Sizes, address: [u32; 2], items: *const u8, count: usize) -> usize {
        let (cursor, room) = (self.cursor.load(Relaxed), self.room());
        let count = if count.saturating_mul(sizes.record) <= room { count } else { room / sizes.record };
        // SAFETY: the caller's promise, and the lane has room for these records.
        unsafe {
            if sizes.is_routed() {
                for index in 0..count {
                    let record = cursor.add(index * sizes.record);
                    record.cast::<[u32; 2]>().write_unaligned(address);
                    copy_record(record.add(ADDRESS_BYTES), items.add(index * sizes.item), sizes.item);
                }
            } else {
                copy_record(cursor, items, count * sizes.item);
            }
        }
        self.cursor.store(cursor.wrapping_add(count * sizes.record), Release);
        count
    }
}

/// A copy that needs no call for a short record.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
pub(super) unsafe fn copy_record(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller's promise. The two copies of `width` bytes lie within the record, and cover it.
    unsafe {
        let ends = |width: usize| {
            dest.copy_from_nonoverlapping(source, width);
            dest.add(bytes - width).copy_from_nonoverlapping(source.add(bytes - width), width);
        };
        match bytes {
            8..=16 => ends(8),
            4..8 => ends(4),
            17..=32 => ends(16),
            0 => {}
            _ => dest.copy_from_nonoverlapping(source, bytes),
        }
    }
}

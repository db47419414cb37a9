//! The local segments, and a flat table from which the default context's fast path computes other PEs' mapped
//! addresses.
//!
//! A put's store has to wait for the loads that give its address. With this table that is one load and one addition.
//! The table and the segments share a static, so that a caller's loop needs only one register for both.

use std::mem::offset_of;
use std::ops::Deref;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::segments::{Segment, Segments};
use crate::base::statics::Skewed;

/// The size of the table. Higher PEs are not in it.
const PES: usize = 1 << 16;
/// Added to every distance, so that a PE's distance from itself is not null.
const BIAS: usize = 1;

/// A class of operations, whose fast path is enabled or disabled as a whole. C programs hold these numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Any but a wide atomic. Only programs that were compiled against `tally_mapping_v1` use this class.
    Any,
    /// An atomic on 64 bits, which may have to go through an adapter.
    WideAtomic,
    Put,
    Get,
    NarrowAtomic,
}

impl Class {
    pub const ALL: [Self; 5] = [Self::Any, Self::WideAtomic, Self::Put, Self::Get, Self::NarrowAtomic];
    pub const COUNT: usize = Self::ALL.len();
}

#[repr(C)]
pub struct LocalSegments {
    segments: Segments,
    /// By class, by segment (the heap, then the globals) and by PE: the distance from this PE's segment to where that
    /// PE's is mapped, plus [`BIAS`]. Null where an operation needs more than that address. Only the entries of this
    /// node's PEs are ever written, so the rest take no memory.
    distances: [[[AtomicPtr<u8>; PES]; 2]; Class::COUNT],
}

// C programs hold this layout, as `struct tally_own`.
const _: () = assert!(offset_of!(LocalSegments, distances) == 128);

/// This is a static so that the fast path follows no pointer. Outside a job the segments are empty, so no distance is
/// used.
pub static LOCAL_SEGMENTS: Skewed<LocalSegments> = Skewed::new(LocalSegments {
    segments: Segments::empty(),
    distances: [const { [const { [const { AtomicPtr::new(std::ptr::null_mut()) }; _] }; _] }; _],
});

impl LocalSegments {
    /// Where `pe`'s copy of an address within `segment` is mapped, if the table has it.
    #[inline(always)]
    pub(crate) fn mapped_address(
        &self,
        class: Class,
        segment: Segment,
        pe: usize,
        address: *const u8,
    ) -> Option<*mut u8> {
        let distance = self.distance(class, segment, pe)?.load(Relaxed);
        (!distance.is_null()).then(|| distance.wrapping_add(address.addr()).wrapping_sub(BIAS))
    }

    /// `mapped` is where `pe`'s segment lies in this process, or null to take it out of the table.
    pub(crate) fn set_distance(&self, class: Class, segment: Segment, pe: usize, mapped: *mut u8) {
        if let Some(entry) = self.distance(class, segment, pe) {
            let distance = mapped.wrapping_sub(self.start(segment).addr()).wrapping_add(BIAS);
            entry.store(if mapped.is_null() { mapped } else { distance }, Release);
        }
    }

    #[inline(always)]
    fn distance(&self, class: Class, segment: Segment, pe: usize) -> Option<&AtomicPtr<u8>> {
        self.distances[class as usize][segment as usize].get(pe)
    }
}

impl Deref for LocalSegments {
    type Target = Segments;

    #[inline(always)]
    fn deref(&self) -> &Segments {
        &self.segments
    }
}

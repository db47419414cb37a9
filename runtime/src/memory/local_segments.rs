//! This process's segments, and beside them the default context's routes in a flat table.
//!
//! A put's store has to wait for the loads that give its address. Through this table that is one load and one
//! addition. The two share a static so that a caller's loop needs only one register for them.

use std::mem::offset_of;
use std::ops::Deref;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::{Segment, Segments};
use crate::base::statics::Skewed;

/// PEs from this one on are reached the long way.
const PES: usize = 1 << 16;
/// Keeps a PE's distance from itself from being null.
const BIAS: usize = 1;

#[repr(C)]
pub struct LocalSegments {
    segments: Segments,
    /// From each segment to its twin, plus [`BIAS`], or null where the long way is needed: by whether the operation
    /// is a 64-bit atomic, by segment (the heap, then the globals) and by PE. Only this node's PEs' are ever written.
    distances: [[[AtomicPtr<u8>; PES]; 2]; 2],
}

// C programs hold this layout, as `tally_mapping_v1`.
const _: () = assert!(offset_of!(LocalSegments, distances) == 128);

/// Outside a job the segments are empty, and so no distance is used. A static, so that the hot paths follow no pointer.
pub static LOCAL_SEGMENTS: Skewed<LocalSegments> = Skewed::new(LocalSegments {
    segments: Segments::empty(),
    distances: [const { [const { [const { AtomicPtr::new(std::ptr::null_mut()) }; PES] }; 2] }; 2],
});

impl LocalSegments {
    /// Where `pe`'s copy of an address within `segment` is mapped.
    #[inline(always)]
    pub(crate) fn shortcut(
        &self,
        is_wide_atomic: bool,
        segment: Segment,
        pe: usize,
        address: *const u8,
    ) -> Option<*mut u8> {
        let distance: *mut u8 = self.distance(is_wide_atomic, segment, pe)?.load(Relaxed);
        (!distance.is_null()).then(|| distance.wrapping_add(address.addr()).wrapping_sub(BIAS))
    }

    /// `twin` is where `pe`'s segment is mapped, or null to close the shortcut.
    pub(crate) fn set_shortcut(&self, is_wide_atomic: bool, segment: Segment, pe: usize, twin: *mut u8) {
        if let Some(entry) = self.distance(is_wide_atomic, segment, pe) {
            let distance: *mut u8 = twin.wrapping_sub(self.start(segment).addr()).wrapping_add(BIAS);
            entry.store(if twin.is_null() { twin } else { distance }, Release);
        }
    }

    #[inline(always)]
    fn distance(&self, is_wide_atomic: bool, segment: Segment, pe: usize) -> Option<&AtomicPtr<u8>> {
        self.distances[usize::from(is_wide_atomic)][segment as usize].get(pe)
    }
}

impl Deref for LocalSegments {
    type Target = Segments;

    #[inline(always)]
    fn deref(&self) -> &Segments {
        &self.segments
    }
}

//! The table of regions, which says where each symmetric segment of this PE lies and in which memory domain.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::buffer::Buffer;
use super::domain::MemoryDomain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Heap,
    Globals,
    /// The runtime's own symmetric data, such as the status block and the collectives' scratch space.
    Control,
    /// The heap on the PE's accelerator. It is empty until the job opens its devices.
    Device,
}

impl Segment {
    pub const ALL: [Self; 4] = [Self::Heap, Self::Globals, Self::Control, Self::Device];

    #[inline(always)]
    pub fn domain(self) -> MemoryDomain {
        if self == Self::Device { MemoryDomain::Device } else { MemoryDomain::Host }
    }
}

/// The address of a symmetric object as a segment and an offset, which are the same on every PE.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymmetricAddress {
    pub segment: Segment,
    pub offset: usize,
}

impl SymmetricAddress {
    pub(crate) fn after(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// Where one segment lies.
#[repr(C)]
struct Region {
    start: AtomicPtr<u8>,
    bytes: AtomicUsize,
    /// One past the last address at which eight bytes fit. It lets the fast path check a word with two comparisons.
    word_end: AtomicUsize,
}

/// The table of regions: where a PE's segments lie in its own address space. The heap's length grows as it is backed.
#[repr(C, align(64))]
pub struct Segments([Region; 4]);

// C programs hold this layout, as `tally_mapping_v1`.
const _: () = assert!(
    size_of::<Region>() == 24
        && offset_of!(Region, start) == 0
        && offset_of!(Region, word_end) == 16
        && Segment::Heap as usize == 0
        && Segment::Globals as usize == 1
);

impl Segments {
    pub(crate) const fn empty() -> Self {
        Self(
            [const {
                Region {
                    start: AtomicPtr::new(std::ptr::null_mut()),
                    bytes: AtomicUsize::new(0),
                    word_end: AtomicUsize::new(0),
                }
            }; _],
        )
    }

    pub(crate) fn set(&self, segment: Segment, start: *mut u8, bytes: usize) {
        self.0[segment as usize].start.store(start, Relaxed);
        self.0[segment as usize].bytes.store(bytes, Relaxed);
        self.0[segment as usize].word_end.store(start.addr() + bytes.saturating_sub(7), Relaxed);
    }

    #[inline(always)]
    pub fn start(&self, segment: Segment) -> *mut u8 {
        self.0[segment as usize].start.load(Relaxed)
    }

    #[inline(always)]
    pub fn bytes(&self, segment: Segment) -> usize {
        self.0[segment as usize].bytes.load(Relaxed)
    }

    /// The offset of a range that lies wholly within `segment`.
    #[inline(always)]
    pub fn offset_in(&self, segment: Segment, address: *const u8, bytes: usize) -> Option<usize> {
        let offset = address.addr().wrapping_sub(self.start(segment).addr());
        let room = self.bytes(segment).checked_sub(offset)?;
        (bytes <= room).then_some(offset)
    }

    /// A quick test that a range lies within `segment`. For up to eight bytes it wrongly says no in the segment's
    /// last seven bytes, which the slow path then handles.
    #[inline(always)]
    pub fn surely_holds(&self, segment: Segment, address: *const u8, bytes: usize) -> bool {
        let word_end = || self.0[segment as usize].word_end.load(Relaxed);
        match bytes {
            ..=8 => address.addr() >= self.start(segment).addr() && address.addr() < word_end(),
            _ => self.offset_in(segment, address, bytes).is_some(),
        }
    }

    /// The symmetric address of a range that is not empty and lies within one segment.
    #[inline(always)]
    pub fn locate(&self, address: *const u8, bytes: usize) -> Option<SymmetricAddress> {
        Segment::ALL.into_iter().find_map(|segment| {
            Some(SymmetricAddress { segment, offset: self.offset_in(segment, address, bytes)? })
        })
    }

    /// This PE's memory at a symmetric address.
    ///
    /// # Safety
    /// The address is within bounds.
    #[inline(always)]
    pub unsafe fn buffer(&self, at: SymmetricAddress) -> Buffer {
        // SAFETY: passed on from our caller, so the sum is not null.
        unsafe { self.buffer_like(at.segment, self.start(at.segment).wrapping_add(at.offset)) }
    }

    /// A buffer at `start` in the memory domain of `segment`, such as another PE's copy of that segment.
    ///
    /// # Safety
    /// `start` is not null.
    #[inline(always)]
    pub(crate) unsafe fn buffer_like(&self, segment: Segment, start: *mut u8) -> Buffer {
        // SAFETY: passed on from our caller.
        unsafe { Buffer::in_domain(segment.domain(), start) }
    }

    /// The local address of `bytes` at `at`, if they are within bounds.
    #[inline]
    pub fn resolve(&self, at: SymmetricAddress, bytes: usize) -> Option<*mut u8> {
        let room = self.bytes(at.segment).checked_sub(at.offset)?;
        (bytes <= room).then(|| self.start(at.segment).wrapping_add(at.offset))
    }
}

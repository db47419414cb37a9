//! The table of regions, which says where each symmetric segment of this PE lies and in which memory domain.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::buffer::Buffer;
use super::domain::MemoryDomain;
use super::registered::{self, Registration};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Heap,
    Globals,
    /// The runtime's own symmetric data, such as the status block and the collectives' scratch space.
    Control,
    /// The heap on the PE's accelerator. It is empty until the job opens its devices.
    Device,
    /// The program's own buffers in host memory, and those on its accelerator. These two have no row in the table.
    Registered,
    RegisteredOnDevice,
}

impl Segment {
    /// Those that are one range of addresses each.
    pub const LINEAR: [Self; 4] = [Self::Heap, Self::Globals, Self::Control, Self::Device];

    /// The segment with this number, or the last one.
    #[inline(always)]
    pub(crate) fn numbered(number: usize) -> Self {
        match number {
            0 => Self::Heap,
            1 => Self::Globals,
            2 => Self::Control,
            3 => Self::Device,
            4 => Self::Registered,
            _ => Self::RegisteredOnDevice,
        }
    }

    #[inline(always)]
    pub fn is_registered(self) -> bool {
        matches!(self, Self::Registered | Self::RegisteredOnDevice)
    }

    #[inline(always)]
    pub(crate) fn is_on_device(self) -> bool {
        matches!(self, Self::Device | Self::RegisteredOnDevice)
    }

    #[inline(always)]
    pub fn domain(self) -> MemoryDomain {
        if self.is_on_device() { MemoryDomain::Device } else { MemoryDomain::Host }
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

/// The address of the buffer's first byte.
impl From<Registration> for SymmetricAddress {
    fn from(buffer: Registration) -> Self {
        let segment = if buffer.is_on_device { Segment::RegisteredOnDevice } else { Segment::Registered };
        Self { segment, offset: buffer.offset() }
    }
}

#[inline(always)]
fn locate_in_buffer(address: *const u8, bytes: usize) -> Option<SymmetricAddress> {
    let buffer = registered::before(address.addr())?;
    let position = address.addr() - buffer.start;
    (bytes <= buffer.bytes.checked_sub(position)?).then(|| SymmetricAddress::from(buffer).after(position))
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
        let in_segment =
            |segment| Some(SymmetricAddress { segment, offset: self.offset_in(segment, address, bytes)? });
        Segment::LINEAR.into_iter().find_map(in_segment).or_else(|| locate_in_buffer(address, bytes))
    }

    /// Whether a range is symmetric memory on the device.
    #[inline(always)]
    pub(crate) fn holds_on_device(&self, address: *const u8, bytes: usize) -> bool {
        self.offset_in(Segment::Device, address, bytes).is_some()
            || locate_in_buffer(address, bytes).is_some_and(|at| at.segment.is_on_device())
    }

    /// The start and the size of the segment or the buffer that an address names, and the address's position in that.
    #[inline(always)]
    pub(crate) fn region_of(&self, at: SymmetricAddress) -> (*mut u8, usize, usize) {
        #[cold]
        #[inline(never)]
        fn in_buffer(at: SymmetricAddress) -> (*mut u8, usize, usize) {
            let (slot, position) = registered::split(at.offset);
            let (start, bytes) =
                registered::in_slot(slot, at.segment == Segment::RegisteredOnDevice).unwrap_or_default();
            (start, bytes, position)
        }
        match self.0.get(at.segment as usize) {
            Some(region) => (region.start.load(Relaxed), region.bytes.load(Relaxed), at.offset),
            None => in_buffer(at),
        }
    }

    /// Where a symmetric address lies in this PE, whether or not it is within bounds.
    #[inline(always)]
    pub(crate) fn address(&self, at: SymmetricAddress) -> *mut u8 {
        let (start, _, position) = self.region_of(at);
        start.wrapping_add(position)
    }

    /// This PE's memory at a symmetric address.
    ///
    /// # Safety
    /// The address is within bounds.
    #[inline(always)]
    pub unsafe fn buffer(&self, at: SymmetricAddress) -> Buffer {
        // SAFETY: passed on from our caller, so the sum is not null.
        unsafe { self.buffer_like(at.segment, self.address(at)) }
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
        let (start, length, position) = self.region_of(at);
        (bytes <= length.checked_sub(position)?).then(|| start.wrapping_add(position))
    }
}

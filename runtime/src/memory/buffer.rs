//! Memory with its domain. Peers read and write their operations' memory through this, never through a bare pointer.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::atomic::{Atomic, apply_at_width};
use super::copy::{copy, load};
use super::device::insist;
use super::domain::{MemoryDomain, Operand};
use super::reduction::BuiltIn;
use super::strided::{Spacing, Strided};

/// The start of some memory of this process.
///
/// Its unsafe methods share one contract: the bytes that they touch are valid for that access. Other PEs may race with
/// it, which gives a mix of old and new bytes and nothing worse. On a device each method waits until the device is done,
/// and a driver's error ends the job.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    start: NonNull<u8>,
    domain: MemoryDomain,
}

#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
impl Buffer {
    /// Stands in where an operation moves no bytes.
    pub const EMPTY: Self = Self { start: NonNull::dangling(), domain: MemoryDomain::Host };

    /// # Safety
    /// `start` is not null.
    #[inline(always)]
    pub(crate) unsafe fn in_domain(domain: MemoryDomain, start: *mut u8) -> Self {
        // SAFETY: passed on from our caller.
        Self { start: unsafe { NonNull::new_unchecked(start) }, domain }
    }

    /// The start of a device heap that belongs to no job.
    pub(crate) fn of_device_heap(heap: &super::device::DeviceHeap) -> Self {
        Self {
            start: NonNull::new(heap.start()).expect("the heap has an address"),
            domain: MemoryDomain::Device,
        }
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    pub fn domain(self) -> MemoryDomain {
        self.domain
    }

    #[inline(always)]
    pub fn is_on_device(self) -> bool {
        self.domain == MemoryDomain::Device
    }

    /// The memory from `bytes` further on.
    pub(crate) fn after(self, bytes: usize) -> Self {
        Self { start: self.start.map_addr(|address| address.saturating_add(bytes)), ..self }
    }

    #[inline(always)]
    fn operand(self) -> Operand {
        Operand { start: self.as_ptr(), domain: self.domain }
    }

    /// Copies the blocks of `source` to this buffer.
    #[inline(always)]
    pub unsafe fn copy_from(self, source: Self, shape: Strided) {
        // SAFETY: passed on from our caller.
        unsafe {
            match (self.domain, source.domain) {
                (MemoryDomain::Host, MemoryDomain::Host) => shape.copy(self.as_ptr(), source.as_ptr()),
                _ => copy_on_device(self.operand(), source.operand(), shape),
            }
        }
    }

    /// Fills `packet` with the bytes of the buffer's blocks, from number `skip` on.
    #[inline(always)]
    pub(crate) unsafe fn gather(self, spacing: Spacing, skip: usize, packet: &mut [MaybeUninit<u8>]) {
        let (bytes, packet) = (packet.len(), packet.as_mut_ptr().cast());
        // SAFETY: passed on from our caller.
        unsafe {
            match self.domain {
                MemoryDomain::Host => spacing.gather(packet, self.as_ptr(), skip, bytes),
                MemoryDomain::Device => gather_on_device(packet, self.as_ptr(), spacing, skip, bytes),
            }
        }
    }

    /// Copies `packet` to the bytes of the buffer's blocks, from number `skip` on.
    #[inline(always)]
    pub(crate) unsafe fn scatter(self, spacing: Spacing, skip: usize, packet: &[u8]) {
        // SAFETY: passed on from our caller.
        unsafe {
            match self.domain {
                MemoryDomain::Host => spacing.scatter(self.as_ptr(), skip, packet.as_ptr(), packet.len()),
                MemoryDomain::Device => scatter_on_device(self.as_ptr(), spacing, skip, packet),
            }
        }
    }

    /// The first `bytes`, 1 to 8, as the low end of a little-endian word. An aligned scalar does not tear.
    #[inline(always)]
    pub unsafe fn load_word(self, bytes: usize) -> u64 {
        let mut word = [0; 8];
        // SAFETY: passed on from our caller, and the word has room.
        unsafe {
            match self.domain {
                MemoryDomain::Host if bytes == 8 => word = load::<u64>(self.as_ptr()).to_ne_bytes(),
                MemoryDomain::Host => copy(word.as_mut_ptr(), self.as_ptr(), bytes),
                MemoryDomain::Device => return load_on_device(self.as_ptr(), bytes),
            }
        }
        u64::from_le_bytes(word)
    }

    /// The inverse of [`Self::load_word`].
    #[inline(always)]
    pub unsafe fn store_word(self, value: u64, bytes: usize) {
        // SAFETY: passed on from our caller.
        unsafe {
            match self.domain {
                MemoryDomain::Host => copy(self.as_ptr(), value.to_le_bytes().as_ptr(), bytes),
                MemoryDomain::Device => store_on_device(self.as_ptr(), value, bytes),
            }
        }
    }

    /// Applies an atomic to the aligned word of `width` bytes, 4 or 8, and returns its old value.
    #[inline(always)]
    pub unsafe fn update(self, width: usize, update: Atomic<u64>) -> u64 {
        // SAFETY: passed on from our caller.
        unsafe {
            match self.domain {
                MemoryDomain::Host => apply_at_width(self.as_ptr(), width, update),
                // The copy that `map` makes lets the operation stay in registers for host memory.
                MemoryDomain::Device => update_on_device(self.as_ptr(), width, update.map(|value| value)),
            }
        }
    }

    /// Has the device set this buffer to `left` combined with `right`. Returns false if it runs no kernels.
    pub(crate) unsafe fn combine_on_device(
        self,
        [left, right]: [Self; 2],
        bytes: usize,
        how: BuiltIn,
    ) -> bool {
        // SAFETY: passed on from our caller.
        insist(|device| unsafe { device.combine([self, left, right].map(Self::operand), bytes, how) })
    }

    /// Makes what an adapter has written here visible to every later access.
    pub(crate) fn flush(self) {
        if self.is_on_device() {
            insist(|device| device.flush());
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn copy_on_device(dest: Operand, source: Operand, shape: Strided) {
    // A copy onto itself changes nothing, and a driver may refuse it.
    if shape.bytes() > 0 && !(dest.start == source.start && shape.dest_stride == shape.source_stride) {
        // SAFETY: passed on from our caller.
        insist(|device| unsafe { device.copy(dest, source, shape) });
    }
}

#[cold]
#[inline(never)]
unsafe fn gather_on_device(packet: *mut u8, base: *const u8, spacing: Spacing, skip: usize, bytes: usize) {
    for (spaced, dense, run) in spacing.runs(skip, bytes) {
        // SAFETY: passed on from our caller.
        unsafe {
            copy_on_device(
                Operand::host(packet).after(dense),
                Operand::device(base).after(spaced),
                run.gathering(),
            )
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn scatter_on_device(base: *mut u8, spacing: Spacing, skip: usize, packet: &[u8]) {
    for (spaced, dense, run) in spacing.runs(skip, packet.len()) {
        let (dest, source) =
            (Operand::device(base).after(spaced), Operand::host(packet.as_ptr()).after(dense));
        // SAFETY: passed on from our caller.
        unsafe { copy_on_device(dest, source, run.scattering()) }
    }
}

#[cold]
#[inline(never)]
unsafe fn load_on_device(start: *const u8, bytes: usize) -> u64 {
    let mut word = [0; 8];
    // SAFETY: passed on from our caller, and the word has room.
    unsafe { gather_on_device(word.as_mut_ptr(), start, Spacing::DENSE, 0, bytes) };
    u64::from_le_bytes(word)
}

#[cold]
#[inline(never)]
unsafe fn store_on_device(start: *mut u8, value: u64, bytes: usize) {
    // SAFETY: passed on from our caller.
    unsafe { scatter_on_device(start, Spacing::DENSE, 0, &value.to_le_bytes()[..bytes]) }
}

#[cold]
#[inline(never)]
unsafe fn update_on_device(word: *mut u8, width: usize, update: Atomic<u64>) -> u64 {
    // SAFETY: passed on from our caller.
    insist(|device| unsafe { device.update(word, width, update) })
}

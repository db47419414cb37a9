//! Memory with its domain. Peers read and write their operations' memory through this, never through a bare pointer.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::atomic::{Atomic, apply_at_width};
use super::copy::{copy, load};
use super::domain::MemoryDomain;
use super::strided::{Spacing, Strided};

/// The start of some memory of this process.
///
/// Its unsafe methods share one contract: the bytes that they touch are valid for that access. Other PEs may race with
/// it, which gives a mix of old and new bytes and nothing worse.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    start: NonNull<u8>,
    domain: MemoryDomain,
}

#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
impl Buffer {
    /// Stands in where an operation moves no bytes.
    pub const EMPTY: Self = Self { start: NonNull::dangling(), domain: MemoryDomain::Host };

    /// A buffer that the program has passed; `None` for a null pointer.
    #[inline(always)]
    pub fn at(start: *const u8) -> Option<Self> {
        Some(Self { start: NonNull::new(start.cast_mut())?, domain: MemoryDomain::Host })
    }

    /// # Safety
    /// `start` is not null.
    #[inline(always)]
    pub(super) unsafe fn in_domain(domain: MemoryDomain, start: *mut u8) -> Self {
        // SAFETY: passed on from our caller.
        Self { start: unsafe { NonNull::new_unchecked(start) }, domain }
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    pub fn domain(self) -> MemoryDomain {
        self.domain
    }

    /// Copies the blocks of `source` to this buffer.
    #[inline(always)]
    pub unsafe fn copy_from(self, source: Self, shape: Strided) {
        match (self.domain, source.domain) {
            // SAFETY: passed on from our caller.
            (MemoryDomain::Host, MemoryDomain::Host) => unsafe { shape.copy(self.as_ptr(), source.as_ptr()) },
        }
    }

    /// Fills `packet` with the bytes of the buffer's blocks, from number `skip` on.
    #[inline(always)]
    pub(crate) unsafe fn gather(self, spacing: Spacing, skip: usize, packet: &mut [MaybeUninit<u8>]) {
        match self.domain {
            // SAFETY: passed on from our caller.
            MemoryDomain::Host => unsafe {
                spacing.gather(packet.as_mut_ptr().cast(), self.as_ptr(), skip, packet.len())
            },
        }
    }

    /// Copies `packet` to the bytes of the buffer's blocks, from number `skip` on.
    #[inline(always)]
    pub(crate) unsafe fn scatter(self, spacing: Spacing, skip: usize, packet: &[u8]) {
        match self.domain {
            // SAFETY: passed on from our caller.
            MemoryDomain::Host => unsafe {
                spacing.scatter(self.as_ptr(), skip, packet.as_ptr(), packet.len())
            },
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
            }
        }
        u64::from_le_bytes(word)
    }

    /// The inverse of [`Self::load_word`].
    #[inline(always)]
    pub unsafe fn store_word(self, value: u64, bytes: usize) {
        match self.domain {
            // SAFETY: passed on from our caller.
            MemoryDomain::Host => unsafe { copy(self.as_ptr(), value.to_le_bytes().as_ptr(), bytes) },
        }
    }

    /// Applies an atomic to the aligned word of `width` bytes, 4 or 8, and returns its old value.
    #[inline(always)]
    pub unsafe fn update(self, width: usize, update: Atomic<u64>) -> u64 {
        match self.domain {
            // SAFETY: passed on from our caller.
            MemoryDomain::Host => unsafe { apply_at_width(self.as_ptr(), width, update) },
        }
    }
}

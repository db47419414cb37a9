//! Copies of equally spaced blocks.

use super::copy::{Scalar, copy};
use crate::base::error::Routine;
use crate::fatal::fatal;

/// `count` blocks of `block` bytes. Strides run from block start to block start, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    pub dest_stride: usize,
    pub source_stride: usize,
    pub block: usize,
    pub count: usize,
}

impl Strided {
    /// Converts the OpenSHMEM arguments, which count elements of `size` bytes.
    #[inline]
    pub fn elements(
        routine: Routine,
        size: usize,
        dst: isize,
        sst: isize,
        bsize: usize,
        nblocks: usize,
    ) -> Self {
        let stride = |elements: isize| match nblocks {
            0 | 1 => bsize.checked_mul(size),
            _ => usize::try_from(elements).ok()?.checked_mul(size),
        };
        match (stride(dst), stride(sst), bsize.checked_mul(size)) {
            (Some(dest_stride), Some(source_stride), Some(block)) => {
                Self { dest_stride, source_stride, block, count: nblocks }
            }
            _ => fatal(
                routine,
                format_args!(
                    "strides {dst} and {sst} with blocks of {bsize} are out of range; strides must be at least 1"
                ),
            ),
        }
    }

    #[inline]
    pub(crate) fn contiguous(bytes: usize) -> Self {
        Self { dest_stride: bytes, source_stride: bytes, block: bytes, count: 1 }
    }

    /// The bytes that move.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.block.saturating_mul(self.count)
    }

    #[inline]
    pub(crate) fn is_dense(&self) -> bool {
        self.dest().is_dense() && self.source().is_dense()
    }

    #[inline]
    pub(crate) fn dest(&self) -> Spacing {
        Spacing { stride: self.dest_stride, block: self.block }
    }

    #[inline]
    pub(crate) fn source(&self) -> Spacing {
        Spacing { stride: self.source_stride, block: self.block }
    }

    /// # Safety
    /// Every block of `source` is readable and every block of `dest` writable.
    #[inline(always)]
    pub unsafe fn copy(&self, dest: *mut u8, source: *const u8) {
        // SAFETY: passed on from our caller.
        unsafe {
            if self.is_dense() { copy(dest, source, self.bytes()) } else { self.copy_blocks(dest, source) }
        }
    }

    unsafe fn copy_blocks(&self, dest: *mut u8, source: *const u8) {
        // SAFETY: each arm touches exactly the blocks.
        unsafe {
            match self.block {
                1 => self.copy_scalars::<u8>(dest, source),
                2 => self.copy_scalars::<u16>(dest, source),
                4 => self.copy_scalars::<u32>(dest, source),
                8 => self.copy_scalars::<u64>(dest, source),
                block => (0..self.count).for_each(|i| {
                    copy(dest.add(i * self.dest_stride), source.add(i * self.source_stride), block)
                }),
            }
        }
    }

    unsafe fn copy_scalars<T: Scalar>(&self, mut dest: *mut u8, mut source: *const u8) {
        let Self { dest_stride, source_stride, count, .. } = *self;
        // This is unrolled by hand, because the compiler does not unroll loops that hold assembly. The loads come
        // before the stores, so that the processor never suspects them of depending on those.
        // SAFETY: both loops together visit `count` blocks.
        unsafe {
            for _ in 0..count / 4 {
                let values: [T; 4] = std::array::from_fn(|index| T::load_at(source, index * source_stride));
                (0..4).for_each(|index| values[index].store_at(dest, index * dest_stride));
                (dest, source) = (dest.wrapping_add(4 * dest_stride), source.wrapping_add(4 * source_stride));
            }
            (0..count % 4).for_each(|index| {
                T::load(source.add(index * source_stride)).store(dest.add(index * dest_stride))
            });
        }
    }
}

/// One side of a strided transfer. Its blocks, end to end, form a stream of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spacing {
    pub stride: usize,
    pub block: usize,
}

impl Spacing {
    pub const DENSE: Self = Self { stride: 1, block: 1 };

    #[inline]
    pub fn is_dense(self) -> bool {
        self.stride == self.block
    }

    /// The extent in memory of the first `bytes` of the stream, rounded up to a whole block; `usize::MAX` if that
    /// overflows.
    #[inline]
    pub fn span(self, bytes: usize) -> usize {
        if self.is_dense() || bytes == 0 {
            return bytes;
        }
        let Some(last) = (bytes - 1).checked_div(self.block) else { return usize::MAX };
        last.saturating_mul(self.stride).saturating_add(self.block)
    }

    /// Copies `bytes` of the stream at `base`, from `skip` on, to the dense `buffer`.
    ///
    /// # Safety
    /// `base` is readable for `span(skip + bytes)`, and `buffer` writable for `bytes`.
    #[inline]
    pub unsafe fn gather(self, buffer: *mut u8, base: *const u8, skip: usize, bytes: usize) {
        if self.is_dense() {
            // SAFETY: the stream is the memory itself.
            return unsafe { copy(buffer, base.add(skip), bytes) };
        }
        for (spaced, dense, run) in self.runs(skip, bytes) {
            // SAFETY: the runs lie within the span and the buffer.
            unsafe { run.gathering().copy(buffer.add(dense), base.add(spaced)) }
        }
    }

    /// The reverse of [`Self::gather`].
    ///
    /// # Safety
    /// `base` is writable for `span(skip + bytes)`, and `buffer` readable for `bytes`.
    #[inline(always)]
    pub unsafe fn scatter(self, base: *mut u8, skip: usize, buffer: *const u8, bytes: usize) {
        // SAFETY: passed on from our caller. A dense stream is the memory itself.
        unsafe {
            if self.is_dense() {
                copy(base.add(skip), buffer, bytes)
            } else {
                self.scatter_runs(base, skip, buffer, bytes)
            }
        }
    }

    unsafe fn scatter_runs(self, base: *mut u8, skip: usize, buffer: *const u8, bytes: usize) {
        for (spaced, dense, run) in self.runs(skip, bytes) {
            // SAFETY: the runs lie within the span and the buffer.
            unsafe { run.scattering().copy(base.add(spaced), buffer.add(dense)) }
        }
    }

    /// Splits part of the stream into at most a partial block, whole blocks and a partial block. Each run comes with its
    /// offset in memory and its offset in the part.
    pub(super) fn runs(self, skip: usize, bytes: usize) -> impl Iterator<Item = (usize, usize, Run)> {
        let Self { stride, block } =
            if self.is_dense() { Self { stride: usize::MAX, block: usize::MAX } } else { self };
        let mut done = 0;
        std::iter::from_fn(move || {
            let left = Some(bytes - done).filter(|&left| left > 0)?;
            let (index, within, dense) = ((skip + done) / block, (skip + done) % block, done);
            let is_whole = within == 0 && left >= block;
            let (block, count) = if is_whole { (block, left / block) } else { (left.min(block - within), 1) };
            done += block * count;
            Some((
                index * stride + within,
                dense,
                Run { stride: if count > 1 { stride } else { block }, block, count },
            ))
        })
    }
}

/// Equally spaced blocks that are copied to or from a dense buffer.
#[derive(Clone, Copy)]
pub(super) struct Run {
    stride: usize,
    block: usize,
    count: usize,
}

impl Run {
    pub fn gathering(self) -> Strided {
        Strided { dest_stride: self.block, source_stride: self.stride, block: self.block, count: self.count }
    }

    pub fn scattering(self) -> Strided {
        Strided { dest_stride: self.stride, source_stride: self.block, block: self.block, count: self.count }
    }
}

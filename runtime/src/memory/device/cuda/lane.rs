//! A stream of the runtime's own with a pinned buffer, on which one thread at a time runs copies and kernels.
//!
//! Pageable memory is never given to the driver, whose own staging could wait behind a stream of the program.
//! The unsafe methods share one contract: the bytes that they touch are valid for that access, in their domain.

use std::ffi::{c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use tally_cuda_sys::{self as sys, CUfunction, CUstream};

use super::gpu::{Gpu, call};
use super::kernels::Kernels;
use super::pinned::Pinned;
use crate::base::error::Result;
use crate::memory::atomic::Atomic;
use crate::memory::copy::{copy, load};
use crate::memory::domain::Operand;
use crate::memory::reduction::BuiltIn;
use crate::memory::strided::{Spacing, Strided};

/// The buffer has three parts of this size: one for each operand of a reduction.
const PART_BYTES: usize = 512 << 10;
/// Below this size, copying through the buffer costs less than asking whether memory is pinned.
const ASK_FROM: usize = 4 << 10;
const THREADS: usize = 256;

pub(in crate::memory::device) struct Lane {
    gpu: Arc<Gpu>,
    kernels: Arc<Kernels>,
    stream: CUstream,
    buffer: Pinned,
}

// SAFETY: any thread may use a stream.
unsafe impl Send for Lane {}

/// The addresses of a kernel's arguments, as the driver takes them.
macro_rules! arguments {
    ($($argument:expr),*) => { &mut [$(ptr::from_ref(&$argument).cast_mut().cast()),*] };
}

impl Lane {
    /// The stream has the highest priority and ignores the default stream, because the program's streams may be waiting
    /// for it.
    pub(super) fn new(gpu: &Arc<Gpu>, kernels: &Arc<Kernels>) -> Result<Self> {
        let (buffer, mut stream, mut highest) = (Pinned::allocate(gpu, 3 * PART_BYTES)?, ptr::null_mut(), 0);
        // SAFETY: each call has a place for its results.
        unsafe {
            call!(gpu, cuCtxGetStreamPriorityRange(&mut 0, &mut highest))?;
            call!(gpu, cuStreamCreateWithPriority(&mut stream, sys::CU_STREAM_NON_BLOCKING, highest))?;
        }
        Ok(Self { gpu: gpu.clone(), kernels: kernels.clone(), stream, buffer })
    }

    fn part(&self, index: usize) -> *mut u8 {
        self.buffer.start().wrapping_add(index * PART_BYTES)
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(self.gpu, cuStreamSynchronize(self.stream)) }
    }

    unsafe fn launch(&self, kernel: CUfunction, work: usize, arguments: &mut [*mut c_void]) -> Result<()> {
        let blocks = work.div_ceil(THREADS).min(self.kernels.most_blocks) as c_uint;
        let (threads, arguments) = (work.min(THREADS) as c_uint, arguments.as_mut_ptr());
        // SAFETY: the caller passes the kernel's arguments.
        unsafe {
            call!(
                self.gpu,
                cuLaunchKernel(
                    kernel,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    self.stream,
                    arguments,
                    ptr::null_mut()
                )
            )
        }
    }

    /// Starts a copy between ranges that the GPU can reach.
    unsafe fn start_copy(&self, dest: *mut u8, source: *const u8, shape: Strided) -> Result<()> {
        let Strided { dest_stride, source_stride, block, count } = shape;
        // SAFETY: passed on from our caller.
        unsafe {
            if shape.is_dense() || count == 1 {
                return call!(
                    self.gpu,
                    cuMemcpyAsync(dest.addr() as u64, source.addr() as u64, shape.bytes(), self.stream)
                );
            }
            let work = count * block.div_ceil(8);
            self.launch(
                self.kernels.copy_blocks,
                work,
                arguments![dest, source, dest_stride, source_stride, block, count],
            )
        }
    }

    pub unsafe fn copy(&self, dest: Operand, source: Operand, shape: Strided) -> Result<()> {
        let bytes = shape.bytes();
        let is_reachable = |side: Operand| {
            !side.is_host()
                || (bytes >= ASK_FROM && shape.is_dense() && self.gpu.is_pinned(side.start, bytes))
        };
        // SAFETY: passed on from our caller.
        unsafe {
            match (is_reachable(dest), is_reachable(source)) {
                (true, true) => self.start_copy(dest.start, source.start, shape).and_then(|()| self.finish()),
                (true, false) => self.upload(dest.start, source.start, shape),
                (false, _) => self.download(dest.start, source.start, shape),
            }
        }
    }

    /// Cuts a transfer into pieces, each with the part of the buffer that it passes through, its offset and its length.
    fn pieces(&self, bytes: usize) -> impl Iterator<Item = (*mut u8, usize, usize)> {
        let piece = move |(index, skip)| (self.part(index % 2), skip, PART_BYTES.min(bytes - skip));
        (0..bytes).step_by(PART_BYTES).enumerate().map(piece)
    }

    /// The CPU fills one part of the buffer while the GPU empties the other.
    unsafe fn upload(&self, dest: *mut u8, source: *const u8, shape: Strided) -> Result<()> {
        for (part, skip, bytes) in self.pieces(shape.bytes()) {
            // SAFETY: the piece lies within the caller's blocks, and fits the part, whose last copy has finished.
            unsafe {
                shape.source().gather(part, source, skip, bytes);
                if skip > 0 {
                    self.finish()?;
                }
                for (spaced, dense, run) in shape.dest().runs(skip, bytes) {
                    self.start_copy(dest.wrapping_add(spaced), part.add(dense), run.scattering())?;
                }
            }
        }
        self.finish()
    }

    /// The GPU fills one part of the buffer while the CPU empties the other.
    unsafe fn download(&self, dest: *mut u8, source: *const u8, shape: Strided) -> Result<()> {
        // SAFETY: a piece lies within the caller's blocks and fits its part, and is emptied after its copy has finished.
        unsafe {
            let empty = |(part, skip, bytes): (*mut u8, _, _)| {
                Spacing::scatter(shape.dest(), dest, skip, part, bytes)
            };
            let mut filled = None;
            for piece @ (part, skip, bytes) in self.pieces(shape.bytes()) {
                for (spaced, dense, run) in shape.source().runs(skip, bytes) {
                    self.start_copy(part.add(dense), source.wrapping_add(spaced), run.gathering())?;
                }
                filled.replace(piece).map(empty);
                self.finish()?;
            }
            filled.map(empty);
        }
        Ok(())
    }

    pub unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { call!(self.gpu, cuMemsetD8Async(start.addr() as u64, 0, bytes, self.stream)) }?;
        self.finish()
    }

    pub unsafe fn update(&self, word: *mut u8, width: usize, update: Atomic<u64>) -> Result<u64> {
        let (code, operand, expected): (u32, u64, u64) = match update {
            Atomic::Fetch => (0, 0, 0),
            Atomic::Swap(value) => (1, value, 0),
            Atomic::Add(value) => (2, value, 0),
            Atomic::And(value) => (3, value, 0),
            Atomic::Or(value) => (4, value, 0),
            Atomic::Xor(value) => (5, value, 0),
            Atomic::CompareSwap { expected, new } => (6, new, expected),
            // SAFETY: passed on from our caller.
            _ => return unsafe { self.update_by_swapping(word, width, update) },
        };
        let old = self.part(0);
        // SAFETY: these are the kernel's arguments, and it has stored the old value when the stream is idle.
        unsafe {
            self.launch(
                self.kernels.atomic,
                1,
                arguments![word, width as u32, code, operand, expected, old],
            )?;
            self.finish()?;
            Ok(load::<u64>(old) & (u64::MAX >> (64 - 8 * width)))
        }
    }

    /// The CPU computes the new value, so that minima, maxima and sums of floats follow the host's rules exactly.
    unsafe fn update_by_swapping(&self, word: *mut u8, width: usize, update: Atomic<u64>) -> Result<u64> {
        let mut expected = 0;
        loop {
            let swap = Atomic::CompareSwap { expected, new: update.result_at_width(width, expected) };
            // SAFETY: passed on from our caller.
            let old = unsafe { self.update(word, width, swap) }?;
            if old == std::mem::replace(&mut expected, old) {
                return Ok(old);
            }
        }
    }

    /// The kernel reads and writes the operands that are in host memory through the buffer.
    pub unsafe fn combine(&self, operands: [Operand; 3], bytes: usize, how: BuiltIn) -> Result<()> {
        let piece = if operands.iter().any(|operand| operand.is_host()) { PART_BYTES } else { bytes.max(1) };
        for skip in (0..bytes).step_by(piece) {
            let (operands, length) = (operands.map(|operand| operand.after(skip)), piece.min(bytes - skip));
            let reached = |index: usize| {
                if operands[index].is_host() { self.part(index) } else { operands[index].start }
            };
            let ([out, left, right], count) = ([0, 1, 2].map(reached), length / how.element.bytes());
            // SAFETY: the piece lies within the caller's vectors and fits a part, and these are the kernel's arguments.
            unsafe {
                for input in [1, 2].into_iter().filter(|&index| operands[index].is_host()) {
                    copy(self.part(input), operands[input].start, length);
                }
                self.launch(
                    self.kernels.combine,
                    count,
                    arguments![out, left, right, count, how.element, how.operator],
                )?;
                self.finish()?;
                if operands[0].is_host() {
                    copy(operands[0].start, out, length);
                }
            }
        }
        Ok(())
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // SAFETY: the stream is idle, and nothing else has its handle.
        let _ = unsafe { call!(self.gpu, cuStreamDestroy(self.stream)) };
    }
}

//! Host memory that the GPU can reach. Pinning may wait for all of the GPU's work, so it is done when the device opens.

use std::ptr;
use std::sync::Arc;

use tally_cuda_sys as sys;

use super::gpu::{Gpu, call};
use crate::base::error::Result;

pub struct Pinned {
    gpu: Arc<Gpu>,
    start: *mut u8,
    is_allocated: bool,
}

// SAFETY: the memory belongs to no thread.
unsafe impl Send for Pinned {}
// SAFETY: as above.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// Zeroed memory, which has the same address for kernels and streams.
    pub fn allocate(gpu: &Arc<Gpu>, bytes: usize) -> Result<Self> {
        let mut start = ptr::null_mut();
        // SAFETY: the call has a place for its result, which then spans `bytes`.
        unsafe {
            call!(gpu, cuMemHostAlloc(&mut start, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            start.cast::<u8>().write_bytes(0, bytes);
        }
        Ok(Self { gpu: gpu.clone(), start: start.cast(), is_allocated: true })
    }

    /// Pins existing memory for copies.
    ///
    /// # Safety
    /// The range stays mapped for as long as the result lives.
    pub unsafe fn register(gpu: &Arc<Gpu>, start: *mut u8, bytes: usize) -> Result<Self> {
        // SAFETY: passed on from our caller.
        unsafe { call!(gpu, cuMemHostRegister(start.cast(), bytes, 0)) }?;
        Ok(Self { gpu: gpu.clone(), start, is_allocated: false })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: this value has pinned the memory, and its owner has finished with it.
        let _ = unsafe {
            match self.is_allocated {
                true => call!(self.gpu, cuMemFreeHost(self.start.cast())),
                false => call!(self.gpu, cuMemHostUnregister(self.start.cast())),
            }
        };
    }
}

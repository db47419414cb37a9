//! Device memory that the program has allocated, as another process of the node maps it.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use tally_cuda_sys::{self as sys, CUipcMemHandle};

use super::gpu::{Gpu, call};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;

/// The place in shared memory where a PE exports a buffer. A barrier separates its writer from its readers.
#[repr(C)]
pub(crate) struct ExportSlot {
    handle: [AtomicU8; size_of::<CUipcMemHandle>()],
    /// One more than the buffer's position in its allocation, or zero if it could not be exported.
    position: AtomicUsize,
}

impl ExportSlot {
    /// The driver exports only whole allocations of `cuMemAlloc`.
    pub fn export(&self, gpu: &Gpu, start: usize, bytes: usize) -> Result<()> {
        self.position.store(0, Relaxed);
        let (mut base, mut size, mut handle) = (0, 0, CUipcMemHandle { reserved: [0; _] });
        // SAFETY: each call has a place for its results.
        descriptors::guarded(|| unsafe {
            call!(gpu, cuMemGetAddressRange(&mut base, &mut size, start as u64))?;
            call!(gpu, cuIpcGetMemHandle(&mut handle, base))
        })?;
        let position = start - base as usize;
        if position + bytes > size {
            return Err(Error::new(ErrorKind::InvalidArgument, "it spans several allocations"));
        }
        self.handle.iter().zip(handle.reserved).for_each(|(place, byte)| place.store(byte, Relaxed));
        self.position.store(position + 1, Relaxed);
        Ok(())
    }

    /// `None` if nothing is exported.
    pub fn import(&self, gpu: &Arc<Gpu>) -> Result<Option<Import>> {
        let Some(position) = self.position.load(Relaxed).checked_sub(1) else { return Ok(None) };
        let handle = CUipcMemHandle { reserved: self.handle.each_ref().map(|byte| byte.load(Relaxed)) };
        let (mut base, flags) = (0, sys::CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
        // SAFETY: the call has a place for its result, and the driver checks the handle.
        descriptors::guarded(|| unsafe { call!(gpu, cuIpcOpenMemHandle(&mut base, handle, flags)) })?;
        Ok(Some(Import { gpu: gpu.clone(), base, position }))
    }
}

/// Another process's buffer. Drop it before that process may free the memory.
pub(crate) struct Import {
    gpu: Arc<Gpu>,
    base: u64,
    position: usize,
}

impl Import {
    pub fn start(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.base as usize + self.position)
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        // SAFETY: the driver counts how often an allocation is opened, and this undoes one of those.
        let _ = unsafe { call!(self.gpu, cuIpcCloseMemHandle(self.base)) };
    }
}

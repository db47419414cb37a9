//! The runtime's own kernels, from `kernels.cu`.

use std::ffi::{CStr, c_uint};
use std::ptr;
use std::sync::Arc;

use tally_cuda_sys::{self as sys, CUfunction, CUmodule};

use super::gpu::{Gpu, call};
use crate::base::error::{Error, ErrorKind, Result};

const PTX: &str = concat!(include_str!("kernels.ptx"), "\0");
/// The PTX needs the memory model of Volta.
const OLDEST_GENERATION: c_uint = 7;

pub(super) struct Kernels {
    gpu: Arc<Gpu>,
    module: CUmodule,
    pub atomic: CUfunction,
    pub combine: CUfunction,
    pub copy_blocks: CUfunction,
    /// Enough blocks to fill the GPU. The kernels loop over what is left.
    pub most_blocks: usize,
}

// SAFETY: any thread may launch a function.
unsafe impl Send for Kernels {}
// SAFETY: as above.
unsafe impl Sync for Kernels {}

impl Kernels {
    /// Loading a kernel at its first launch could wait for a kernel that is waiting for this PE, so all are loaded now.
    pub fn load(gpu: &Arc<Gpu>) -> Result<Self> {
        if gpu.attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < OLDEST_GENERATION {
            let message = format!("{} is too old; use one of compute capability 7.0 or later", gpu.name);
            return Err(Error::new(ErrorKind::Resource, message));
        }
        let mut module = ptr::null_mut();
        // SAFETY: the text ends with a zero, and the call has a place for its result.
        unsafe { call!(gpu, cuModuleLoadData(&mut module, PTX.as_ptr().cast())) }?;
        let function = |name: &CStr| {
            let mut function = ptr::null_mut();
            // SAFETY: the module is loaded, and the call has a place for its result.
            unsafe { call!(gpu, cuModuleGetFunction(&mut function, module, name.as_ptr())) }
                .map(|()| function)
        };
        Ok(Self {
            atomic: function(c"tally_atomic")?,
            combine: function(c"tally_combine")?,
            copy_blocks: function(c"tally_copy_blocks")?,
            most_blocks: 8 * gpu.attribute(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT).max(1) as usize,
            gpu: gpu.clone(),
            module,
        })
    }
}

impl Drop for Kernels {
    fn drop(&mut self) {
        // SAFETY: every launch has been waited for.
        let _ = unsafe { call!(self.gpu, cuModuleUnload(self.module)) };
    }
}

//! The device of the running job. It is a static, because a buffer that the program passes has no job.

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::driver::Device;
use crate::base::error::Result;
use crate::fatal::fatal;

static CURRENT: AtomicPtr<Device> = AtomicPtr::new(std::ptr::null_mut());

/// Whether this PE has a device, so that any address may be in its memory.
#[inline(always)]
pub fn is_in_use() -> bool {
    !CURRENT.load(Relaxed).is_null()
}

/// The reference is valid until the last finalize.
#[inline]
pub fn current() -> Option<&'static Device> {
    // SAFETY: the job owns the device, and no call may be in progress when it is freed.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

/// Runs a step of an operation, which has no caller that could handle a driver's error.
pub(in crate::memory) fn insist<R>(step: impl FnOnce(&Device) -> Result<R>) -> R {
    step(current().expect("device memory has a device")).unwrap_or_else(|cause| fatal("device memory", cause))
}

/// Owns the current device.
pub(crate) struct Installed(pub Arc<Device>);

impl Installed {
    pub fn new(device: Device) -> Self {
        let device = Arc::new(device);
        CURRENT.store(Arc::as_ptr(&device).cast_mut(), Release);
        Self(device)
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        CURRENT.store(std::ptr::null_mut(), Release);
    }
}

//! The accelerator that a PE would take on this host, and the paths that its memory would have, for `oshinfo`.

use std::sync::Arc;

use tally_cuda_sys as sys;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::settings::Settings;
use crate::fabric;
use crate::memory::Buffer;
use crate::memory::device::cuda::Reach;
use crate::memory::device::{Device, DeviceHeap, Installed};

/// The size of the heap that the adapters are asked to register.
const TRIAL_BYTES: usize = 2 << 20;

/// A few lines for people. It loads the driver, so no job may be running in this process.
pub fn preview(settings: &Settings) -> String {
    let mut settings = settings.clone();
    settings.device_symmetric_size = Some(TRIAL_BYTES);
    let installed = match Device::open(&settings, 0) {
        Ok(device) => Installed::new(device),
        Err(cause) => return format!("Accelerator: none; {cause}"),
    };
    let device = &installed.0;
    let within =
        within_node(&settings, device).unwrap_or_else(|cause| format!("by the network, because {cause}"));
    let between = match check_direct(&settings, device) {
        Ok(()) => "direct, by the adapter".to_owned(),
        Err(cause) => format!("staged through pinned host memory, because {cause}"),
    };
    format!(
        "Accelerator: {}\n  Its memory within a node: {within}\n  Its memory between nodes: {between}",
        device.describe()
    )
}

/// How PEs on this GPU and on the node's others would map each other's heaps, or why they could not.
fn within_node(settings: &Settings, device: &Device) -> Result<String> {
    let refusal = |cause: &str| Error::new(ErrorKind::Resource, cause);
    if settings.local_ofi {
        return Err(refusal("TALLY_LOCAL is ofi:shm"));
    }
    let gpu = &device.cuda("mappings between processes")?.gpu;
    gpu.require(
        sys::CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
        "cannot export its memory",
    )?;
    let reaches = gpu.reach_of_all()?;
    let count = |wanted| reaches.iter().filter(|&&reach| reach == wanted).count();
    match (count(Reach::Nothing), count(Reach::Copies)) {
        (0, 0) => Ok("mapped".to_owned()),
        (0, some) => Ok(format!(
            "mapped, but atomics take the network, because its link to {some} other GPU(s) has none"
        )),
        (some, _) => Err(refusal(&format!("it has no peer access to {some} other GPU(s)"))),
    }
}

fn check_direct(settings: &Settings, device: &Arc<Device>) -> Result<()> {
    if !settings.device_rdma {
        return Err(Error::new(ErrorKind::Setting, "TALLY_DEVICE_RDMA is off"));
    }
    let heap = DeviceHeap::reserve(device, TRIAL_BYTES)?;
    heap.grow(TRIAL_BYTES, false)?;
    // SAFETY: the heap is backed that far, and outlives the call.
    unsafe { fabric::preview_device(settings, Buffer::of_device_heap(&heap), TRIAL_BYTES) }
}

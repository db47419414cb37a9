//! What the back ends share in handing device memory to an adapter.

use std::fmt::Display;

use super::interface::Endpoint;
use crate::base::error::{Error, ErrorKind, Result};
use crate::memory::device::{self, Device, DeviceKind, DmaBuf};
use crate::memory::{Buffer, LOCAL_SEGMENTS};

/// Whether the CPU must not touch the local bytes of a transfer. No other device memory reaches an endpoint.
#[inline(always)]
pub(super) fn is_on_device(start: *const u8, bytes: usize) -> bool {
    LOCAL_SEGMENTS.holds_on_device(start, bytes)
}

/// What lets an adapter reach this kind of device.
fn remedy(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Cuda => {
            "GPUDirect RDMA needs NVIDIA's open kernel modules or nvidia-peermem, and an adapter that supports it"
        }
        DeviceKind::Neuron => "use an EFA adapter, and a libfabric that is built for Neuron",
    }
}

/// Registers a range of device memory as a dma-buf, or else by its address, which a kernel module may resolve.
///
/// Without such a module the second way fails cleanly, because the kernel finds no pages at the address.
pub(super) fn register<R, E: Display>(
    start: *mut u8,
    bytes: usize,
    takes_dma_buf: bool,
    mut attempt: impl FnMut(&Device, Option<&DmaBuf>) -> Result<R, E>,
) -> Result<R> {
    let device = device::current().expect("device memory has a device");
    device.check_rdma()?;
    // A provider may call the driver, from a thread that has no context.
    let mut attempt = |dma_buf: Option<&DmaBuf>| {
        device
            .while_current(|| attempt(device, dma_buf))?
            .map_err(|cause| Error::new(ErrorKind::Fabric, cause))
    };
    let mut causes = String::new();
    if takes_dma_buf {
        // The adapter's driver keeps its own reference, so the descriptor is closed at once.
        match device.dma_buf(start, bytes).and_then(|dma_buf| attempt(Some(&dma_buf))) {
            Ok(region) => return Ok(region),
            Err(cause) => causes = format!("as a dma-buf ({cause}) or "),
        }
    }
    attempt(None).map_err(|cause| {
        let (size, remedy) = (bytes.div_ceil(1024), remedy(device.kind()));
        let message =
            format!("cannot register {size} KiB of device memory {causes}by its address ({cause}); {remedy}");
        Error::new(ErrorKind::Fabric, message)
    })
}

/// Registers the range on every rail, and withdraws it again.
///
/// # Safety
/// The range is mapped, and no transfer uses a registration that overlaps it.
pub(crate) unsafe fn try_registering(
    endpoint: &mut dyn Endpoint,
    memory: Buffer,
    bytes: usize,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let outcome = endpoint.register(memory, bytes).and_then(|_| {
            (1..endpoint.limits().rails)
                .try_for_each(|rail| endpoint.further_rail(rail).register(memory, bytes).map(drop))
        });
        endpoint.withdraw(memory, bytes);
        outcome
    }
}

//! Device memory through libfabric (`FI_HMEM`): which endpoints are opened for it, and how it is registered.
//!
//! An endpoint is opened for it only if the adapter itself will move every byte. A provider's own copies would call the
//! driver on its default stream, and staging is quicker anyway.

use std::os::fd::AsRawFd;
use std::ptr;

use tally_libfabric_sys::*;

use super::discovery::{self, DMA_BUF_API, Info};
use super::object::{Failure, Fid, call};
use super::providers::{Provider, Vendor};
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::fabric::device_memory;
use crate::memory::device::{self, DeviceKind};

/// cxi copies a write of up to this size into its command, and under verbs the CPU may place a read this short.
const LONGEST_COPIED: usize = 256;

/// What `provider` offers for the PE's device memory on each of its adapters, or why it offers nothing.
pub(super) fn offers(
    settings: &Settings,
    library: Library,
    provider: &Provider,
) -> Result<Vec<Info>, String> {
    let name = &provider.name;
    if provider.vendor == Vendor::Other && provider.family != "verbs" {
        return Err(format!("ofi:{name} cannot reach device memory"));
    }
    if !settings.device_rdma {
        return Err("TALLY_DEVICE_RDMA is off".to_owned());
    }
    let Some(device) = device::current() else {
        return Err("libfabric was started before the device was known; pass SHMEM_DEVICE_HOST_INIT to \
                    shmem_init_thread"
            .to_owned());
    };
    device.check_rdma().map_err(|cause| cause.to_string())?;
    Ok(discovery::devices_with_hmem(library, provider))
}

/// The one of `offers` that is for the same adapter as `plain`.
pub(super) fn offer_for(plain: &Info, offers: &Result<Vec<Info>, String>) -> Result<Info, String> {
    let found = offers.as_ref()?.iter().find(|offer| offer.device() == plain.device());
    found.cloned().ok_or_else(|| {
        format!(
            "libfabric {} does not offer RDMA with FI_HMEM on {}; use a build that supports the device",
            plain.library.version_text(),
            plain.device()
        )
    })
}

/// Whether the provider might use the CPU for a transfer of this size. efa never does for device memory.
pub(super) fn may_copy(provider: &Provider, bytes: usize) -> bool {
    provider.vendor != Vendor::Efa && bytes <= LONGEST_COPIED
}

/// cxi ignores a dma-buf that it is given, and exports its own (cxip_map).
pub(super) fn takes_dma_buf(info: &Info, provider: &Provider) -> bool {
    info.library.version >= DMA_BUF_API && provider.vendor != Vendor::Cxi
}

/// Registers a range of the device heap. `attributes` give the access and the key, and `finish` enables the region.
///
/// # Safety
/// The range stays mapped while the region lives.
pub(super) unsafe fn register(
    library: &Library,
    domain: &Fid<fid_domain>,
    range: iovec,
    attributes: fi_mr_attr,
    takes_dma_buf: bool,
    finish: impl Fn(&Fid<fid_mr>) -> Result<(), Failure>,
) -> Result<Fid<fid_mr>> {
    device_memory::register(range.iov_base.cast(), range.iov_len, takes_dma_buf, |device, dma_buf| {
        let exported = dma_buf.map(|dma_buf| fi_mr_dmabuf {
            fd: dma_buf.descriptor.as_raw_fd(),
            offset: dma_buf.offset,
            len: range.iov_len,
            base_addr: range.iov_base.wrapping_byte_sub(dma_buf.offset as usize),
        });
        let (mr_iov, flags) = match &exported {
            Some(exported) => (ptr::from_ref(exported).cast(), FI_MR_DMABUF),
            None => (&raw const range, 0),
        };
        let mut whole =
            fi_mr_attr_2_0 { attr: fi_mr_attr { mr_iov, iov_count: 1, ..attributes }, unused: [0; 4] };
        match (device.kind(), device.ordinal()) {
            (DeviceKind::Cuda, number) => (whole.attr.iface, whole.attr.device.cuda) = (FI_HMEM_CUDA, number),
            (DeviceKind::Neuron, number) => {
                (whole.attr.iface, whole.attr.device.neuron) = (FI_HMEM_NEURON, number)
            }
        }
        let whole = ptr::from_ref(&whole).cast();
        // SAFETY: the domain is open, and the attributes outlive the call; the rest is the caller's promise.
        let region =
            unsafe { Fid::open("fi_mr_regattr", |new| call!(domain.raw() => mr.regattr(whole, flags, new))) };
        region.and_then(|region| finish(&region).map(|()| region)).map_err(|failure| failure.explain(library))
    })
}

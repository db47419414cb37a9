//! What efa and cxi are told through their options and extensions. A library that lacks one refuses it.

use std::ffi::{c_int, c_void};
use std::ptr;

use tally_libfabric_sys::*;

use super::discovery::Info;
use super::environment::CXI_MATCH_MODE;
use super::object::{Failure, Fid, call, check};
use super::providers::{Provider, Vendor};
use crate::memory::device::{self, DeviceKind};

/// The depths of the transmit and the receive queue on an adapter. efa pins a packet for each entry, and offers
/// thousands. A further worker receives only replies.
const TRANSMIT_DEPTH: usize = 512;
const RECEIVE_DEPTHS: [usize; 2] = [1024, 512];

/// What to open for this worker, given what the provider has offered.
pub(super) fn request(offer: &Info, provider: &Provider, worker: usize) -> Info {
    let mut info = offer.clone();
    // cxi sizes its hardware's event queues by the depths, and advises against small ones (fi_cxi(7)).
    if provider.vendor == Vendor::Efa {
        info.limit_depths(TRANSMIT_DEPTH, RECEIVE_DEPTHS[worker.min(1)]);
        // Traffic within a node belongs to our own shm peer.
        info.forgo_local_path();
    }
    info
}

/// Prepares a new domain of cxi. Returns whether its writes and reads take descriptors; each would pin its buffer
/// otherwise.
pub(super) fn set_on_cxi(domain: &Fid<fid_domain>) -> bool {
    let mut extension: *mut c_void = ptr::null_mut();
    // SAFETY: each command gets the type that it takes, and only reads it. The extension's table is static.
    unsafe {
        // Matching in hardware alone falls into flow control when many PEs send to one.
        if std::env::var_os(CXI_MATCH_MODE).is_none() {
            domain.control(FI_OPT_CXI_SET_RX_MATCH_MODE_OVERRIDE as u32, c"hybrid".as_ptr().cast_mut());
        }
        // A cached key would stay valid when its region is closed.
        domain.control(FI_OPT_CXI_SET_PROV_KEY_CACHE as u32, &mut false);
        let name = FI_CXI_DOM_OPS_3.as_ptr();
        call!(domain.fid() => ops.ops_open(name, 0, &mut extension, ptr::null_mut())) == 0
            && (*extension.cast::<fi_cxi_dom_ops>())
                .enable_hybrid_mr_desc
                .is_some_and(|enable| enable(domain.fid(), true) == 0)
    }
}

/// Prepares a new endpoint of efa or efa-direct. Returns whether each immediate is known to wait for a receive.
///
/// Newer devices otherwise take any number of immediates, which can overrun the completion queue. They also refuse
/// those from a node that is set up the other way.
pub(super) fn set_on_efa(endpoint: &Fid<fid_ep>) -> bool {
    // SAFETY: both options are of type `bool`.
    let is_accepted = unsafe {
        set(endpoint, FI_OPT_SHARED_MEMORY_PERMITTED, false);
        set(endpoint, FI_OPT_EFA_USE_UNSOLICITED_WRITE_RECV, false)
    };
    is_accepted || std::env::var_os("FI_EFA_USE_UNSOLICITED_WRITE_RECV").is_some_and(|value| value == "0")
}

/// Makes a new endpoint of efa leave device memory to the adapter, or fails if it cannot.
///
/// Without peer-to-peer access, efa still registers a GPU's memory, and then emulates every write and read of the
/// endpoint, even those of host memory (efa_rdm_ep_use_p2p). While it may call CUDA, it sets an attribute on each buffer
/// that memory from `cuMemCreate` does not have (efa_rdm_attempt_to_sync_memops_iov).
pub(super) fn require_peer_to_peer(endpoint: &Fid<fid_ep>) -> Result<(), Failure> {
    // SAFETY: the option is an `int`.
    let status = unsafe { try_set(endpoint, FI_OPT_FI_HMEM_P2P as c_int, FI_HMEM_P2P_REQUIRED as c_int) };
    check("requiring peer-to-peer access (FI_OPT_FI_HMEM_P2P)", status)?;
    if device::current().is_some_and(|device| device.kind() == DeviceKind::Cuda) {
        // SAFETY: the option is a `bool`.
        let status = unsafe { try_set(endpoint, FI_OPT_CUDA_API_PERMITTED, false) };
        check("requiring GPUDirect RDMA (FI_OPT_CUDA_API_PERMITTED)", status)?;
    }
    Ok(())
}

/// Sets an option of an endpoint that is not yet enabled, and returns whether it is accepted.
///
/// # Safety
/// The option's type is `T`.
pub(super) unsafe fn set<T>(endpoint: &Fid<fid_ep>, name: c_int, value: T) -> bool {
    // SAFETY: the caller's promise.
    unsafe { try_set(endpoint, name, value) == 0 }
}

/// # Safety
/// As for [`set`].
unsafe fn try_set<T>(endpoint: &Fid<fid_ep>, name: c_int, value: T) -> isize {
    let value = ptr::from_ref(&value).cast();
    // SAFETY: the caller's promise.
    unsafe { call!(endpoint.raw() => ops.setopt(FI_OPT_ENDPOINT as c_int, name, value, size_of::<T>())) }
}

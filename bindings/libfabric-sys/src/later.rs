//! What libfabric added after 1.17, from its `fi_domain.h`, `fi_endpoint.h`, `fi_eq.h`, `fi_ext.h`, `fi_cxi_ext.h`
//! and `providers/fi_peer.h`.
#![allow(non_camel_case_types)]

use std::ffi::{CStr, c_int, c_void};

use crate::{fi_addr_t, fi_cq_err_entry, fi_mr_attr, fid};

/// A flag of `fi_mr_regattr`, by which `mr_iov` points to an [`fi_mr_dmabuf`]; since API 1.20.
pub const FI_MR_DMABUF: u64 = 1 << 40;

/// The range starts `offset` bytes into the dma-buf, whose first byte has the address `base_addr`.
#[repr(C)]
pub struct fi_mr_dmabuf {
    pub fd: c_int,
    pub offset: u64,
    pub len: usize,
    pub base_addr: *mut c_void,
}

/// The attributes at their full length. Some providers copy them whole, whichever API was asked for.
#[repr(C)]
#[derive(Default)]
pub struct fi_mr_attr_2_0 {
    pub attr: fi_mr_attr,
    /// `hmem_data`, `page_size`, `base_mr` and `sub_mr_cnt`.
    pub unused: [usize; 4],
}

/// The entry that `fi_cq_readerr` fills in from API 1.20 on.
#[repr(C)]
#[derive(Default)]
pub struct fi_cq_err_entry_1_20 {
    pub entry: fi_cq_err_entry,
    pub src_addr: fi_addr_t,
}

/// A `bool`; since 1.18.
pub const FI_OPT_CUDA_API_PERMITTED: c_int = 10;
/// A `bool`; since 1.21.
pub const FI_OPT_SHARED_MEMORY_PERMITTED: c_int = 11;
/// A `size_t`; since 1.22.
pub const FI_OPT_MAX_MSG_SIZE: c_int = 12;
/// A `size_t`; since 1.22.
pub const FI_OPT_MAX_RMA_SIZE: c_int = 14;

const EFA_OPTIONS: c_int = -(0xefa << 16);
/// A `bool`; since 1.18.
pub const FI_OPT_EFA_EMULATED_READ: c_int = EFA_OPTIONS + 1;
/// A `bool`; since 1.18.
pub const FI_OPT_EFA_EMULATED_WRITE: c_int = EFA_OPTIONS + 2;
/// A `bool`; since 2.5.
pub const FI_OPT_EFA_USE_UNSOLICITED_WRITE_RECV: c_int = EFA_OPTIONS + 8;

const CXI_COMMANDS: c_int = -(0xccc << 16);
/// A command for a domain, which takes a `bool`.
pub const FI_OPT_CXI_SET_PROV_KEY_CACHE: c_int = CXI_COMMANDS + 7;
/// A command for a domain, which takes a C string; since 2.4.
pub const FI_OPT_CXI_SET_RX_MATCH_MODE_OVERRIDE: c_int = CXI_COMMANDS + 10;

/// The name by which a domain gives its [`fi_cxi_dom_ops`].
pub const FI_CXI_DOM_OPS_3: &CStr = c"dom_ops_v3";

/// The first entries of the table.
#[repr(C)]
pub struct fi_cxi_dom_ops {
    pub cntr_read: *const c_void,
    pub topology: *const c_void,
    pub enable_hybrid_mr_desc: Option<unsafe extern "C" fn(*mut fid, bool) -> c_int>,
}

/// Peer counters came with 1.19.
pub const FI_CLASS_PEER_CNTR: usize = 29;

#[repr(C)]
pub struct fi_ops_cntr_owner {
    pub size: usize,
    pub inc: unsafe extern "C" fn(*mut fid_peer_cntr),
    pub incerr: unsafe extern "C" fn(*mut fid_peer_cntr),
}

#[repr(C)]
pub struct fid_peer_cntr {
    pub fid: fid,
    pub owner_ops: *const fi_ops_cntr_owner,
}

#[repr(C)]
pub struct fi_peer_cntr_context {
    pub size: usize,
    pub cntr: *mut fid_peer_cntr,
}

//! Bindings to libibverbs, loaded at run time.
//!
//! Posting and polling are inline in the C header: call them through [`ibv_context::ops`].

#[allow(non_camel_case_types, non_upper_case_globals, clippy::undocumented_unsafe_blocks)]
mod generated;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

pub use generated::*;

const LIBRARY: &CStr = c"libibverbs.so.1";

/// Takes the offset in the dma-buf, the length, the address by which requests name the first byte, and the descriptor.
pub type RegisterDmaBuf =
    unsafe extern "C" fn(*mut ibv_pd, u64, usize, u64, c_int, ibv_access_flags) -> *mut ibv_mr;

macro_rules! functions {
    ($($version:literal $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// The library's functions, each at the symbol version that the bindings were made for.
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            /// Only device memory needs it.
            pub ibv_reg_dmabuf_mr: Option<RegisterDmaBuf>,
        }

        impl Library {
            fn find(handle: *mut c_void) -> Result<Self, String> {
                Ok(Self {
                    $($name: {
                        let symbol = find_symbol(handle, concat!(stringify!($name), "\0"), $version)?;
                        // SAFETY: this version of the symbol has this signature.
                        unsafe { std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($argument),*) $(-> $result)?>(symbol) }
                    },)*
                    ibv_reg_dmabuf_mr: find_symbol(handle, "ibv_reg_dmabuf_mr\0", c"IBVERBS_1.12")
                        .ok()
                        // SAFETY: as above.
                        .map(|symbol| unsafe { std::mem::transmute::<*mut c_void, RegisterDmaBuf>(symbol) }),
                })
            }
        }
    };
}

functions! {
    c"IBVERBS_1.1" ibv_get_device_list(*mut c_int) -> *mut *mut ibv_device;
    c"IBVERBS_1.1" ibv_free_device_list(*mut *mut ibv_device);
    c"IBVERBS_1.1" ibv_open_device(*mut ibv_device) -> *mut ibv_context;
    c"IBVERBS_1.1" ibv_close_device(*mut ibv_context) -> c_int;
    c"IBVERBS_1.1" ibv_query_device(*mut ibv_context, *mut ibv_device_attr) -> c_int;
    c"IBVERBS_1.1" ibv_query_port(*mut ibv_context, u8, *mut ibv_port_attr) -> c_int;
    c"IBVERBS_1.1" ibv_query_pkey(*mut ibv_context, u8, c_int, *mut u16) -> c_int;
    c"IBVERBS_1.11" _ibv_query_gid_table(*mut ibv_context, *mut ibv_gid_entry, usize, u32, usize) -> isize;
    c"IBVERBS_1.1" ibv_fork_init() -> c_int;
    c"IBVERBS_1.13" ibv_is_fork_initialized() -> ibv_fork_status;
    c"IBVERBS_1.1" ibv_alloc_pd(*mut ibv_context) -> *mut ibv_pd;
    c"IBVERBS_1.1" ibv_dealloc_pd(*mut ibv_pd) -> c_int;
    c"IBVERBS_1.1" ibv_reg_mr(*mut ibv_pd, *mut c_void, usize, ibv_access_flags) -> *mut ibv_mr;
    c"IBVERBS_1.1" ibv_dereg_mr(*mut ibv_mr) -> c_int;
    c"IBVERBS_1.0" ibv_create_comp_channel(*mut ibv_context) -> *mut ibv_comp_channel;
    c"IBVERBS_1.0" ibv_destroy_comp_channel(*mut ibv_comp_channel) -> c_int;
    c"IBVERBS_1.1" ibv_create_cq(*mut ibv_context, c_int, *mut c_void, *mut ibv_comp_channel, c_int) -> *mut ibv_cq;
    c"IBVERBS_1.1" ibv_destroy_cq(*mut ibv_cq) -> c_int;
    c"IBVERBS_1.1" ibv_get_cq_event(*mut ibv_comp_channel, *mut *mut ibv_cq, *mut *mut c_void) -> c_int;
    c"IBVERBS_1.1" ibv_ack_cq_events(*mut ibv_cq, u32);
    c"IBVERBS_1.1" ibv_create_srq(*mut ibv_pd, *mut ibv_srq_init_attr) -> *mut ibv_srq;
    c"IBVERBS_1.1" ibv_destroy_srq(*mut ibv_srq) -> c_int;
    c"IBVERBS_1.1" ibv_create_qp(*mut ibv_pd, *mut ibv_qp_init_attr) -> *mut ibv_qp;
    c"IBVERBS_1.1" ibv_modify_qp(*mut ibv_qp, *mut ibv_qp_attr, ibv_qp_attr_mask) -> c_int;
    c"IBVERBS_1.1" ibv_destroy_qp(*mut ibv_qp) -> c_int;
    c"IBVERBS_1.1" ibv_wc_status_str(ibv_wc_status) -> *const c_char;
}

fn find_symbol(handle: *mut c_void, name: &str, version: &CStr) -> Result<*mut c_void, String> {
    // SAFETY: an open library and two terminated strings.
    let symbol = unsafe { libc::dlvsym(handle, name.as_ptr().cast(), version.as_ptr()) };
    if symbol.is_null() {
        return Err(format!(
            "libibverbs lacks {}; install rdma-core 35 or later",
            name.trim_end_matches('\0')
        ));
    }
    Ok(symbol)
}

/// The library, loaded on first use and never unloaded, or the reason why it cannot be.
pub fn library() -> Result<&'static Library, &'static str> {
    static LOADED: LazyLock<Result<Library, String>> = LazyLock::new(|| {
        // SAFETY: a terminated name.
        let handle = unsafe { libc::dlopen(LIBRARY.as_ptr(), libc::RTLD_NOW) };
        if handle.is_null() {
            // SAFETY: after a failure, dlerror gives a terminated string.
            let cause = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
            return Err(format!("{cause}; install rdma-core"));
        }
        Library::find(handle)
    });
    LOADED.as_ref().map_err(String::as_str)
}

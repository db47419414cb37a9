//! The calls of the AWS Neuron runtime that Tally uses, loaded at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};

/// The name that the runtime has on the search path.
pub const SONAME: &str = "libnrt.so.1";

pub type Status = c_uint;
pub type Tensor = *mut c_void;

pub const NRT_SUCCESS: Status = 0;
pub const NRT_RESOURCE: Status = 4;
pub const NRT_UNINITIALIZED: Status = 13;
pub const NRT_FRAMEWORK_TYPE_NO_FW: c_uint = 1;
pub const NRT_TENSOR_PLACEMENT_DEVICE: c_uint = 0;

/// The runtime's entry points. The library is never unloaded, because it starts threads.
pub struct Library {
    pub nrt_init: unsafe extern "C" fn(c_uint, *const c_char, *const c_char) -> Status,
    pub nrt_tensor_allocate: unsafe extern "C" fn(c_uint, c_int, usize, *const c_char, *mut Tensor) -> Status,
    pub nrt_tensor_free: unsafe extern "C" fn(*mut Tensor),
    pub nrt_tensor_get_va: unsafe extern "C" fn(Tensor) -> *mut c_void,
    pub nrt_tensor_read: unsafe extern "C" fn(Tensor, *mut c_void, usize, usize) -> Status,
    pub nrt_tensor_write: unsafe extern "C" fn(Tensor, *const c_void, usize, usize) -> Status,
    /// Older runtimes lack it.
    pub nrt_get_dmabuf_fd_v2: Option<unsafe extern "C" fn(u64, u64, *mut c_int, *mut u64) -> Status>,
}

/// Loads the runtime; the error is the dynamic linker's text.
///
/// # Safety
/// The library of that name must be the Neuron runtime, whose initialisers run.
pub unsafe fn load() -> Result<Library, libloading::Error> {
    // SAFETY: the caller vouches for the library, whose symbols have these types.
    unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(SONAME)?);
        Ok(Library {
            nrt_init: *library.get(b"nrt_init")?,
            nrt_tensor_allocate: *library.get(b"nrt_tensor_allocate")?,
            nrt_tensor_free: *library.get(b"nrt_tensor_free")?,
            nrt_tensor_get_va: *library.get(b"nrt_tensor_get_va")?,
            nrt_tensor_read: *library.get(b"nrt_tensor_read")?,
            nrt_tensor_write: *library.get(b"nrt_tensor_write")?,
            nrt_get_dmabuf_fd_v2: library.get(b"nrt_get_dmabuf_fd_v2").ok().map(|symbol| *symbol),
        })
    }
}

//! The calls of the CUDA driver that Tally uses, loaded at run time. A test compares them with `cuda.h`.

mod types;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

pub use types::*;

/// The name that the driver has on the search path.
pub const SONAME: &str = "libcuda.so.1";
/// The calls are those of CUDA 12.0, whichever later driver is installed.
pub const VERSION: c_int = 12000;

type GetProcAddress =
    unsafe extern "C" fn(*const c_char, *mut *mut c_void, c_int, u64, *mut c_uint) -> CUresult;

macro_rules! calls {
    ($($name:ident($($type:ty),*);)*) => {
        /// The driver's entry points. The driver is never unloaded, because it starts threads.
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($type),*) -> CUresult,)*
        }

        /// Every call with its parameters' types, for the test that compares them with `cuda.h`.
        pub const CALLS: &[(&str, &[&str])] = &[$((stringify!($name), &[$(stringify!($type)),*])),*];

        impl Library {
            unsafe fn resolve(find: impl Fn(&str) -> Result<*mut c_void, String>) -> Result<Self, String> {
                Ok(Self {
                    // SAFETY: the driver's entry point of this name has this type.
                    $($name: unsafe {
                        std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> CUresult>(
                            find(concat!(stringify!($name), "\0"))?,
                        )
                    },)*
                })
            }
        }
    };
}

calls! {
    cuInit(c_uint);
    cuGetErrorName(CUresult, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetAttribute(*mut c_int, c_uint, CUdevice);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetPCIBusId(*mut c_char, c_int, CUdevice);
    cuDeviceGetUuid(*mut CUuuid, CUdevice);
    cuDeviceTotalMem(*mut usize, CUdevice);
    cuDeviceCanAccessPeer(*mut c_int, CUdevice, CUdevice);
    cuDeviceGetP2PAttribute(*mut c_int, c_uint, CUdevice, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuCtxPushCurrent(CUcontext);
    cuCtxPopCurrent(*mut CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxGetStreamPriorityRange(*mut c_int, *mut c_int);
    cuCtxSynchronize();
    cuMemGetAllocationGranularity(*mut usize, *const CUmemAllocationProp, c_uint);
    cuMemAddressReserve(*mut CUdeviceptr, usize, usize, CUdeviceptr, u64);
    cuMemAddressFree(CUdeviceptr, usize);
    cuMemCreate(*mut CUmemGenericAllocationHandle, usize, *const CUmemAllocationProp, u64);
    cuMemRelease(CUmemGenericAllocationHandle);
    cuMemMap(CUdeviceptr, usize, usize, CUmemGenericAllocationHandle, u64);
    cuMemUnmap(CUdeviceptr, usize);
    cuMemSetAccess(CUdeviceptr, usize, *const CUmemAccessDesc, usize);
    cuMemExportToShareableHandle(*mut c_void, CUmemGenericAllocationHandle, c_uint, u64);
    cuMemImportFromShareableHandle(*mut CUmemGenericAllocationHandle, *mut c_void, c_uint);
    cuMemGetHandleForAddressRange(*mut c_void, CUdeviceptr, usize, c_uint, u64);
    cuMemAlloc(*mut CUdeviceptr, usize);
    cuMemFree(CUdeviceptr);
    cuMemGetAddressRange(*mut CUdeviceptr, *mut usize, CUdeviceptr);
    cuIpcGetMemHandle(*mut CUipcMemHandle, CUdeviceptr);
    cuIpcOpenMemHandle(*mut CUdeviceptr, CUipcMemHandle, c_uint);
    cuIpcCloseMemHandle(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemHostRegister(*mut c_void, usize, c_uint);
    cuMemHostUnregister(*mut c_void);
    cuPointerGetAttributes(c_uint, *mut c_uint, *mut *mut c_void, CUdeviceptr);
    cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuStreamCreateWithPriority(*mut CUstream, c_uint, c_int);
    cuStreamDestroy(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamGetId(CUstream, *mut u64);
    cuStreamIsCapturing(CUstream, *mut c_uint);
    cuStreamWriteValue64(CUstream, CUdeviceptr, u64, c_uint);
    cuStreamWaitValue64(CUstream, CUdeviceptr, u64, c_uint);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuModuleUnload(CUmodule);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleGetGlobal(*mut CUdeviceptr, *mut usize, CUmodule, *const c_char);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void, *mut *mut c_void
    );
    cuFlushGPUDirectRDMAWrites(c_uint, c_uint);
}

/// Loads the driver. The error is the dynamic linker's text, or names a call that the driver lacks.
///
/// # Safety
/// The library of that name must be the CUDA driver, whose initialisers run.
pub unsafe fn load() -> Result<Library, String> {
    // SAFETY: the caller vouches for the library, and its symbol has this type.
    unsafe {
        let library = libloading::Library::new(SONAME).map_err(|cause| cause.to_string())?;
        let too_old = |name: &str| format!("{SONAME} lacks {name}; install a driver for CUDA 12 or later");
        let get_address: GetProcAddress =
            *library.get(b"cuGetProcAddress_v2").map_err(|_| too_old("cuGetProcAddress_v2"))?;
        std::mem::forget(library);
        Library::resolve(|name| {
            let (name, mut address) = (CStr::from_bytes_with_nul_unchecked(name.as_bytes()), ptr::null_mut());
            let flags = CU_GET_PROC_ADDRESS_LEGACY_STREAM.into();
            get_address(name.as_ptr(), &mut address, VERSION, flags, ptr::null_mut());
            if address.is_null() { Err(too_old(&name.to_string_lossy())) } else { Ok(address) }
        })
    }
}

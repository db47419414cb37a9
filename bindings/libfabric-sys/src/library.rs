//! Loads libfabric, with its symbols pinned to the layouts of the generated structures.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{mem, ptr};

use crate::{FI_PROV_ATTR_ONLY, fi_fabric_attr, fi_info, fid_fabric, version};

/// The oldest library whose behaviour is known.
const OLDEST: u32 = version(1, 17);

type GetInfo =
    unsafe extern "C" fn(u32, *const c_char, *const c_char, u64, *const fi_info, *mut *mut fi_info) -> c_int;

/// The entry points of a loaded libfabric, which stays loaded: its providers leave exit handlers.
#[derive(Clone, Copy)]
pub struct Library {
    pub version: u32,
    pub getinfo: GetInfo,
    pub dupinfo: unsafe extern "C" fn(*const fi_info) -> *mut fi_info,
    pub freeinfo: unsafe extern "C" fn(*mut fi_info),
    pub fabric: unsafe extern "C" fn(*mut fi_fabric_attr, *mut *mut fid_fabric, *mut c_void) -> c_int,
    pub strerror: unsafe extern "C" fn(c_int) -> *const c_char,
}

impl Library {
    /// Loads the library at `path`, or of that name. Call [`Self::start_providers`] next.
    pub fn load(path: &str) -> Result<Self, String> {
        let name = CString::new(path).map_err(|_| format!("{path:?} is not a file name"))?;
        let _handlers = SignalHandlers::keep();
        // SAFETY: the name is a C string, and the user chose to run this library.
        let handle: *mut c_void = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
        if handle.is_null() {
            return Err(loader_error());
        }
        // SAFETY: these are the signatures of these symbols at these versions.
        let library = unsafe {
            Self {
                version: symbol::<unsafe extern "C" fn() -> u32>(handle, c"fi_version", c"FABRIC_1.0")?(),
                getinfo: symbol(handle, c"fi_getinfo", c"FABRIC_1.3")?,
                dupinfo: symbol(handle, c"fi_dupinfo", c"FABRIC_1.3")?,
                freeinfo: symbol(handle, c"fi_freeinfo", c"FABRIC_1.3")?,
                fabric: symbol(handle, c"fi_fabric", c"FABRIC_1.1")?,
                strerror: symbol(handle, c"fi_strerror", c"FABRIC_1.0")?,
            }
        };
        if library.version < OLDEST {
            return Err(format!("{path} is version {}, and 1.17 or later is needed", library.version_text()));
        }
        Ok(library)
    }

    pub fn version_text(&self) -> String {
        format!("{}.{}", self.version >> 16, self.version & 0xffff)
    }

    /// Makes the first query, which loads the providers that are libraries of their own. They and libfabric then read
    /// their variables, once for the process.
    pub fn start_providers(&self) {
        let _handlers = SignalHandlers::keep();
        let mut providers: *mut fi_info = ptr::null_mut();
        // SAFETY: node, service and hints may be null, and so may the list that is freed.
        unsafe {
            (self.getinfo)(OLDEST, ptr::null(), ptr::null(), FI_PROV_ATTR_ONLY, ptr::null(), &mut providers);
            (self.freeinfo)(providers);
        }
    }
}

/// # Safety
/// `handle` is an open library, and `F` is the symbol's function pointer type.
unsafe fn symbol<F>(handle: *mut c_void, name: &CStr, version: &CStr) -> Result<F, String> {
    // SAFETY: the caller's promise.
    unsafe {
        let address: *mut c_void = libc::dlvsym(handle, name.as_ptr(), version.as_ptr());
        if address.is_null() { Err(loader_error()) } else { Ok(mem::transmute_copy(&address)) }
    }
}

fn loader_error() -> String {
    // SAFETY: dlerror gives null or a C string that lasts until this thread's next loader call.
    unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()) }
        .unwrap_or_else(|| "the loader gives no reason".to_owned())
}

/// Puts the program's handlers back when dropped. The PSM libraries replace them as they load, and
/// would turn a crash or an interrupt into exit status 1 and a stray backtrace file. Some
/// providers do the like as they open an endpoint.
pub struct SignalHandlers([(c_int, libc::sigaction); 6]);

impl SignalHandlers {
    pub fn keep() -> Self {
        let signals = [libc::SIGINT, libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGSEGV, libc::SIGTERM];
        // SAFETY: zero is a valid `sigaction`, and a null new action only reads.
        Self(signals.map(|signal| unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            (signal, action)
        }))
    }
}

impl Drop for SignalHandlers {
    fn drop(&mut self) {
        for (signal, action) in &self.0 {
            // SAFETY: the action is the one that the program had installed.
            unsafe { libc::sigaction(*signal, action, ptr::null_mut()) };
        }
    }
}

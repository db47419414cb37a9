//! One GPU and the context in which Tally uses it: how it is chosen, and how the driver is called for it.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::path::PathBuf;
use std::ptr;

use tally_cuda_sys::{self as sys, CUcontext, CUdevice, CUresult, CUuuid, Library};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::machine;

/// Calls the driver for a [`Gpu`], whose context is made current for the call. The error names both.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $gpu.in_context(stringify!($name), |api| (api.$name)($($argument),*))
    };
}
pub(crate) use call;

/// Calls the driver without a context.
macro_rules! query {
    ($api:expr, $device:expr, $name:ident($($argument:expr),*)) => {
        check(&$api, stringify!($name), $device, ($api.$name)($($argument),*))
    };
}

pub struct Gpu {
    pub api: Library,
    pub ordinal: CUdevice,
    pub name: String,
    /// Ordinals differ between processes, so PEs name a GPU by this.
    pub uuid: CUuuid,
    pub sysfs: Option<PathBuf>,
    context: CUcontext,
}

// SAFETY: any thread may make a context current.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

/// What one GPU can do with the memory of another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Invisible,
    Nothing,
    Copies,
    CopiesAndAtomics,
}

fn check(api: &Library, call: &str, device: &str, result: CUresult) -> Result<()> {
    if result == sys::CUDA_SUCCESS {
        return Ok(());
    }
    let mut name = ptr::null();
    // SAFETY: the driver gives a static string, or leaves the pointer null.
    let name = unsafe {
        (api.cuGetErrorName)(result, &mut name);
        if name.is_null() { format!("error {result}").into() } else { CStr::from_ptr(name).to_string_lossy() }
    };
    let (kind, remedy) = match result {
        sys::CUDA_ERROR_OUT_OF_MEMORY => {
            (ErrorKind::OutOfMemory, "allocate less, or run fewer PEs on the GPU")
        }
        sys::CUDA_ERROR_NO_DEVICE => (ErrorKind::Resource, "check CUDA_VISIBLE_DEVICES"),
        _ => (ErrorKind::Resource, "look for an earlier fault of a kernel, and see nvidia-smi"),
    };
    Err(Error::new(kind, format_args!("{call} failed on {device} with {name}; {remedy}")))
}

const ANY_GPU: &str = "this node";

/// Runs a query that fills in a string.
fn text(fill: impl FnOnce(*mut c_char, c_int) -> Result<()>) -> Result<String> {
    let mut text = [0u8; 128];
    fill(text.as_mut_ptr().cast(), text.len() as c_int - 1)?;
    Ok(CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned())
}

fn devices(api: &Library) -> Result<Vec<CUdevice>> {
    let mut count = 0;
    // SAFETY: each call has a place for its result.
    unsafe {
        query!(api, ANY_GPU, cuDeviceGetCount(&mut count))?;
        let device = |index| {
            let mut device = 0;
            query!(api, ANY_GPU, cuDeviceGet(&mut device, index)).map(|()| device)
        };
        (0..count).map(device).collect()
    }
}

fn uuid(api: &Library, device: CUdevice) -> Result<CUuuid> {
    let mut uuid = CUuuid::default();
    // SAFETY: the call has a place for its result.
    unsafe { query!(api, ANY_GPU, cuDeviceGetUuid(&mut uuid, device)) }.map(|()| uuid)
}

fn sysfs(api: &Library, device: CUdevice) -> Option<PathBuf> {
    // SAFETY: the call is told the length of the text.
    let address = text(|id, length| unsafe { query!(api, ANY_GPU, cuDeviceGetPCIBusId(id, length, device)) });
    Some(PathBuf::from("/sys/bus/pci/devices").join(address.ok()?.to_lowercase()))
}

/// One of the GPUs near the PE's cores, or of all if none is.
fn nearest(api: &Library, local_rank: usize) -> Result<CUdevice> {
    let (all, cpus) = (devices(api)?, machine::allowed_cpus().collect::<Vec<_>>());
    let is_near = |device: &CUdevice| sysfs(api, *device).is_some_and(|path| machine::is_near(&path, &cpus));
    let near: Vec<_> = all.iter().copied().filter(is_near).collect();
    let choices = if near.is_empty() { all } else { near };
    let none = || Error::new(ErrorKind::Resource, "the driver shows no GPU; check CUDA_VISIBLE_DEVICES");
    local_rank.checked_rem(choices.len()).map(|index| choices[index]).ok_or_else(none)
}

impl Gpu {
    /// Takes the calling thread's context. If it has none, makes that of the nearest GPU current, so that the program's
    /// own allocations and kernels go there too.
    pub(super) fn choose(local_rank: usize) -> Result<Self> {
        let (mut context, mut ordinal, mut primary) = (ptr::null_mut(), 0, ptr::null_mut());
        // SAFETY: these are the driver's own calls, each with a place for its result.
        unsafe {
            let api = sys::load().map_err(|cause| Error::new(ErrorKind::Resource, cause))?;
            query!(api, ANY_GPU, cuInit(0))?;
            query!(api, ANY_GPU, cuCtxGetCurrent(&mut context))?;
            if context.is_null() {
                ordinal = nearest(&api, local_rank)?;
            } else {
                query!(api, ANY_GPU, cuCtxGetDevice(&mut ordinal))?;
            }
            let model = text(|name, length| query!(api, ANY_GPU, cuDeviceGetName(name, length, ordinal)))?;
            let name = format!("GPU {ordinal} ({model})");
            // It is never released, because the program may use it after the job.
            query!(api, &name, cuDevicePrimaryCtxRetain(&mut primary, ordinal))?;
            if context.is_null() {
                context = primary;
                query!(api, &name, cuCtxSetCurrent(context))?;
            }
            Ok(Self { uuid: uuid(&api, ordinal)?, sysfs: sysfs(&api, ordinal), api, ordinal, name, context })
        }
    }

    /// Use [`call!`].
    pub fn in_context(&self, name: &str, call: impl FnOnce(&Library) -> CUresult) -> Result<()> {
        // SAFETY: the context is alive, and the thread gets its own back.
        unsafe {
            query!(self.api, &self.name, cuCtxPushCurrent(self.context))?;
            let result = call(&self.api);
            (self.api.cuCtxPopCurrent)(&mut ptr::null_mut());
            check(&self.api, name, &self.name, result)
        }
    }

    /// The value of an attribute, which is 0 if the driver does not know it.
    pub fn attribute(&self, attribute: c_uint) -> c_uint {
        let mut value = 0;
        // SAFETY: the call has a place for its result.
        unsafe { (self.api.cuDeviceGetAttribute)(&mut value, attribute, self.ordinal) };
        value as c_uint
    }

    /// Fails unless the GPU has an attribute, with a message that ends in `lack`.
    pub fn require(&self, attribute: c_uint, lack: &str) -> Result<()> {
        match self.attribute(attribute) {
            0 => Err(Error::new(ErrorKind::Resource, format_args!("{} {lack}", self.name))),
            _ => Ok(()),
        }
    }

    pub fn total_bytes(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the call has a place for its result.
        unsafe { query!(self.api, &self.name, cuDeviceTotalMem(&mut bytes, self.ordinal)) }.map(|()| bytes)
    }

    /// A `CU_MEMORYTYPE`, or 0 for memory that the driver does not know.
    fn memory_type(&self, address: *const u8) -> c_uint {
        let (mut attribute, mut kind) = (sys::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0);
        // SAFETY: the one attribute has a place for its value. This call needs no context.
        unsafe {
            (self.api.cuPointerGetAttributes)(
                1,
                &mut attribute,
                &mut (&raw mut kind).cast(),
                address.addr() as u64,
            )
        };
        kind
    }

    pub fn holds(&self, address: *const u8) -> bool {
        self.memory_type(address) == sys::CU_MEMORYTYPE_DEVICE
    }

    pub(super) fn is_pinned(&self, start: *const u8, bytes: usize) -> bool {
        [start, start.wrapping_add(bytes - 1)]
            .iter()
            .all(|&end| self.memory_type(end) == sys::CU_MEMORYTYPE_HOST)
    }

    /// What this GPU can do with the memory of each that the process sees, itself included.
    pub fn reach_of_all(&self) -> Result<Vec<Reach>> {
        devices(&self.api)?.into_iter().map(|other| self.reach(uuid(&self.api, other)?)).collect()
    }

    pub fn reach(&self, other: CUuuid) -> Result<Reach> {
        if other == self.uuid {
            return Ok(Reach::CopiesAndAtomics);
        }
        let is_other = |&device: &CUdevice| uuid(&self.api, device).is_ok_and(|uuid| uuid == other);
        let Some(peer) = devices(&self.api)?.into_iter().find(is_other) else { return Ok(Reach::Invisible) };
        let (mut copies, mut atomics, attribute) =
            (0, 0, sys::CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED);
        // SAFETY: each call has a place for its result.
        unsafe {
            query!(self.api, &self.name, cuDeviceCanAccessPeer(&mut copies, self.ordinal, peer))?;
            if copies == 0 {
                return Ok(Reach::Nothing);
            }
            query!(
                self.api,
                &self.name,
                cuDeviceGetP2PAttribute(&mut atomics, attribute, self.ordinal, peer)
            )?;
        }
        Ok(if atomics == 0 { Reach::Copies } else { Reach::CopiesAndAtomics })
    }
}

//! Opens and closes the job's queue, and makes it known to the program's modules.
//!
//! Each CUDA translation unit that includes `shmemg.h` is a module, and registers itself before `main` or when its library
//! is loaded.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tally_cuda_sys::CUDA_SUCCESS;

use super::layout::{STATE_NAME, State};
use super::server::{Queue, Server};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::warn;
use crate::context::Context;
use crate::fatal::fatal;
use crate::instrument::{self, ProgramEvent};
use crate::job;
use crate::memory::device::cuda::call;
use crate::progress::{background, thread};

/// Gives the device address of a translation unit's state, or null if CUDA's runtime cannot load the unit.
pub type Locator = unsafe extern "C" fn() -> *mut c_void;

static UNITS: Mutex<Vec<Locator>> = Mutex::new(Vec::new());
static QUEUE: RwLock<Option<Arc<Queue>>> = RwLock::new(None);

fn queue() -> Option<Arc<Queue>> {
    QUEUE.read().clone()
}

fn required_queue() -> Result<Arc<Queue>> {
    let cause = "the job does not serve kernels; pass SHMEM_DEVICE_KERNEL_INIT to shmem_init_thread";
    queue().ok_or_else(|| Error::new(ErrorKind::InvalidArgument, cause))
}

/// A unit that cannot be loaded may never be launched either, so that is no reason to end the job.
fn attach_unit(queue: &Queue, locate: Locator) {
    let mut variable = 0;
    let located = queue.tables.gpu.in_context("cudaGetSymbolAddress", |_| {
        // SAFETY: the promise made to `register`.
        variable = unsafe { locate() }.addr() as u64;
        CUDA_SUCCESS
    });
    match located {
        // SAFETY: as above.
        Ok(()) if variable != 0 => unsafe { queue.tables.attach(variable) },
        Ok(()) => {
            let remedy = "compile them for this GPU, or call shmem_init_thread again after dlopen";
            warn(format_args!("CUDA cannot load some kernels that include shmemg.h; {remedy}"));
        }
        Err(cause) => warn(cause),
    }
}

/// Lets kernels make calls. The devices must be open. Local, and may be repeated.
pub fn open(routine: Routine) -> Result<()> {
    let (job, units) = (job::current(routine), UNITS.lock());
    if queue().is_none() {
        instrument::announce(routine, || ProgramEvent::Unobservable);
        thread::start(job)?;
        let heap = job.memory.device_heap().expect("the devices are open");
        let queue = Arc::new(Queue::new(routine, job, heap)?);
        background::spawn(Box::new(Server(queue.clone())));
        *QUEUE.write() = Some(queue);
    }
    required_queue().map(|queue| units.iter().for_each(|&unit| attach_unit(&queue, unit)))
}

/// # Safety
/// `unit` is what its type says, until it is unregistered.
pub unsafe fn register(unit: Locator) {
    let mut units = UNITS.lock();
    units.push(unit);
    queue().inspect(|queue| attach_unit(queue, unit));
}

pub fn unregister(unit: Locator) {
    UNITS.lock().retain(|&other| !ptr::fn_addr_eq(other, unit));
}

/// Lets the kernels of a module that the driver has loaded make calls.
///
/// # Safety
/// `module` is a live `CUmodule`.
pub unsafe fn attach_module(module: *mut c_void) -> Result<()> {
    let (queue, mut variable, mut bytes) = (required_queue()?, 0, 0);
    // SAFETY: the caller vouches for the module, and the call has places for its results.
    let found = unsafe {
        call!(queue.tables.gpu, cuModuleGetGlobal(&mut variable, &mut bytes, module, STATE_NAME.as_ptr()))
    };
    if found.is_err() || bytes != size_of::<State>() {
        let remedy = "compile it with shmemg.h and without -rdc, and load it on this PE's GPU";
        let cause = format!("the module has no variable {STATE_NAME:?}; {remedy}");
        return Err(Error::new(ErrorKind::InvalidArgument, cause));
    }
    // SAFETY: that is the module's state.
    unsafe { queue.tables.attach(variable) };
    Ok(())
}

/// Lets kernels use a context of a team. They share one queue, so the context only numbers their targets.
pub fn add_context(context: &Context) -> Result<()> {
    required_queue()?.tables.add_context(context)
}

/// Completes the operations of the kernels that have ended.
pub fn complete(routine: Routine) {
    queue().inspect(|queue| queue.complete(routine));
}

/// The same, if kernels may have used this context.
pub fn complete_context(routine: Routine, context: &Context) {
    queue().filter(|queue| queue.tables.has_context(context)).inspect(|queue| queue.complete(routine));
}

/// Waits for the kernels that still run, which could not end once the queue is no longer served, and for their operations.
pub fn drain(routine: Routine) {
    if let Some(queue) = queue() {
        // SAFETY: the call has no arguments.
        unsafe { call!(queue.tables.gpu, cuCtxSynchronize()) }.unwrap_or_else(|cause| fatal(routine, cause));
        queue.complete(routine);
    }
}

pub fn stop() {
    QUEUE.write().take();
}

//! Grows the device heap on every PE, and maps the new part into the other PEs of each node.

use std::os::fd::{AsFd, OwnedFd};

use tally_cuda_sys as sys;

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::bootstrap::{Delivery, DescriptorExchange};
use crate::job::Job;
use crate::memory::Segment;
use crate::memory::device::DeviceHeap;
use crate::memory::device::cuda::Reach;
use crate::symmetric::agreement::everywhere;

/// How the PEs of a node reach each other's device heaps. It is the same on every PE.
pub(super) enum NodePath {
    /// With copies and kernels.
    Mapped,
    /// The same, except for atomics and signals, for this reason.
    MappedWithoutAtomics(Error),
    Unmapped(Error),
}

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Resource, cause)
}

fn has_neighbours(job: &Job) -> bool {
    job.layout().neighbours(job.pe).len() > 1
}

/// Backs the first part of a new heap, and finds out by trying whether the PEs can map each other's.
pub(super) fn back_first(routine: Routine, job: &Job, heap: &DeviceHeap) -> Result<NodePath> {
    let (extent, exportable) = (heap.extent_for(0), everywhere(routine, check_exportable(job, heap)));
    let chunk = everywhere(routine, heap.grow(extent, exportable.is_ok() && has_neighbours(job)))?;
    Ok(match exportable.and_then(|()| exchange(routine, job, heap, extent, chunk)) {
        Ok(atomics) => {
            everywhere(routine, atomics).map_or_else(NodePath::MappedWithoutAtomics, |()| NodePath::Mapped)
        }
        Err(cause) => {
            heap.forget_imported();
            NodePath::Unmapped(cause)
        }
    })
}

fn check_exportable(job: &Job, heap: &DeviceHeap) -> Result<()> {
    if !has_neighbours(job) {
        return Ok(());
    }
    if job.settings.local_ofi {
        return Err(refusal("TALLY_LOCAL is ofi:shm"));
    }
    let gpu = &heap.device.cuda("mappings between processes")?.gpu;
    gpu.require(
        sys::CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
        "cannot export its memory",
    )
}

/// Backs the heap from `old_extent` to `extent` on every PE, or on none.
pub(super) fn grow(
    routine: Routine,
    job: &Job,
    heap: &DeviceHeap,
    old_extent: usize,
    extent: usize,
) -> Result<()> {
    let is_mapped = job.mapping.is_shared(Segment::Device);
    let grown = everywhere(routine, heap.grow(extent, is_mapped && has_neighbours(job)));
    let shared = grown.and_then(|chunk| {
        if is_mapped { exchange(routine, job, heap, extent, chunk).map(drop) } else { Ok(()) }
    });
    shared.inspect_err(|_| heap.truncate(old_extent))
}

/// Sends this PE's new chunk, if it has neighbours, and imports theirs. The inner result says whether this PE's GPU has
/// atomics on all of them.
fn exchange(
    routine: Routine,
    job: &Job,
    heap: &DeviceHeap,
    extent: usize,
    chunk: Option<OwnedFd>,
) -> Result<Result<()>> {
    let sockets = everywhere(routine, DescriptorExchange::open(&job.exchange))?;
    let gpu = || heap.device.cuda("mappings between processes").map(|cuda| &cuda.gpu);
    everywhere(routine, chunk.map_or(Ok(()), |chunk| sockets.send(&gpu()?.uuid, chunk.as_fd())))?;
    let mut atomics = Ok(());
    let imported = sockets.receive(|Delivery { pe, message, descriptor }| {
        let gpu = gpu()?;
        let lack = |what: &str| refusal(format_args!("{} {what} the GPU of PE {pe}", gpu.name));
        match gpu.reach(message.try_into().unwrap_or_default())? {
            Reach::Invisible => {
                return Err(refusal(format_args!("CUDA_VISIBLE_DEVICES hides the GPU of PE {pe}")));
            }
            Reach::Nothing => return Err(lack("has no peer access to")),
            Reach::Copies => atomics = Err(lack("has no atomics on")),
            Reach::CopiesAndAtomics => {}
        }
        heap.import(pe, extent, descriptor.as_fd())
    });
    everywhere(routine, imported).map(|()| atomics)
}

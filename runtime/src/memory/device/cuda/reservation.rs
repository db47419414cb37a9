//! A range of the GPU's address space that is backed in chunks, by this PE's memory or by another's.

use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr;
use std::sync::Arc;

use tally_cuda_sys::{
    self as sys, CUmemAccessDesc, CUmemAllocationFlags, CUmemAllocationProp, CUmemLocation,
};

use super::gpu::{Gpu, call};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::descriptors;

/// Every size here is a multiple of this, so that all PEs have the same chunks.
pub const PAGE_BYTES: usize = 2 << 20;
const ALIGNMENT: usize = 1 << 30;

pub struct Reservation {
    gpu: Arc<Gpu>,
    start: u64,
    bytes: usize,
    /// The offset at which each chunk ends.
    ends: Vec<usize>,
}

impl Reservation {
    pub fn new(gpu: &Arc<Gpu>, bytes: usize) -> Result<Self> {
        let mut reservation = Self { gpu: gpu.clone(), start: 0, bytes, ends: Vec::new() };
        let (properties, mut page) = (reservation.properties(), 0);
        // SAFETY: each call has a place for its result.
        unsafe {
            let recommended = sys::CU_MEM_ALLOC_GRANULARITY_RECOMMENDED;
            call!(gpu, cuMemGetAllocationGranularity(&mut page, &properties, recommended))?;
            if !PAGE_BYTES.is_multiple_of(page) {
                let message = format!("{} has pages of {page} bytes; use one with pages of 2 MiB", gpu.name);
                return Err(Error::new(ErrorKind::Resource, message));
            }
            call!(gpu, cuMemAddressReserve(&mut reservation.start, bytes, ALIGNMENT, 0, 0))?;
        }
        Ok(reservation)
    }

    pub fn start(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.start as usize)
    }

    fn end(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn location(&self) -> CUmemLocation {
        CUmemLocation { r#type: sys::CU_MEM_LOCATION_TYPE_DEVICE, id: self.gpu.ordinal }
    }

    fn properties(&self) -> CUmemAllocationProp {
        let has = |attribute| self.gpu.attribute(attribute) != 0;
        let is_exportable = has(sys::CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
        let rdma = has(sys::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
        CUmemAllocationProp {
            r#type: sys::CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: if is_exportable {
                sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
            } else {
                0
            },
            location: self.location(),
            win32HandleMetaData: ptr::null_mut(),
            allocFlags: CUmemAllocationFlags { gpuDirectRDMACapable: rdma.into(), ..Default::default() },
        }
    }

    /// Backs the range up to `end` with a new chunk. With `exports`, returns the descriptor by which others import it.
    pub fn grow(&mut self, end: usize, exports: bool) -> Result<Option<OwnedFd>> {
        let (gpu, mut handle, mut descriptor) = (self.gpu.clone(), 0, -1);
        // SAFETY: each call has a place for its result, and an exported descriptor is ours.
        descriptors::guarded(|| unsafe {
            call!(gpu, cuMemCreate(&mut handle, end - self.end(), &self.properties(), 0))?;
            let (kind, place) = (sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, (&raw mut descriptor).cast());
            let exported = exports.then(|| {
                call!(gpu, cuMemExportToShareableHandle(place, handle, kind, 0))
                    .map(|()| OwnedFd::from_raw_fd(descriptor))
            });
            self.map(handle, end).and(exported.transpose())
        })
    }

    /// Backs the range up to `end` with the chunk that another PE has made for the same range of its heap.
    pub fn import(&mut self, end: usize, chunk: BorrowedFd<'_>) -> Result<()> {
        let (mut handle, chunk) = (0, ptr::without_provenance_mut(chunk.as_raw_fd() as usize));
        // SAFETY: the driver takes the descriptor's number as the pointer, and the call has a place for its result.
        descriptors::guarded(|| unsafe {
            let kind = sys::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
            call!(self.gpu, cuMemImportFromShareableHandle(&mut handle, chunk, kind))?;
            self.map(handle, end)
        })
    }

    /// Takes the handle over: the memory lives for as long as it is mapped.
    unsafe fn map(&mut self, handle: u64, end: usize) -> Result<()> {
        let (address, bytes) = (self.start + self.end() as u64, end - self.end());
        let access =
            CUmemAccessDesc { location: self.location(), flags: sys::CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
        // SAFETY: the range is reserved and not mapped, and the caller's handle has its size.
        unsafe {
            let mapped = call!(self.gpu, cuMemMap(address, bytes, 0, handle, 0));
            let released = call!(self.gpu, cuMemRelease(handle));
            mapped?;
            self.ends.push(end);
            released.and_then(|()| call!(self.gpu, cuMemSetAccess(address, bytes, &access, 1)))
        }
    }

    /// Unmaps the chunks beyond `end`.
    pub fn truncate(&mut self, end: usize) {
        while let Some(last) = self.ends.pop_if(|last| *last > end) {
            // SAFETY: that is one whole mapping, which nothing uses.
            let _ = unsafe { call!(self.gpu, cuMemUnmap(self.start + self.end() as u64, last - self.end())) };
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.truncate(0);
        if self.start != 0 {
            // SAFETY: nothing is mapped there any more.
            let _ = unsafe { call!(self.gpu, cuMemAddressFree(self.start, self.bytes)) };
        }
    }
}

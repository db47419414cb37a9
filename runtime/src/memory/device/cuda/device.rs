//! A GPU that is ready for operations: its lanes, and what adapters may do with its memory.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tally_cuda_sys as sys;

use super::gpu::{Gpu, call};
use super::kernels::Kernels;
use super::lane::Lane;
use crate::base::error::{Error, ErrorKind, Result};
use crate::memory::device::dma_buf::DmaBuf;

/// How many threads can use the GPU without waiting for each other.
const LANES: usize = 4;

pub struct Cuda {
    pub(crate) gpu: Arc<Gpu>,
    lanes: Box<[Mutex<Lane>]>,
    /// Whether an adapter's completed writes are visible to this GPU, and to its peers, without a flush.
    write_ordering: u32,
    can_flush: bool,
}

impl Cuda {
    pub(in crate::memory::device) fn open(local_rank: usize) -> Result<Self> {
        let gpu = Arc::new(Gpu::choose(local_rank)?);
        let lack = "cannot manage virtual memory, which the heap needs; use another GPU or a later driver";
        gpu.require(sys::CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, lack)?;
        let kernels = Arc::new(Kernels::load(&gpu)?);
        let flushes = gpu.attribute(sys::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS);
        Ok(Self {
            lanes: (0..LANES).map(|_| Lane::new(&gpu, &kernels).map(Mutex::new)).collect::<Result<_>>()?,
            write_ordering: gpu.attribute(sys::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING),
            can_flush: flushes & sys::CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST != 0,
            gpu,
        })
    }

    pub(in crate::memory::device) fn lane(&self) -> MutexGuard<'_, Lane> {
        self.lanes.iter().find_map(Mutex::try_lock).unwrap_or_else(|| self.lanes[0].lock())
    }

    pub(in crate::memory::device) fn check_rdma(&self) -> Result<()> {
        let lack = "has no GPUDirect RDMA";
        self.gpu.require(sys::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED, lack)?;
        if self.can_flush || self.write_ordering >= sys::CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER {
            return Ok(());
        }
        let cause = format!("{} neither orders an adapter's writes nor can flush them", self.gpu.name);
        Err(Error::new(ErrorKind::Resource, cause))
    }

    /// The flush is to all devices, because other PEs' GPUs map this heap.
    pub(in crate::memory::device) fn flush(&self) -> Result<()> {
        if !self.can_flush || self.write_ordering >= sys::CU_GPU_DIRECT_RDMA_WRITES_ORDERING_ALL_DEVICES {
            return Ok(());
        }
        let target = sys::CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX;
        // SAFETY: the call takes only constants.
        unsafe {
            call!(
                self.gpu,
                cuFlushGPUDirectRDMAWrites(target, sys::CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES)
            )
        }
    }

    pub(in crate::memory::device) fn dma_buf(&self, start: *mut u8, bytes: usize) -> Result<DmaBuf> {
        let lack = "cannot export a dma-buf, which needs NVIDIA's open kernel modules";
        self.gpu.require(sys::CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, lack)?;
        // The driver exports whole host pages.
        let page = rustix::param::page_size();
        let (first, offset, mut descriptor) = (start.addr() / page * page, start.addr() % page, -1);
        let (bytes, kind) =
            ((offset + bytes).next_multiple_of(page), sys::CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD);
        // SAFETY: the driver checks the range, and on success the descriptor is ours.
        unsafe {
            call!(
                self.gpu,
                cuMemGetHandleForAddressRange((&raw mut descriptor).cast(), first as u64, bytes, kind, 0)
            )?;
            Ok(DmaBuf { descriptor: OwnedFd::from_raw_fd(descriptor), offset: offset as u64 })
        }
    }
}

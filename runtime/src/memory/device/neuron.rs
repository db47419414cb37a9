//! AWS Trainium and Inferentia. The heap is one tensor of a fixed size, which no other process can map.

use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr;

use parking_lot::Mutex;
use tally_neuron_sys::{self as sys, Library, Status};

use super::dma_buf::DmaBuf;
use crate::base::error::{Error, ErrorKind, Result};
use crate::memory::atomic::Atomic;
use crate::memory::domain::Operand;
use crate::memory::strided::Strided;

const DEFAULT_HEAP_BYTES: usize = 1 << 30;
const PAGE: usize = 4096;
/// The most that a copy within the device passes through the host at once.
const PIECE_BYTES: usize = 1 << 20;

pub struct Neuron {
    api: Library,
    tensor: sys::Tensor,
    pub(super) start: *mut u8,
    pub(super) bytes: usize,
    /// Every atomic on the heap runs in this process, so a lock makes a read and a write atomic.
    atomics: Mutex<()>,
}

// SAFETY: the runtime's calls on a tensor are thread-safe.
unsafe impl Send for Neuron {}
// SAFETY: as above.
unsafe impl Sync for Neuron {}

fn check(call: &str, status: Status, remedy: &str) -> Result<()> {
    let kind = if status == sys::NRT_RESOURCE { ErrorKind::OutOfMemory } else { ErrorKind::Resource };
    match status {
        sys::NRT_SUCCESS => Ok(()),
        _ => Err(Error::new(
            kind,
            format_args!("{call} failed on {} with status {status}; {remedy}", Neuron::NAME),
        )),
    }
}

const SEE_LOG: &str = "the Neuron runtime's log says why";

impl Neuron {
    pub const NAME: &str = "the PE's first NeuronCore";

    pub(super) fn open(heap_bytes: Option<usize>) -> Result<Self> {
        let bytes =
            heap_bytes.unwrap_or(DEFAULT_HEAP_BYTES).clamp(1, isize::MAX as usize).next_multiple_of(PAGE);
        let mut tensor = ptr::null_mut();
        // SAFETY: these are the runtime's own calls, with its constants and a place for the result.
        unsafe {
            let api = sys::load().map_err(|cause| Error::new(ErrorKind::Resource, cause))?;
            let mut allocate = || {
                (api.nrt_tensor_allocate)(
                    sys::NRT_TENSOR_PLACEMENT_DEVICE,
                    0,
                    bytes,
                    c"tally".as_ptr(),
                    &mut tensor,
                )
            };
            // A framework in this process may have started the runtime already.
            let mut status = allocate();
            if status == sys::NRT_UNINITIALIZED {
                let started = (api.nrt_init)(sys::NRT_FRAMEWORK_TYPE_NO_FW, c"".as_ptr(), c"".as_ptr());
                check("nrt_init", started, "with several PEs on a node, set NEURON_RT_NUM_CORES=1")?;
                status = allocate();
            }
            let remedy =
                format!("the heap takes {bytes} bytes at once, so lower SHMEM_DEVICE_SYMMETRIC_SIZE");
            check("nrt_tensor_allocate", status, &remedy)?;
            let start = (api.nrt_tensor_get_va)(tensor).cast::<u8>();
            let neuron = Self { api, tensor, start, bytes, atomics: Mutex::new(()) };
            let cause = format!("nrt_tensor_get_va gave no address on {}; {SEE_LOG}", Self::NAME);
            if start.is_null() { Err(Error::new(ErrorKind::Resource, cause)) } else { Ok(neuron) }
        }
    }

    unsafe fn read(&self, host: *mut u8, device: *const u8, bytes: usize) -> Result<()> {
        let offset = device.addr() - self.start.addr();
        // SAFETY: the caller vouches for both ranges.
        let status = unsafe { (self.api.nrt_tensor_read)(self.tensor, host.cast(), offset, bytes) };
        check("nrt_tensor_read", status, SEE_LOG)
    }

    unsafe fn write(&self, device: *mut u8, host: *const u8, bytes: usize) -> Result<()> {
        let offset = device.addr() - self.start.addr();
        // SAFETY: the caller vouches for both ranges.
        let status = unsafe { (self.api.nrt_tensor_write)(self.tensor, host.cast(), offset, bytes) };
        check("nrt_tensor_write", status, SEE_LOG)
    }

    pub(super) unsafe fn copy(&self, dest: Operand, source: Operand, shape: Strided) -> Result<()> {
        let Strided { dest_stride, source_stride, block, count } =
            if shape.is_dense() { Strided::contiguous(shape.bytes()) } else { shape };
        let mut buffer = Vec::new();
        for index in 0..count {
            let (to, from) =
                (dest.after(index * dest_stride).start, source.after(index * source_stride).start);
            // SAFETY: the caller vouches for every block, and the buffer holds a piece.
            unsafe {
                if source.is_host() {
                    self.write(to, from, block)?;
                } else if dest.is_host() {
                    self.read(to, from, block)?;
                } else {
                    for offset in (0..block).step_by(PIECE_BYTES) {
                        buffer.resize(PIECE_BYTES.min(block - offset), 0);
                        self.read(buffer.as_mut_ptr(), from.wrapping_add(offset), buffer.len())?;
                        self.write(to.wrapping_add(offset), buffer.as_ptr(), buffer.len())?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        let zeros = vec![0; bytes.min(PIECE_BYTES)];
        // SAFETY: the caller vouches for the range.
        (0..bytes).step_by(PIECE_BYTES).try_for_each(|offset| unsafe {
            self.write(start.wrapping_add(offset), zeros.as_ptr(), PIECE_BYTES.min(bytes - offset))
        })
    }

    pub(super) unsafe fn update(&self, word: *mut u8, width: usize, update: Atomic<u64>) -> Result<u64> {
        let (_held, mut old) = (self.atomics.lock(), [0; 8]);
        // SAFETY: the caller vouches for the word, and `width` is at most 8.
        unsafe {
            self.read(old.as_mut_ptr(), word, width)?;
            let new = update.result_at_width(width, u64::from_le_bytes(old)).to_le_bytes();
            if new != old {
                self.write(word, new.as_ptr(), width)?;
            }
        }
        Ok(u64::from_le_bytes(old))
    }

    pub(super) fn dma_buf(&self, start: *mut u8, bytes: usize) -> Result<DmaBuf> {
        let Some(export) = self.api.nrt_get_dmabuf_fd_v2 else {
            return Err(Error::new(
                ErrorKind::Resource,
                "the Neuron runtime lacks nrt_get_dmabuf_fd_v2; update it",
            ));
        };
        let (mut descriptor, mut offset) = (-1, 0);
        // SAFETY: the runtime checks the range, and on success the descriptor is ours.
        unsafe {
            let status = export(start.addr() as u64, bytes as u64, &mut descriptor, &mut offset);
            check("nrt_get_dmabuf_fd_v2", status, SEE_LOG)?;
            Ok(DmaBuf { descriptor: OwnedFd::from_raw_fd(descriptor), offset })
        }
    }
}

impl Drop for Neuron {
    fn drop(&mut self) {
        // SAFETY: the job has ended, so nothing uses the tensor.
        unsafe { (self.api.nrt_tensor_free)(&mut self.tensor) }
    }
}

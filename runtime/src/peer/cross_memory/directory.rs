//! How the PEs of a node find each other's buffers, and have the kernel copy between them.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::cooperation::Offer;
use crate::memory::Strided;
use crate::memory::device::cuda::ExportSlot;
use crate::memory::registered::SLOTS;

/// The most blocks that one system call takes.
const MOST_BLOCKS: usize = libc::UIO_MAXIOV as usize;

/// What a PE tells those of its node, in its control segment.
#[repr(C)]
pub(crate) struct Directory {
    /// A long copy to or from that process, with which it may help.
    pub(super) offer: Offer,
    process: AtomicUsize,
    /// The directory's address in that process.
    own_address: AtomicUsize,
    /// A random number, by which a reader knows that the process ID means the same to it.
    nonce: AtomicUsize,
    /// By slot, where its buffer starts in that process.
    pub starts: [AtomicUsize; SLOTS],
    /// By slot, one more than the heap offset of the block behind its buffer's whole pages, or zero.
    pub blocks: [AtomicUsize; SLOTS],
    /// The device buffer that was registered last.
    pub export: ExportSlot,
}

impl Directory {
    pub fn introduce(&self) {
        self.process.store(std::process::id() as usize, Ordering::Relaxed);
        self.own_address.store(std::ptr::from_ref(self).addr(), Ordering::Relaxed);
        self.nonce.store(fastrand::usize(1..), Ordering::Relaxed);
    }

    /// Says why this process cannot copy from the one that owns the directory, if it cannot.
    pub fn probe(&self) -> io::Result<()> {
        let (mut nonce, address) =
            (0usize, self.own_address.load(Ordering::Relaxed) + std::mem::offset_of!(Self, nonce));
        // SAFETY: the local word is writable.
        unsafe {
            self.copy(
                false,
                (&raw mut nonce).expose_provenance(),
                address,
                Strided::contiguous(size_of::<usize>()),
            )?
        };
        let is_same = nonce == self.nonce.load(Ordering::Relaxed);
        is_same.then_some(()).ok_or_else(|| io::Error::other("it is in another PID namespace"))
    }

    /// # Safety
    /// The local buffer spans its side of `shape`, and the other process expects the copy.
    pub(super) unsafe fn copy(
        &self,
        is_put: bool,
        local: usize,
        remote: usize,
        shape: Strided,
    ) -> io::Result<()> {
        let process = self.process.load(Ordering::Relaxed) as libc::pid_t;
        let shape = if shape.is_dense() { Strided::contiguous(shape.bytes()) } else { shape };
        let (local_stride, remote_stride) = if is_put {
            (shape.source_stride, shape.dest_stride)
        } else {
            (shape.dest_stride, shape.source_stride)
        };
        let call = if is_put { libc::process_vm_writev } else { libc::process_vm_readv };
        let mut done = 0;
        while done < shape.bytes() {
            let (first, skip) = (done / shape.block, done % shape.block);
            let blocks = |start: usize, stride: usize| {
                let block = |index: usize| {
                    let skip = if index == first { skip } else { 0 };
                    let iov_base = std::ptr::with_exposed_provenance_mut(start + index * stride + skip);
                    libc::iovec { iov_base, iov_len: shape.block - skip }
                };
                smallvec::SmallVec::<[_; 1]>::from_iter((first..shape.count).take(MOST_BLOCKS).map(block))
            };
            let (ours, theirs) = (blocks(local, local_stride), blocks(remote, remote_stride));
            // SAFETY: passed on from our caller, and each list has that many entries.
            let copied = unsafe {
                call(process, ours.as_ptr(), ours.len() as _, theirs.as_ptr(), theirs.len() as _, 0)
            };
            done += usize::try_from(copied).map_err(|_| io::Error::last_os_error())?;
        }
        Ok(())
    }
}

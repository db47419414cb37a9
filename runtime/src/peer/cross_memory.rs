//! Reaches memory of this node's other PEs that they cannot map: registered buffers, and globals that stay where they are.
//!
//! The kernel copies puts and gets from process to process. Atomics and signals must run on a CPU of their target's
//! process, so they take a network, as does everything where the kernel refuses.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use super::api::{Peer, Worker};
use super::completion::CompletionHandle;
use super::counter::PeerCounter;
use super::operation::Operation;
use crate::fatal::fatal_loss;
use crate::memory::registered::{self, SLOTS};
use crate::memory::{Buffer, Segment, Strided, SymmetricAddress};

/// The most blocks that one system call takes.
const MOST_BLOCKS: usize = libc::UIO_MAXIOV as usize;

/// What a PE tells those of its node, in its control segment.
#[repr(C)]
pub(crate) struct Directory {
    process: AtomicUsize,
    /// The directory's address in that process.
    own_address: AtomicUsize,
    /// A random number, by which a reader knows that the process ID means the same to it.
    nonce: AtomicUsize,
    /// By slot, where its buffer starts in that process.
    pub starts: [AtomicUsize; SLOTS],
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
            self.copy(false, (&raw mut nonce).cast(), address, Strided::contiguous(size_of::<usize>()))?
        };
        let is_same = nonce == self.nonce.load(Ordering::Relaxed);
        is_same.then_some(()).ok_or_else(|| io::Error::other("it is in another PID namespace"))
    }

    /// # Safety
    /// The local buffer spans its side of `shape`, and the other process expects the copy.
    unsafe fn copy(&self, is_put: bool, local: *mut u8, remote: usize, shape: Strided) -> io::Result<()> {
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
            let (ours, theirs) =
                (blocks(local.expose_provenance(), local_stride), blocks(remote, remote_stride));
            // SAFETY: passed on from our caller, and each list has that many entries.
            let copied = unsafe {
                call(process, ours.as_ptr(), ours.len() as _, theirs.as_ptr(), theirs.len() as _, 0)
            };
            done += usize::try_from(copied).map_err(|_| io::Error::last_os_error())?;
        }
        Ok(())
    }
}

/// It has no state of its own, so it is also the worker of every context. Their fences wait for what it has in flight.
pub(crate) struct CrossMemory {
    /// By world PE, the directories of those that this process may copy to and from.
    directories: BTreeMap<usize, &'static Directory>,
    network: Arc<dyn Worker>,
}

impl CrossMemory {
    pub fn new(directories: BTreeMap<usize, &'static Directory>, network: &dyn Peer) -> Self {
        Self { directories, network: network.worker(false) }
    }

    /// Makes a copy, and says whether the kernel was the way for it.
    unsafe fn copy(
        &self,
        pe: usize,
        is_put: bool,
        local: Buffer,
        at: SymmetricAddress,
        shape: Strided,
    ) -> bool {
        let (slot, position) = match at.segment {
            Segment::Registered => registered::split(at.offset),
            Segment::Globals => (0, at.offset),
            _ => return false,
        };
        let Some(directory) = self.directories.get(&pe).filter(|_| !local.is_on_device()) else {
            return false;
        };
        let remote = directory.starts[slot].load(Ordering::Relaxed) + position;
        // SAFETY: the poster vouches for the local buffer, and has checked the range against its own, of the same size.
        unsafe { directory.copy(is_put, local.as_ptr(), remote, shape) }.unwrap_or_else(|cause| {
            let remedy = "a buffer must stay allocated until it is unregistered";
            fatal_loss(
                "a registered buffer",
                format_args!("cannot copy to or from PE {pe}: {cause}; {remedy}"),
            )
        });
        fence(Ordering::AcqRel);
        true
    }
}

impl Worker for CrossMemory {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        mut completion: CompletionHandle,
    ) -> bool {
        // SAFETY: passed on from our caller.
        unsafe {
            let is_done = match *operation {
                Operation::PutWord { to, value, bytes } => {
                    let value = value.to_le_bytes();
                    let from = Buffer::in_domain(Segment::Heap.domain(), value.as_ptr().cast_mut());
                    self.copy(pe, true, from, to, Strided::contiguous(bytes))
                }
                Operation::Put { to, from, shape } => self.copy(pe, true, from, to, shape),
                Operation::Get { to, from, shape } => self.copy(pe, false, to, from, shape),
                Operation::PutSignal { to, from, bytes: bytes @ 1.., signal, update }
                    if self.copy(pe, true, from, to, Strided::contiguous(bytes)) =>
                {
                    let alone =
                        Operation::PutSignal { to: signal, from: Buffer::EMPTY, bytes: 0, signal, update };
                    return self.network.post(pe, &alone, counter, completion);
                }
                _ => false,
            };
            if !is_done {
                return self.network.post(pe, operation, counter, completion);
            }
        }
        counter.succeed_at_once();
        completion.release(true);
        true
    }

    fn has_back_pressure(&self, pe: usize) -> bool {
        self.network.has_back_pressure(pe)
    }

    fn attend(&self) {
        self.network.attend();
    }
}

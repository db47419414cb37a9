//! Reaches memory of this node's other PEs that they cannot map: registered buffers, and globals that stay where they are.
//!
//! The kernel copies puts and gets from process to process. Atomics and signals must run on a CPU of their target's
//! process, so they take a network, as does everything where the kernel refuses. The pages that a PE has moved into its heap
//! need neither.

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
use crate::memory::{Atomic, Buffer, LOCAL_SEGMENTS, Mapping, Segment, Strided, SymmetricAddress};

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
    /// By slot, one more than the heap offset of the block behind its buffer's whole pages, or zero.
    pub blocks: [AtomicUsize; SLOTS],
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
    mapping: Arc<Mapping>,
    network: Arc<dyn Worker>,
}

impl CrossMemory {
    pub fn new(
        directories: BTreeMap<usize, &'static Directory>,
        mapping: Arc<Mapping>,
        network: &dyn Peer,
    ) -> Self {
        Self { directories, mapping, network: network.worker(false) }
    }

    /// The part of `bytes` at `at` that is mapped here: how many bytes come before it, its start, and its length.
    fn mapped_part(&self, pe: usize, at: SymmetricAddress, bytes: usize) -> Option<(usize, Buffer, usize)> {
        let directory = self.directories.get(&pe).filter(|_| at.segment == Segment::Registered)?;
        let (slot, position) = registered::split(at.offset);
        let block = directory.blocks[slot].load(Ordering::Relaxed).checked_sub(1)?;
        let start = directory.starts[slot].load(Ordering::Relaxed);
        let pages = registered::whole_pages(start, LOCAL_SEGMENTS.region_of(at).1);
        let (first, end) = (pages.start.max(start + position), pages.end.min(start + position + bytes));
        let length = end.checked_sub(first).filter(|&length| length > 0)?;
        let mapped = self
            .mapping
            .address(pe, SymmetricAddress { segment: Segment::Heap, offset: block + first - pages.start })?;
        // SAFETY: a mapped address is not null.
        Some((first - start - position, unsafe { LOCAL_SEGMENTS.buffer_like(Segment::Heap, mapped) }, length))
    }

    /// Updates a word if it is mapped here and aligned, and returns its old value.
    unsafe fn update(
        &self,
        pe: usize,
        at: SymmetricAddress,
        width: usize,
        update: Atomic<u64>,
    ) -> Option<u64> {
        let (_, word, _) = self
            .mapped_part(pe, at, width)
            .filter(|&(_, word, length)| length == width && word.as_ptr().addr() % width == 0)?;
        // SAFETY: the word is mapped and aligned.
        Some(unsafe { word.update(width, update) })
    }

    /// Makes a copy unless it needs the network, and says whether it has.
    unsafe fn copy(
        &self,
        pe: usize,
        is_put: bool,
        local: Buffer,
        at: SymmetricAddress,
        shape: Strided,
    ) -> bool {
        let span = if is_put { shape.dest() } else { shape.source() }.span(shape.bytes());
        let part = self
            .mapped_part(pe, at, span)
            .filter(|&(.., length)| !local.is_on_device() && (length == span || shape.is_dense()));
        // SAFETY: the poster vouches for the local buffer, and the three parts make up the transfer.
        unsafe {
            let Some((head, mapped, length)) = part else {
                return self.copy_by_kernel(pe, is_put, local, at, shape);
            };
            let (middle, shape) =
                (local.after(head), if length == span { shape } else { Strided::contiguous(length) });
            if is_put {
                mapped.copy_from(middle, shape)
            } else {
                middle.copy_from(mapped, shape)
            }
            fence(Ordering::AcqRel);
            let mut ends = [(0, head), (head + length, span - head - length)]
                .into_iter()
                .filter(|&(_, bytes)| bytes > 0);
            ends.all(|(skip, bytes)| {
                self.copy_by_kernel(pe, is_put, local.after(skip), at.after(skip), Strided::contiguous(bytes))
            })
        }
    }

    unsafe fn copy_by_kernel(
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
                    return self.post(pe, &alone, counter, completion);
                }
                Operation::PutSignal { bytes: 0, signal, update, .. } => {
                    self.update(pe, signal, 8, update).is_some()
                }
                Operation::Atomic { at, width, update, fetch } => self
                    .update(pe, at, width, update)
                    .map(|old| fetch.inspect(|fetch| fetch.store_word(old, width)))
                    .is_some(),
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

//! The worker that chooses between a mapping, the kernel and the network for each operation.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use parking_lot::RwLock;

use super::cooperation::Task;
use super::directory::Directory;
use crate::fatal::fatal_loss;
use crate::memory::device::cuda::Import;
use crate::memory::{
    Atomic, Buffer, LOCAL_SEGMENTS, Mapping, Segment, Strided, SymmetricAddress, registered,
};
use crate::peer::api::{Drive, Peer, Worker};
use crate::peer::completion::CompletionHandle;
use crate::peer::counter::PeerCounter;
use crate::peer::operation::{Access, Operation};
use crate::peer::wakeups::Wakeups;

/// A put from `local` to `at` on world PE `pe`, or a get the other way.
#[derive(Clone, Copy)]
struct Transfer {
    pe: usize,
    is_put: bool,
    local: Buffer,
    at: SymmetricAddress,
    shape: Strided,
}

impl Transfer {
    /// The `bytes` that follow the first `skip` of a dense transfer.
    fn part(self, skip: usize, bytes: usize) -> Self {
        Self {
            local: self.local.after(skip),
            at: self.at.after(skip),
            shape: Strided::contiguous(bytes),
            ..self
        }
    }
}

/// What a PE needs in order to share long copies with their targets.
#[derive(Clone, Copy)]
pub(crate) struct Cooperation {
    /// Its own world number and directory.
    pub pe: usize,
    pub directory: &'static Directory,
    /// Returns once the condition holds, which depends on this world PE.
    pub wait: fn(usize, &dyn Fn() -> bool),
}

/// It queues nothing of its own, so it is its own worker. Fences wait for what it has in flight.
#[derive(Clone)]
pub(crate) struct CrossMemory {
    /// By world PE, the directories of those that this process may copy to and from.
    directories: Arc<BTreeMap<usize, &'static Directory>>,
    /// By slot and world PE, the device buffers that are mapped here.
    imports: Arc<RwLock<BTreeMap<(usize, usize), Import>>>,
    mapping: Arc<Mapping>,
    network: Arc<dyn Worker>,
    cooperation: Option<Cooperation>,
}

impl CrossMemory {
    pub fn new(
        directories: BTreeMap<usize, &'static Directory>,
        mapping: Arc<Mapping>,
        network: &dyn Peer,
        cooperation: Option<Cooperation>,
    ) -> Self {
        let (directories, network) = (directories.into(), network.worker(false));
        Self { directories, imports: Arc::default(), mapping, network, cooperation }
    }

    pub fn add_import(&self, slot: usize, pe: usize, import: Import) {
        self.imports.write().insert((slot, pe), import);
    }

    /// Unmaps the device buffers in the chosen slots. No operation of this PE may be using them.
    pub fn close_imports(&self, is_chosen: impl Fn(usize) -> bool) {
        // Closing may wait for the device, so the lock is released first.
        let closing = Vec::from_iter(self.imports.write().extract_if(.., |&(slot, _), _| is_chosen(slot)));
        drop(closing);
    }

    /// Whether all the data of a transfer is mapped here.
    pub fn maps(&self, pe: usize, operation: &Operation) -> bool {
        let (Operation::Put { to: at, .. }
        | Operation::PutSignal { to: at, .. }
        | Operation::Get { from: at, .. }) = *operation
        else {
            return false;
        };
        self.mapped_part(pe, at, operation.bytes()).is_some_and(|(.., length)| length == operation.bytes())
    }

    /// The part of `bytes` at `at` that is mapped here: how many bytes come before it, its start, and its length.
    fn mapped_part(&self, pe: usize, at: SymmetricAddress, bytes: usize) -> Option<(usize, Buffer, usize)> {
        let (slot, position) = registered::split(at.offset);
        let (head, start, length) = match at.segment {
            Segment::Registered => self.shared_pages(pe, at, bytes)?,
            Segment::RegisteredOnDevice => {
                (0, self.imports.read().get(&(slot, pe))?.start().wrapping_add(position), bytes)
            }
            _ => (0, self.mapping.address(pe, at)?, bytes),
        };
        // SAFETY: a mapped address is not null.
        Some((head, unsafe { LOCAL_SEGMENTS.buffer_like(at.segment, start) }, length))
    }

    /// The same for a host buffer, of which only the whole pages can be in the heap.
    fn shared_pages(&self, pe: usize, at: SymmetricAddress, bytes: usize) -> Option<(usize, *mut u8, usize)> {
        let (directory, (slot, position)) = (self.directories.get(&pe)?, registered::split(at.offset));
        let block = directory.blocks[slot].load(Ordering::Relaxed).checked_sub(1)?;
        let start = directory.starts[slot].load(Ordering::Relaxed);
        let pages = registered::whole_pages(start, LOCAL_SEGMENTS.region_of(at).1);
        let (first, end) = (pages.start.max(start + position), pages.end.min(start + position + bytes));
        let length = end.checked_sub(first).filter(|&length| length > 0)?;
        let in_heap = SymmetricAddress { segment: Segment::Heap, offset: block + first - pages.start };
        Some((first - start - position, self.mapping.address(pe, in_heap)?, length))
    }

    /// Updates a word if it is mapped here, aligned and not left to the network's atomics. Returns its old value.
    unsafe fn update(
        &self,
        pe: usize,
        at: SymmetricAddress,
        width: usize,
        update: Atomic<u64>,
    ) -> Option<u64> {
        let is_allowed = match at.segment {
            Segment::Registered => true,
            Segment::Device | Segment::RegisteredOnDevice => self.mapping.maps_device(pe, true),
            _ => self.mapping.allows_wide_atomics(),
        };
        let (_, word, _) = self.mapped_part(pe, at, width).filter(|&(_, word, length)| {
            is_allowed && length == width && word.as_ptr().addr() % width == 0
        })?;
        // SAFETY: the word is mapped and aligned.
        Some(unsafe { word.update(width, update) })
    }

    /// Makes a copy unless it needs the network, and says whether it has.
    unsafe fn copy(&self, transfer: Transfer) -> bool {
        let Transfer { pe, is_put, local, at, shape } = transfer;
        let span = if is_put { shape.dest() } else { shape.source() }.span(shape.bytes());
        let part = self
            .mapped_part(pe, at, span)
            .filter(|&(.., length)| length == span || (shape.is_dense() && !local.is_on_device()));
        // SAFETY: the poster vouches for the local buffer, and the three parts make up the transfer.
        unsafe {
            let Some((head, mapped, length)) = part else {
                return self.copy_by_kernel(transfer);
            };
            let Transfer { local: middle, shape, .. } =
                if length == span { transfer } else { transfer.part(head, length) };
            if is_put {
                mapped.copy_from(middle, shape)
            } else {
                middle.copy_from(mapped, shape)
            }
            fence(Ordering::AcqRel);
            let mut ends = [(0, head), (head + length, span - head - length)]
                .into_iter()
                .filter(|&(_, bytes)| bytes > 0);
            ends.all(|(skip, bytes)| self.copy_by_kernel(transfer.part(skip, bytes)))
        }
    }

    unsafe fn copy_by_kernel(&self, Transfer { pe, is_put, local, at, shape }: Transfer) -> bool {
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
        let copy = |local, remote, shape| unsafe { directory.copy(is_put, local, remote, shape) };
        let at_origin = local.as_ptr().expose_provenance();
        let outcome = match &self.cooperation {
            Some(own) if shape.is_dense() => directory.offer.share(
                Task { origin: own.pe, is_put, at_origin, at_target: remote, bytes: shape.bytes() },
                |part| copy(part.at_origin, part.at_target, Strided::contiguous(part.bytes)),
                |is_over| (own.wait)(pe, is_over),
            ),
            _ => copy(at_origin, remote, shape),
        };
        outcome.unwrap_or_else(|cause| {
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

impl Peer for CrossMemory {
    fn describe(&self) -> String {
        "the kernel's copies between processes".to_owned()
    }

    fn carries(&self, pe: usize, access: Access) -> bool {
        access.segment.is_registered() && self.directories.contains_key(&pe)
    }

    fn worker(&self, _is_exclusive: bool) -> Arc<dyn Worker> {
        Arc::new(self.clone())
    }

    /// Helps with a long copy of another PE.
    fn progress(&self, _drive: Drive) -> bool {
        let copy = |Task { origin, is_put, at_origin, at_target, bytes }| {
            // SAFETY: the origin has checked the range here, and keeps its own buffer until the piece is returned.
            self.directories.get(&origin).is_some_and(|directory| unsafe {
                directory.copy(!is_put, at_target, at_origin, Strided::contiguous(bytes)).is_ok()
            })
        };
        self.cooperation.as_ref().is_some_and(|own| own.directory.offer.help(copy))
    }

    /// The progress thread does not help, since it would take the core from the program.
    fn serve(&self, _wakeups: &mut Wakeups) -> bool {
        false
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
            let put = |at, local, shape| self.copy(Transfer { pe, is_put: true, local, at, shape });
            let is_done = match *operation {
                Operation::PutWord { to, value, bytes } => {
                    let value = value.to_le_bytes();
                    let from = Buffer::in_domain(Segment::Heap.domain(), value.as_ptr().cast_mut());
                    put(to, from, Strided::contiguous(bytes))
                }
                Operation::Put { to, from, shape } => put(to, from, shape),
                Operation::Get { to, from, shape } => {
                    self.copy(Transfer { pe, is_put: false, local: to, at: from, shape })
                }
                Operation::PutSignal { to, from, bytes: bytes @ 1.., signal, update }
                    if put(to, from, Strided::contiguous(bytes)) =>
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

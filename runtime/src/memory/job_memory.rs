//! The owner of a job's symmetric memory. Its plain methods are about the host's heap.

use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use super::allocator::{Allocator, GRANULE};
use super::annotations;
use super::control::{
    self, DIRECTORY_OFFSET, LIVENESS_OFFSET, RACE_LOG_OFFSET, SCRATCH_OFFSET, profile_slot_bytes,
};
use super::device::{Device, DeviceHeap, Installed};
use super::globals::{self, Executable, SharedGlobals};
use super::host::{Geometry, HostMemory, Supplies};
use super::local_segments::LOCAL_SEGMENTS;
use super::mapping::{Mapping, Sharing};
use super::registered;
use super::segments::Segment;
use crate::base::error::Result;
use crate::base::log::debug;
use crate::base::settings::Settings;
use crate::base::spin_mutex::{SpinGuard, SpinMutex};
use crate::bootstrap::Exchange;

/// This PE's segments, and its view of those of the node-local PEs.
pub struct Memory {
    host: HostMemory,
    pub(crate) program: Executable,
    shared_globals: Option<Arc<SharedGlobals>>,
    allocator: SpinMutex<Allocator>,
    limit: usize,
    /// The heap's addresses, which exceed its limit if it has gaps.
    span: usize,
    /// AddressSanitizer or Valgrind is told of the heap's blocks.
    is_annotated: bool,
    /// Offsets in the control segment.
    mailboxes: std::ops::Range<usize>,
    /// The slot of the buffer that was registered last.
    pub(crate) last_slot: AtomicUsize,
    device_heap: OnceLock<DeviceHeap>,
    device: OnceLock<Installed>,
}

impl Memory {
    /// Keeps the host heap mapped beyond the end of the job, for a binding that cannot take back its views of it.
    pub fn keep_mapped(&self) -> Arc<super::host::Reservation> {
        self.host.reservation()
    }

    /// The largest segments that this PE could map for the PEs of its node.
    pub(crate) fn propose_geometry(
        settings: &Settings,
        program: &Executable,
        exchange: &Exchange,
    ) -> Geometry {
        let mailboxes = control::mailboxes_bytes(exchange.layout().neighbours(exchange.pe()).len());
        let control = control::mailboxes_offset(settings, exchange.n_pes())
            + mailboxes
            + program.constants.copy_bytes();
        let has_gaps = settings.check || annotations::has_memory_checker();
        Geometry::propose(exchange, control, program.globals().len(), settings.symmetric_size, has_gaps)
    }

    /// Maps the node's segments and fills in [`LOCAL_SEGMENTS`]. Collective over the node.
    pub(crate) fn map(
        exchange: &Exchange,
        settings: &Settings,
        program: Executable,
        geometry: Geometry,
        supplies: Supplies,
    ) -> Result<Self> {
        let host = HostMemory::map(exchange, geometry, supplies, settings.huge_pages)?;
        let limit = settings.symmetric_size.unwrap_or(usize::MAX).min(geometry.heap);
        LOCAL_SEGMENTS.set(Segment::Heap, host.own(Segment::Heap), 0);
        LOCAL_SEGMENTS.set(Segment::Control, host.own(Segment::Control), geometry.control);
        LOCAL_SEGMENTS.set(Segment::Globals, program.globals().start as *mut u8, program.globals().len());
        program.constants.publish();
        let (span, is_annotated) =
            (geometry.heap.min(limit << u8::from(geometry.has_gaps)), annotations::has_memory_checker());
        let allocator = Allocator::new(limit, geometry.alignment);
        let allocator = SpinMutex::new(if geometry.has_gaps { allocator.with_gaps(span) } else { allocator });
        let mailboxes = control::mailboxes_offset(settings, exchange.n_pes())
            ..geometry.control - program.constants.copy_bytes();
        let (last_slot, device_heap, device) = Default::default();
        Ok(Self {
            mailboxes,
            host,
            program,
            shared_globals: None,
            allocator,
            limit,
            span,
            is_annotated,
            last_slot,
            device_heap,
            device,
        })
    }

    /// This PE's accelerator, whose driver the first successful call loads.
    pub(crate) fn open_device(&self, settings: &Settings, local_rank: usize) -> Result<&Arc<Device>> {
        if let Some(Installed(device)) = self.device.get() {
            return Ok(device);
        }
        let device = Device::open(settings, local_rank)?;
        Ok(&self.device.get_or_init(|| Installed::new(device)).0)
    }

    /// `None` until the job has opened its devices.
    pub fn device_heap(&self) -> Option<&DeviceHeap> {
        self.device_heap.get()
    }

    /// Takes a heap whose first part every PE has backed.
    pub(crate) fn install_device_heap(&self, heap: DeviceHeap) -> &DeviceHeap {
        LOCAL_SEGMENTS.set(Segment::Device, heap.start(), heap.extent_for(0));
        self.device_heap.get_or_init(|| heap)
    }

    /// Call it once every PE has backed its device heap up to `extent`.
    pub(crate) fn extend_device_heap(&self, extent: usize) {
        LOCAL_SEGMENTS.set(Segment::Device, LOCAL_SEGMENTS.start(Segment::Device), extent);
    }

    /// Remaps this PE's globals so that node-local PEs can map them. Returns false if that cannot be done safely.
    pub(crate) fn share_globals(&mut self) -> bool {
        if self.host.local_pes() == 1 {
            return true;
        }
        globals::register_fork_handlers();
        let (file, offset) = self.host.own_file_range(Segment::Globals);
        // SAFETY: this is this PE's own slot in a new file.
        self.shared_globals =
            unsafe { SharedGlobals::share(&self.program, file, offset, self.host.own(Segment::Globals)) }
                .inspect_err(|cause| {
                    debug(format_args!("this process's globals are not mapped by its neighbours: {cause}"))
                })
                .ok();
        self.shared_globals.is_some()
    }

    /// Where this process finds the segments of its node's PEs, as far as `sharing` lets it use them.
    pub(crate) fn mapping(&self, exchange: &Exchange, sharing: Sharing) -> Mapping {
        let on_host = [Segment::Heap, Segment::Globals, Segment::Control];
        let ranks = exchange.layout().neighbours(exchange.pe()).iter().enumerate();
        let node =
            ranks.map(|(rank, &pe)| (pe as usize, on_host.map(|segment| self.host.exported(rank, segment))));
        Mapping::new((exchange.pe(), exchange.n_pes()), node, LOCAL_SEGMENTS.start(Segment::Globals), sharing)
    }

    #[inline]
    pub fn heap(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Heap)
    }

    /// The node's file, and where this PE's heap starts in it.
    pub(crate) fn heap_in_file(&self) -> (Arc<OwnedFd>, usize) {
        self.host.own_file_range(Segment::Heap)
    }

    pub fn allocator(&self) -> SpinGuard<'_, Allocator> {
        self.allocator.lock()
    }

    /// The most that the heap can hold: `SHMEM_SYMMETRIC_SIZE`, or else the reserved address space.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// No block ends beyond this offset.
    pub(crate) fn span(&self) -> usize {
        self.span
    }

    /// Call this before anything writes to a new block of the heap.
    #[inline]
    pub(crate) fn note_allocation(&self, offset: usize, bytes: usize) {
        if self.is_annotated {
            let footprint = self.allocator().footprint(bytes).expect("the block has been allocated");
            annotations::note_allocation(offset..offset + bytes, offset + footprint);
        }
    }

    #[inline]
    pub(crate) fn note_free(&self, offset: usize, bytes: usize) {
        if self.is_annotated {
            annotations::note_free(offset..offset + bytes);
        }
    }

    /// Says what limits the heap and how to get more, for a request that would take its use to `needed` bytes.
    pub(crate) fn explain_limit(&self, settings: &Settings, needed: usize) -> String {
        if settings.symmetric_size == Some(self.limit) {
            return "SHMEM_SYMMETRIC_SIZE caps it, so raise or unset that".to_owned();
        }
        self.host.explain_limit(self.limit, needed)
    }

    /// The bytes of heap that are usable so far. It is the same on every PE.
    pub fn extent(&self) -> usize {
        LOCAL_SEGMENTS.bytes(Segment::Heap)
    }

    /// Commits memory for a heap of `end` bytes, or fails if the node cannot hold that much for each of its PEs.
    pub fn try_back(&self, end: usize) -> Result<()> {
        self.host.commit(self.extent()..end)
    }

    /// Makes the heap usable up to `end`. Call it once [`Self::try_back`] has succeeded on every PE.
    pub fn extend_to(&self, end: usize) {
        let committed = end.next_multiple_of(HostMemory::COMMIT_UNIT);
        let extent = committed.min(self.span.next_multiple_of(GRANULE));
        LOCAL_SEGMENTS.set(Segment::Heap, self.heap(), self.extent().max(extent));
    }

    /// Zeroes a heap block that has just been allocated.
    pub fn zero(&self, offset: usize, bytes: usize) {
        self.host.zero(offset..offset + bytes)
    }

    /// Lets the system take back the memory of a heap block that has been freed.
    pub(crate) fn release(&self, offset: usize, bytes: usize) {
        self.host.release(offset..offset + bytes)
    }

    /// The collectives' scratch space in the control segment.
    #[inline]
    pub fn scratch(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(SCRATCH_OFFSET)
    }

    /// The start and the size of the mailboxes' space in the control segment.
    pub(crate) fn mailbox_space(&self) -> (*mut u8, usize) {
        (LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(self.mailboxes.start), self.mailboxes.len())
    }

    /// The failure detector's flags in the control segment.
    pub fn liveness(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(LIVENESS_OFFSET)
    }

    /// The directory of registered buffers in the control segment.
    pub(crate) fn directory(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(DIRECTORY_OFFSET)
    }

    /// The race detector's log in the control segment, which only a job that detects races has.
    pub(crate) fn race_log(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(RACE_LOG_OFFSET)
    }

    /// The symmetric address and the size of the slot for the profile of `pe`.
    pub(crate) fn profile_slot(&self, settings: &Settings, pe: usize, n_pes: usize) -> (*mut u8, usize) {
        let bytes = profile_slot_bytes(n_pes);
        (
            LOCAL_SEGMENTS
                .start(Segment::Control)
                .wrapping_add(control::profiles_offset(settings) + pe * bytes),
            bytes,
        )
    }

    /// Whether a range lies within either heap, the globals or a registered buffer. An empty one always does.
    #[inline]
    pub fn is_symmetric(&self, address: *const u8, bytes: usize) -> bool {
        bytes == 0 || LOCAL_SEGMENTS.locate(address, bytes).is_some_and(|at| at.segment != Segment::Control)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.is_annotated {
            self.allocator().blocks().for_each(|(offset, bytes)| self.note_free(offset, bytes));
            // Whatever is mapped here next must not inherit the marks. The last gap may lie beyond the extent.
            annotations::set_accessible(0..self.span.min(self.extent() + HostMemory::COMMIT_UNIT), true);
        }
        registered::clear();
        Segment::LINEAR.into_iter().for_each(|segment| LOCAL_SEGMENTS.set(segment, std::ptr::null_mut(), 0));
        if let Some(shared) = self.shared_globals.take() {
            shared.unshare();
        }
    }
}

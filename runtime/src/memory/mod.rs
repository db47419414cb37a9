//! The symmetric segments: the heap, the program's globals and the runtime's control segment.

mod allocator;
mod atomic;
mod buffer;
mod copy;
mod domain;
mod globals;
mod host;
mod local_segments;
mod mapping;
mod memmove;
mod segments;
#[cfg(target_arch = "x86_64")]
mod streaming;
mod strided;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::base::error::Result;
use crate::base::log::debug;
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;
pub use allocator::{Allocator, GRANULE};
#[cfg(test)]
pub(crate) use atomic::apply_at_width;
pub use atomic::{Atomic, Word};
pub use buffer::Buffer;
pub(crate) use copy::prefetch_for_write;
pub use copy::{copy, load, store};
pub(crate) use globals::Constant;
pub(crate) use globals::Program;
use globals::SharedGlobals;
pub(crate) use host::Constraint;
pub(crate) use host::Geometry;
use host::NodeFile;
pub(crate) use host::{Cgroup, Supplies};
pub use local_segments::{Class, LOCAL_SEGMENTS, LocalSegments};
pub(crate) use mapping::Sharing;
pub use mapping::{MappedSegments, Mapping};
pub use segments::{Segment, Segments, SymmetricAddress};
pub(crate) use segments::{not_symmetric, symmetric_address};
pub(crate) use strided::Spacing;
pub use strided::Strided;

/// The collectives' part of the control segment, backed as it is touched.
pub const SCRATCH_BYTES: usize = 64 << 20;
/// The status block's part, which comes first.
const STATUS_BYTES: usize = 64 << 10;
const CONTROL_BYTES: usize = STATUS_BYTES + SCRATCH_BYTES;
const HUGE_PAGE: usize = 2 << 20;

/// When profiling, the control segment ends with one such slot for each PE.
fn profile_slot_bytes(n_pes: usize) -> usize {
    (256 << 10) + 80 * n_pes
}

/// This PE's segments, and its view of its neighbours'.
pub struct Memory {
    node: NodeFile,
    pub(crate) program: Program,
    shared_globals: Option<Arc<SharedGlobals>>,
    allocator: Mutex<Allocator>,
    /// The most that the heap can hold.
    limit: usize,
    huge_pages: Option<bool>,
    supplies: Supplies,
}

impl Memory {
    /// Maps the node's segments and fills in [`LOCAL_SEGMENTS`]. Collective over the node.
    pub(crate) fn map(
        exchange: &Exchange,
        settings: &Settings,
        program: Program,
        geometry: Geometry,
        supplies: Supplies,
    ) -> Result<Self> {
        let node = NodeFile::map(exchange, geometry)?;
        let limit: usize = settings.symmetric_size.unwrap_or(usize::MAX).min(geometry.heap);
        LOCAL_SEGMENTS.set(Segment::Heap, node.segment(node.local_rank, Segment::Heap), 0);
        LOCAL_SEGMENTS.set(
            Segment::Control,
            node.segment(node.local_rank, Segment::Control),
            geometry.control,
        );
        LOCAL_SEGMENTS.set(Segment::Globals, program.globals().start as *mut u8, program.globals().len());
        program.constants.publish();
        let allocator = Mutex::new(Allocator::new(limit, geometry.alignment));
        Ok(Self {
            node,
            program,
            shared_globals: None,
            allocator,
            limit,
            huge_pages: settings.huge_pages,
            supplies,
        })
    }

    /// Lets the node's other PEs map this one's globals; false if that cannot be done safely.
    pub(crate) fn share_globals(&mut self) -> bool {
        let NodeFile { ref file, local_rank, local_pes, .. } = self.node;
        if local_pes == 1 {
            return true;
        }
        globals::register_fork_handlers();
        let (offset, alias) = (
            self.node.file_offset(local_rank, Segment::Globals),
            self.node.segment(local_rank, Segment::Globals),
        );
        // SAFETY: this PE's own slot in a new file.
        self.shared_globals = unsafe { SharedGlobals::share(&self.program, file.clone(), offset, alias) }
            .inspect_err(|cause| {
                debug(format_args!("this process's globals are not mapped by its neighbours: {cause}"))
            })
            .ok();
        self.shared_globals.is_some()
    }

    /// Where this process finds the segments of its node's PEs, as far as `sharing` lets it use them.
    pub(crate) fn mapping(&self, exchange: &Exchange, sharing: Sharing) -> Mapping {
        let ranks = exchange.layout().neighbours(exchange.pe()).iter().enumerate();
        let node = ranks
            .map(|(rank, &pe)| (pe as usize, Segment::ALL.map(|segment| self.node.segment(rank, segment))));
        Mapping::new((exchange.pe(), exchange.n_pes()), node, LOCAL_SEGMENTS.start(Segment::Globals), sharing)
    }

    #[inline]
    pub fn heap(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Heap)
    }

    /// The most that the heap can hold: the cap, or else the reservation.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// What bounds the heap and how to get more, for a request that would take its use to `needed` bytes.
    pub(crate) fn explain_limit(&self, settings: &Settings, needed: usize) -> String {
        match self.node.geometry.shrunk_by {
            _ if settings.symmetric_size == Some(self.limit) => {
                "SHMEM_SYMMETRIC_SIZE caps it, so raise or unset that".to_owned()
            }
            Some(constraint) if needed <= host::capacity::installed() => {
                constraint.explain(needed.saturating_sub(self.limit))
            }
            _ => "the node's memory could not hold that much, so allocate less".to_owned(),
        }
    }

    #[inline]
    pub fn scratch(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(STATUS_BYTES)
    }

    /// A page of the control segment, after the status block, for noticing that PEs have gone.
    pub fn liveness(&self) -> *mut u8 {
        LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(STATUS_BYTES / 2)
    }

    /// Where `pe` of `n_pes` leaves its profile, and how large that may be.
    pub(crate) fn profile_slot(&self, pe: usize, n_pes: usize) -> (*mut u8, usize) {
        let bytes: usize = profile_slot_bytes(n_pes);
        (LOCAL_SEGMENTS.start(Segment::Control).wrapping_add(CONTROL_BYTES + pe * bytes), bytes)
    }

    pub fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator.lock()
    }

    /// Whether a range lies within the heap or the globals. An empty one always does.
    #[inline]
    pub fn is_symmetric(&self, address: *const u8, bytes: usize) -> bool {
        bytes == 0
            || [Segment::Heap, Segment::Globals]
                .iter()
                .any(|&segment| LOCAL_SEGMENTS.offset_in(segment, address, bytes).is_some())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        Segment::ALL.into_iter().for_each(|segment| LOCAL_SEGMENTS.set(segment, std::ptr::null_mut(), 0));
        if let Some(shared) = self.shared_globals.take() {
            shared.unshare();
        }
    }
}

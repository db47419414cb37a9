//! One memfd holds the segments of every PE of a node, and each PE maps all of it once.

use std::ffi::c_void;
use std::fmt::Display;
use std::sync::Arc;

use rustix::fd::OwnedFd;
use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::io::Errno;
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, mmap_anonymous, munmap};
use rustix::process::Resource;

use super::address_space::Limit;
use super::geometry::{Geometry, STAGGER_BYTES};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::{descriptors, limits};
use crate::bootstrap::Exchange;
use crate::memory::segments::Segment;

pub(super) struct NodeFile {
    pub file: Arc<OwnedFd>,
    pub geometry: Geometry,
    pub local_pes: usize,
    pub local_rank: usize,
    start: *mut u8,
    pub reservation: Arc<Reservation>,
}

/// The addresses of a node's segments, and the padding that aligns them. They stay mapped until this is dropped.
pub struct Reservation {
    start: usize,
    bytes: usize,
}

// SAFETY: the pointers only name a mapping that lives as long as this value.
unsafe impl Send for NodeFile {}
// SAFETY: as above; the fields never change.
unsafe impl Sync for NodeFile {}

impl NodeFile {
    /// Collective over the node.
    pub fn map(exchange: &Exchange, geometry: Geometry) -> Result<Self> {
        let layout = exchange.layout();
        let local_pes = layout.neighbours(exchange.pe()).len();
        let local_rank = layout.local_rank(exchange.pe());
        let bytes = geometry.slot() * local_pes;
        let refused = |cause: &dyn Display| {
            let message =
                format!("cannot map {} MiB for the {local_pes} PEs of this node: {cause}", bytes >> 20);
            Error::new(ErrorKind::Resource, message)
        };
        let limited_by = |limit: Limit| {
            refused(&format_args!(
                "{}; raise that limit, or run fewer PEs on a node",
                limit.describe(limit.bytes())
            ))
        };
        let file = exchange.share_descriptor(|| {
            // Growing a file past this limit raises SIGXFSZ.
            if limits::soft(Resource::Fsize).is_some_and(|limit| limit < bytes) {
                return Err(limited_by(Limit::FileSize));
            }
            let file = descriptors::open!(memfd_create("tally", MemfdFlags::CLOEXEC))
                .map_err(|cause| refused(&format_args!("memfd_create: {cause}")))?;
            ftruncate(&file, bytes as u64).map_err(|cause| refused(&format_args!("ftruncate: {cause}")))?;
            Ok(file)
        })?;
        let unmappable = |cause: Errno| match Limit::behind(cause) {
            Limit::System => refused(&format_args!("mmap: {cause}; run fewer PEs on a node")),
            limit => limited_by(limit),
        };
        let padded = bytes + geometry.alignment;
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: a fresh mapping.
        let reserved = unsafe { mmap_anonymous(std::ptr::null_mut(), padded, ProtFlags::empty(), flags) }
            .map_err(unmappable)?;
        let own_heap = reserved.addr() + local_rank * geometry.slot() + geometry.offset(Segment::Heap);
        let start =
            reserved.cast::<u8>().wrapping_add(own_heap.next_multiple_of(geometry.alignment) - own_heap);
        let node = Self {
            file: Arc::new(file),
            geometry,
            local_pes,
            local_rank,
            start,
            reservation: Arc::new(Reservation { start: reserved.expose_provenance(), bytes: padded }),
        };
        // SAFETY: within our own reservation.
        unsafe {
            let flags = MapFlags::SHARED | MapFlags::FIXED | MapFlags::NORESERVE;
            mmap(start.cast(), bytes, ProtFlags::READ | ProtFlags::WRITE, flags, &node.file, 0)
                .map_err(unmappable)?;
            // A core dump would otherwise back and write the whole reservation.
            let _ = madvise(start.cast(), bytes, Advice::LinuxDontDump);
        }
        Ok(node)
    }

    pub fn file_offset(&self, local_rank: usize, segment: Segment) -> usize {
        let stagger = if segment == Segment::Control {
            local_rank * rustix::param::page_size() % STAGGER_BYTES
        } else {
            0
        };
        local_rank * self.geometry.slot() + self.geometry.offset(segment) + stagger
    }

    pub fn segment(&self, local_rank: usize, segment: Segment) -> *mut u8 {
        self.start.wrapping_add(self.file_offset(local_rank, segment))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the job is over, so nothing refers to its segments.
        let _ = unsafe { munmap(self.start as *mut c_void, self.bytes) };
    }
}

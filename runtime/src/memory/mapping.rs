//! Where other PEs' segments are mapped in this process.

use std::sync::OnceLock;

use super::local_segments::LOCAL_SEGMENTS;
use super::segments::{Segment, SymmetricAddress};

/// Where a PE's heap and globals lie in this process; null if they are not mapped.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappedSegments {
    pub heap: *mut u8,
    pub globals: *mut u8,
}

// C programs hold this layout, as `struct tally_route`.
const _: () =
    assert!(size_of::<MappedSegments>() == 16 && std::mem::offset_of!(MappedSegments, globals) == 8);

// SAFETY: the pointers name mappings of the whole process, and never change.
unsafe impl Send for MappedSegments {}
// SAFETY: as above.
unsafe impl Sync for MappedSegments {}

impl MappedSegments {
    pub const NONE: Self = Self { heap: std::ptr::null_mut(), globals: std::ptr::null_mut() };
}

/// Which of each other's segments the PEs of a node may access with loads and stores. It is the same on every PE.
#[derive(Clone, Copy)]
pub(crate) struct Sharing {
    /// The heap and the control segment.
    pub heap: bool,
    pub globals: bool,
    /// If false, the program's 64-bit atomics must go through the target's adapter, even within a PE.
    pub wide_atomics: bool,
}

/// The device heaps that this PE's device can reach.
struct DeviceMapping {
    /// By world number; 0 if it is not mapped.
    starts: Box<[usize]>,
    /// These two are the same on every PE.
    is_shared: bool,
    has_atomics: bool,
}

pub struct Mapping {
    own_pe: usize,
    /// By world number.
    segments: Box<[MappedSegments]>,
    /// How far each mapped PE's control segment lies below its heap.
    controls_below_heaps: Box<[usize]>,
    sharing: Sharing,
    device: OnceLock<DeviceMapping>,
}

impl Mapping {
    /// `node` gives each node-local PE with the addresses of its three segments. This PE, `me`, always maps its own
    /// segments, and finds its globals at `own_globals`.
    pub(super) fn new(
        (me, n_pes): (usize, usize),
        node: impl Iterator<Item = (usize, [*mut u8; 3])>,
        own_globals: *mut u8,
        sharing: Sharing,
    ) -> Self {
        let (mut segments, mut controls_below_heaps) = (vec![MappedSegments::NONE; n_pes], vec![0; n_pes]);
        for (pe, [heap, globals, control]) in node.filter(|&(pe, _)| sharing.heap || pe == me) {
            let globals = if sharing.globals { globals } else { std::ptr::null_mut() };
            segments[pe] = MappedSegments { heap, globals: if pe == me { own_globals } else { globals } };
            controls_below_heaps[pe] = heap.addr() - control.addr();
        }
        let (segments, controls_below_heaps) = (segments.into(), controls_below_heaps.into());
        Self { own_pe: me, segments, controls_below_heaps, sharing, device: OnceLock::new() }
    }

    /// Adds this PE's device heap and the `others` that it has mapped, each with its world number.
    pub(crate) fn add_device(
        &self,
        own: (usize, *mut u8),
        others: Vec<(usize, *mut u8)>,
        is_shared: bool,
        has_atomics: bool,
    ) {
        let mut starts = vec![0; self.segments.len()];
        others.into_iter().chain([own]).for_each(|(pe, start)| starts[pe] = start.expose_provenance());
        self.device.get_or_init(|| DeviceMapping { starts: starts.into(), is_shared, has_atomics });
    }

    /// Whether this PE's device can copy to and from the device heap of `pe` and, if that is asked, do atomics on it.
    pub(crate) fn maps_device(&self, pe: usize, with_atomics: bool) -> bool {
        self.device
            .get()
            .is_some_and(|it| it.starts[pe] != 0 && (!with_atomics || it.has_atomics || pe == self.own_pe))
    }

    #[cold]
    fn device_address(&self, pe: usize, offset: usize) -> Option<*mut u8> {
        let start = *self.device.get()?.starts.get(pe).filter(|&&start| start != 0)?;
        Some(std::ptr::with_exposed_provenance_mut(start + offset))
    }

    /// By world number.
    #[inline]
    pub fn segments(&self) -> &[MappedSegments] {
        &self.segments
    }

    /// The mapped address of `at` on `pe`, if that segment is mapped.
    #[inline]
    pub fn address(&self, pe: usize, at: SymmetricAddress) -> Option<*mut u8> {
        let mapped = self.segments.get(pe)?;
        let base = if at.segment == Segment::Globals { mapped.globals } else { mapped.heap };
        let below = match at.segment {
            Segment::Device => return self.device_address(pe, at.offset),
            Segment::Registered | Segment::RegisteredOnDevice => {
                return (pe == self.own_pe).then(|| LOCAL_SEGMENTS.address(at));
            }
            _ if base.is_null() => return None,
            Segment::Heap | Segment::Globals => 0,
            Segment::Control => *self.controls_below_heaps.get(pe)?,
        };
        Some(base.wrapping_sub(below).wrapping_add(at.offset))
    }

    /// Whether the heap and the control segment of `pe` are mapped here.
    #[inline]
    pub fn maps(&self, pe: usize) -> bool {
        self.segments.get(pe).is_some_and(|mapped| !mapped.heap.is_null())
    }

    /// Whether the PEs of each node map each other's copies of this segment.
    #[inline]
    pub(crate) fn is_shared(&self, segment: Segment) -> bool {
        match segment {
            Segment::Heap | Segment::Control => self.sharing.heap,
            Segment::Globals => self.sharing.heap && self.sharing.globals,
            Segment::Device => self.device.get().is_some_and(|device| device.is_shared),
            Segment::Registered | Segment::RegisteredOnDevice => false,
        }
    }

    /// Whether the CPU may do the program's 64-bit atomics on mapped memory.
    pub(crate) fn allows_wide_atomics(&self) -> bool {
        self.sharing.wide_atomics
    }
}

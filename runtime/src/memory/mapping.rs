//! Where other PEs' segments are mapped in this process.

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

pub struct Mapping {
    /// By world number.
    segments: Box<[MappedSegments]>,
    /// How far each mapped PE's control segment lies below its heap.
    controls_below_heaps: Box<[usize]>,
    sharing: Sharing,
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
        Self { segments: segments.into(), controls_below_heaps: controls_below_heaps.into(), sharing }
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
        self.sharing.heap && (segment != Segment::Globals || self.sharing.globals)
    }

    /// Whether the CPU may do the program's 64-bit atomics on mapped memory.
    pub(crate) fn allows_wide_atomics(&self) -> bool {
        self.sharing.wide_atomics
    }
}

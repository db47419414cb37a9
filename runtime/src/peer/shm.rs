//! The on-node peer: every operation is loads, stores and CPU atomics on mapped memory.

use std::sync::Arc;

use super::{Caller, Operation, Peer};
use crate::counter::PeerCounter;
use crate::fatal::fatal;
use crate::memory::{self, OWN, Place, Segment, Word, apply_at_width};

/// Where another PE's heap and globals lie in this process; null if they are not mapped.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Route {
    pub heap: *mut u8,
    pub globals: *mut u8,
}

// C programs hold this layout, as `tally_mapping_v1`.
const _: () = assert!(size_of::<Route>() == 16 && std::mem::offset_of!(Route, globals) == 8);

// SAFETY: the pointers name mappings of the whole process, and never change.
unsafe impl Send for Route {}
// SAFETY: as above.
unsafe impl Sync for Route {}

impl Route {
    pub const UNMAPPED: Self = Self { heap: std::ptr::null_mut(), globals: std::ptr::null_mut() };
}

pub struct ShmPeer {
    /// By world number.
    routes: Box<[Route]>,
    /// How far every PE's control segment lies below its heap.
    control_below_heap: usize,
}

impl ShmPeer {
    pub(crate) fn new(routes: Box<[Route]>) -> Self {
        Self {
            routes,
            control_below_heap: OWN.start(Segment::Heap).addr() - OWN.start(Segment::Control).addr(),
        }
    }

    #[inline]
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    /// The load and store address of a place on `pe`, if its segment is mapped.
    #[inline]
    pub fn address(&self, pe: usize, place: Place) -> Option<*mut u8> {
        let route: &Route = self.routes.get(pe)?;
        let (base, below) = match place.segment {
            Segment::Heap => (route.heap, 0),
            Segment::Globals => (route.globals, 0),
            Segment::Control => (route.heap, self.control_below_heap),
        };
        (!base.is_null()).then(|| base.wrapping_sub(below).wrapping_add(place.offset))
    }

    /// Whether everything that the operation touches on `pe` is mapped.
    #[inline]
    pub(crate) fn reaches(&self, pe: usize, operation: &Operation) -> bool {
        let is_mapped = |place: Place| self.address(pe, place).is_some();
        match *operation {
            Operation::PutWord { to: place, .. }
            | Operation::Put { to: place, .. }
            | Operation::Get { from: place, .. }
            | Operation::Atomic { at: place, .. } => is_mapped(place),
            Operation::PutSignal { to, signal, .. } => is_mapped(to) && is_mapped(signal),
        }
    }

    /// Does the operation, unless a place is out of bounds.
    #[inline(always)]
    unsafe fn apply(&self, pe: usize, operation: Operation) -> Option<()> {
        let target = |place: Place, span: usize| OWN.resolve(place, span).and(self.address(pe, place));
        // SAFETY: segments have the same bounds on every PE; the poster vouches for the local buffers.
        unsafe {
            match operation {
                Operation::PutWord { to, value, bytes } => {
                    memory::copy(target(to, bytes)?, value.to_le_bytes().as_ptr(), bytes)
                }
                Operation::Put { to, from, shape } => {
                    shape.copy(target(to, shape.dest().span(shape.bytes()))?, from)
                }
                Operation::Get { to, from, shape } => {
                    shape.copy(to, target(from, shape.source().span(shape.bytes()))?)
                }
                Operation::Atomic { at, width, update, fetch } => {
                    let old: u64 = apply_at_width(target(at, width)?, width, update);
                    if !fetch.is_null() {
                        memory::copy(fetch, old.to_le_bytes().as_ptr(), width);
                    }
                }
                Operation::PutSignal { to, from, bytes, signal, update } => {
                    let signal: *mut u8 = target(signal, 8)?;
                    if bytes > 0 {
                        memory::copy(target(to, bytes)?, from, bytes);
                    }
                    u64::post(signal.cast(), update);
                }
            }
        }
        Some(())
    }
}

impl Peer for ShmPeer {
    #[inline(always)]
    unsafe fn post(
        &self,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        mut caller: Caller,
    ) -> bool {
        // SAFETY: passed on from our caller.
        let succeeded: bool = unsafe { self.apply(pe, operation) }.is_some();
        if succeeded {
            counter.succeed_at_once();
        } else if counter.is_watched() {
            counter.issue();
            counter.fail(1);
        } else {
            fatal("shared memory", format_args!("an operation lies outside PE {pe}'s symmetric memory"));
        }
        caller.release(succeeded);
        true
    }
}

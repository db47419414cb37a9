//! The on-node peer: every operation is loads, stores and CPU atomics on mapped memory.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use super::{CompletionHandle, Operation, Peer};
use crate::bootstrap::Exchange;
use crate::fatal::fatal;
use crate::memory::{self, LOCAL_SEGMENTS, Memory, Segment, SymmetricAddress, Word, apply_at_width};
use crate::peer::counter::PeerCounter;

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
    /// How far each mapped PE's control segment lies below its heap.
    controls_below_heaps: Box<[usize]>,
}

impl ShmPeer {
    /// This PE always reaches itself, and its neighbours' segments as far as the two flags allow.
    pub(crate) fn new(
        exchange: &Exchange,
        memory: &Memory,
        maps_neighbours: bool,
        maps_globals: bool,
    ) -> Self {
        let mut routes: Box<[Route]> = vec![Route::UNMAPPED; exchange.n_pes()].into();
        let mut controls_below_heaps: Box<[usize]> = vec![0; exchange.n_pes()].into();
        for (rank, &pe) in exchange.layout().neighbours(exchange.pe()).iter().enumerate() {
            let [heap, globals, control] = Segment::ALL.map(|segment| memory.neighbour(rank, segment));
            if maps_neighbours {
                routes[pe as usize] =
                    Route { heap, globals: if maps_globals { globals } else { std::ptr::null_mut() } };
            }
            controls_below_heaps[pe as usize] = heap.addr() - control.addr();
        }
        routes[exchange.pe()] =
            Route { heap: memory.heap(), globals: LOCAL_SEGMENTS.start(Segment::Globals) };
        Self { routes, controls_below_heaps }
    }

    #[inline]
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    /// The load and store address of a place on `pe`, if its segment is mapped.
    #[inline]
    pub fn address(&self, pe: usize, place: SymmetricAddress) -> Option<*mut u8> {
        let route: &Route = self.routes.get(pe)?;
        let base: *mut u8 = if place.segment == Segment::Globals { route.globals } else { route.heap };
        let below: usize = match place.segment {
            _ if base.is_null() => return None,
            Segment::Heap | Segment::Globals => 0,
            Segment::Control => *self.controls_below_heaps.get(pe)?,
        };
        Some(base.wrapping_sub(below).wrapping_add(place.offset))
    }

    /// Whether everything that the operation touches on `pe` is mapped.
    #[inline]
    pub(crate) fn reaches(&self, pe: usize, operation: &Operation) -> bool {
        let is_mapped = |place: SymmetricAddress| self.address(pe, place).is_some();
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
        let target = |place: SymmetricAddress, span: usize| {
            LOCAL_SEGMENTS.resolve(place, span).and(self.address(pe, place))
        };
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
                    shape.copy(to, target(from, shape.source().span(shape.bytes()))?);
                    // The get is complete only once its loads are, which AArch64 may otherwise do later.
                    fence(Ordering::Acquire);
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
        mut caller: CompletionHandle,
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

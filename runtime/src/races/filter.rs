//! Which memory can take part in a race, so that accesses to the rest need not be logged.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use crate::instrument::ObjectId;
use crate::job::Job;
use crate::memory::{LOCAL_SEGMENTS, Segment};

#[repr(C)]
struct Window {
    start: AtomicUsize,
    bytes: AtomicUsize,
}

impl Window {
    fn set(&self, range: Range<usize>) {
        self.start.store(range.start, Relaxed);
        self.bytes.store(range.len(), Relaxed);
    }
}

/// `libtally_races` reads this for every load and store, as `struct filter`.
#[repr(C)]
pub struct Filter {
    heap: Window,
    globals: Window,
    /// Other PEs' memory, as `shmem_ptr` gives it.
    neighbours: Window,
    /// Private memory that a transfer may be using.
    watched: Window,
}

pub(super) static FILTER: Filter = {
    const fn empty() -> Window {
        Window { start: AtomicUsize::new(0), bytes: AtomicUsize::new(0) }
    }
    Filter { heap: empty(), globals: empty(), neighbours: empty(), watched: empty() }
};

/// For each context, a range that covers the private buffers of its pending operations. `None` stands for operations
/// that a quiet may leave pending.
type Pending = Vec<(Option<ObjectId>, Range<usize>)>;

/// `None` outside a job.
static PENDING: Mutex<Option<Pending>> = Mutex::new(None);
/// The program has several threads, so one may use a buffer just before another passes it to the library.
static IS_THREADED: AtomicBool = AtomicBool::new(false);

fn hull(ranges: impl Iterator<Item = Range<usize>>) -> Range<usize> {
    ranges.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end)).unwrap_or(0..0)
}

fn publish(pending: &Option<Pending>) {
    FILTER.watched.set(match pending {
        Some(_) if IS_THREADED.load(Relaxed) => 0..isize::MAX as usize,
        _ => hull(pending.iter().flatten().map(|(_, range)| range.clone())),
    });
}

/// `None` ends the job.
pub(super) fn configure(job: Option<&Job>) {
    let (heap, globals) =
        job.map_or((0, 0), |job| (job.memory.span(), LOCAL_SEGMENTS.bytes(Segment::Globals)));
    let from = |start: *mut u8, bytes: usize| start.addr()..start.addr() + bytes;
    FILTER.heap.set(from(LOCAL_SEGMENTS.start(Segment::Heap), heap));
    FILTER.globals.set(from(LOCAL_SEGMENTS.start(Segment::Globals), globals));
    let others =
        job.iter().flat_map(|job| job.mapping.segments().iter().enumerate().filter(|&(pe, _)| pe != job.pe));
    let mapped = others.flat_map(|(_, mapped)| [from(mapped.heap, heap), from(mapped.globals, globals)]);
    FILTER.neighbours.set(hull(mapped.filter(|range| range.start != 0)));
    let mut pending = PENDING.lock();
    *pending = job.map(|_| Vec::new());
    publish(&pending);
}

pub(super) fn note_threads() {
    if !IS_THREADED.swap(true, Relaxed) {
        publish(&PENDING.lock());
    }
}

/// Watches a private buffer until the next quiet of `context`.
pub(super) fn watch(context: Option<ObjectId>, buffer: Range<usize>) {
    let mut guard = PENDING.lock();
    let Some(pending) = &mut *guard else { return };
    match pending.iter_mut().find(|(other, _)| *other == context) {
        Some((_, range)) => *range = hull([range.clone(), buffer].into_iter()),
        None => pending.push((context, buffer)),
    }
    publish(&guard);
}

pub(super) fn note_quiet(context: ObjectId) {
    let mut pending = PENDING.lock();
    pending.iter_mut().for_each(|pending| pending.retain(|(other, _)| *other != Some(context)));
    publish(&pending);
}

pub(super) fn is_watched(buffer: &Range<usize>) -> bool {
    let (start, bytes) = (FILTER.watched.start.load(Relaxed), FILTER.watched.bytes.load(Relaxed));
    buffer.end > start && buffer.start < start.saturating_add(bytes)
}

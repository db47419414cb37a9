//! `TALLY_SHARE_BUFFERS`: puts a block of the heap behind the whole pages of a registered buffer, so that the node's other
//! PEs, which map the heap, reach them with loads and stores.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous};

use super::paths::directory;
use crate::base::error::Routine;
use crate::base::log::debug;
use crate::base::os::machine;
use crate::fatal::fatal;
use crate::job::Job;
use crate::memory::registered::{self, Registration, whole_pages};
use crate::memory::{self, Segment};
use crate::symmetric::agreement::minimum;
use crate::symmetric::heap;

const ACCESS: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

fn pointer(pages: &Range<usize>) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(pages.start)
}

fn require_mapped(routine: Routine, outcome: rustix::io::Result<*mut c_void>) {
    if let Err(cause) = outcome {
        fatal(
            routine,
            format_args!(
                "cannot remap the buffer: {cause}; raise vm.max_map_count, or unset TALLY_SHARE_BUFFERS"
            ),
        );
    }
}

/// Collective. It shares the buffer of every PE or of none, and says which.
///
/// # Safety
/// Nothing uses the buffer meanwhile.
pub(super) unsafe fn share(routine: Routine, job: &Job, buffer: Registration) -> bool {
    let pages = whole_pages(buffer.start, buffer.bytes);
    // The pages of a file or a driver mean something to others, so they must stay.
    let is_suitable = !pages.is_empty() && machine::is_anonymous(pages.clone());
    let can_share = job.paths.has_cross_memory() && job.mapping.is_shared(Segment::Heap) && is_suitable;
    let allocate = || heap::try_allocate(routine, buffer.bytes, rustix::param::page_size(), false).ok();
    let Some(block) = (minimum(routine, can_share.into()) == 1).then(allocate).flatten() else {
        debug("a buffer is not shared: it has no whole page of private memory, or the heap has no room");
        return false;
    };
    let offset = block.addr().get() - job.memory.heap().addr();
    let (file, heap_start) = job.memory.heap_in_file();
    // SAFETY: the block has room for the pages, which are the caller's and keep their contents.
    require_mapped(routine, unsafe {
        memory::copy(block.as_ptr(), pointer(&pages).cast(), pages.len());
        mmap(
            pointer(&pages),
            pages.len(),
            ACCESS,
            MapFlags::SHARED | MapFlags::FIXED,
            &file,
            (heap_start + offset) as u64,
        )
    });
    directory(job, job.pe).inspect(|directory| directory.blocks[buffer.slot].store(offset + 1, Relaxed));
    true
}

/// Gives a buffer private pages again if it was shared, and returns the block that was behind them.
///
/// # Safety
/// Nothing uses the buffer meanwhile.
unsafe fn restore(routine: Routine, job: &Job, buffer: Registration) -> Option<*mut u8> {
    let offset = directory(job, job.pe)?.blocks[buffer.slot].swap(0, Relaxed).checked_sub(1)?;
    let (block, pages) = (job.memory.heap().wrapping_add(offset), whole_pages(buffer.start, buffer.bytes));
    // SAFETY: the pages are the caller's, and get their contents back from the block, which nothing else uses.
    unsafe {
        require_mapped(
            routine,
            mmap_anonymous(pointer(&pages), pages.len(), ACCESS, MapFlags::PRIVATE | MapFlags::FIXED),
        );
        memory::copy(pointer(&pages).cast(), block, pages.len());
    }
    Some(block)
}

/// Undoes [`share`], if that has succeeded. Collective.
///
/// # Safety
/// Nothing uses the buffer meanwhile.
pub(super) unsafe fn unshare(routine: Routine, job: &Job, buffer: Registration) {
    // SAFETY: passed on from our caller, and no page maps the block any more.
    unsafe { restore(routine, job, buffer).inspect(|&block| heap::free(routine, block)) };
}

/// Gives private pages to the buffers that are still registered at the end of a job.
///
/// # Safety
/// Nothing uses them meanwhile, and no PE reaches them afterwards.
pub(crate) unsafe fn restore_all(routine: Routine, job: &Job) {
    let next = |last: &Registration| registered::before(last.start - 1);
    for buffer in std::iter::successors(registered::before(usize::MAX), next) {
        // SAFETY: passed on from our caller.
        unsafe { restore(routine, job, buffer) };
    }
}

//! Moves the program's `.data` and `.bss` onto the node's shared file, and back.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, pread};
use rustix::mm::{MapFlags, MremapFlags, ProtFlags, mmap, mmap_anonymous, mremap_fixed, munmap};

use super::executable::Executable;
use super::freeze;
use crate::base::os::descriptors::open_file as open;
use crate::memory::copy::Scalar;
use crate::memory::host::sparse;

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

static SHARED: AtomicPtr<SharedGlobals> = AtomicPtr::new(std::ptr::null_mut());

/// The shared globals, or null if they are private. The pointer is valid until they next move.
pub(super) fn shared() -> *const SharedGlobals {
    SHARED.load(Acquire)
}

/// The globals while they live in the shared file.
pub(in crate::memory) struct SharedGlobals {
    pub program: Executable,
    file: Arc<OwnedFd>,
    /// Where the first global page lies in the file.
    file_offset: usize,
}

impl SharedGlobals {
    /// Moves the globals to `file_offset`, which is also mapped at `alias`. The error says why not.
    ///
    /// # Safety
    /// The file holds zeros there, for the length of the globals, and nobody else uses them.
    pub unsafe fn share(
        program: &Executable,
        file: Arc<OwnedFd>,
        file_offset: usize,
        alias: *mut u8,
    ) -> Result<Arc<Self>, String> {
        let shared = Arc::new(Self { program: program.clone(), file, file_offset });
        let first = program.globals().start;
        let page_map = open("/proc/self/pagemap", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok();
        let page = rustix::param::page_size();
        let moved = freeze::exclusively(|| {
            // This comes before the copy, because `SHARED` may itself be one of the globals.
            SHARED.store(Arc::as_ptr(&shared).cast_mut(), Release);
            program.writable.iter().try_for_each(|range| {
                for_each_written_page(
                    range.clone(),
                    program.zeroed_from(range),
                    page,
                    page_map.as_ref(),
                    |start| {
                        // SAFETY: this is a page of the globals and the same page in the alias, and nothing else
                        // runs.
                        unsafe { copy_pages(alias.add(start - first), start as *const u8, page) };
                    },
                );
                let (flags, offset) = (MapFlags::SHARED | MapFlags::FIXED, file_offset + range.start - first);
                // SAFETY: the new pages hold what the old ones did, and nothing has run since the copy.
                unsafe {
                    mmap(
                        range.start as *mut c_void,
                        range.len(),
                        READ_WRITE,
                        flags,
                        &shared.file,
                        offset as u64,
                    )
                }
                .map(drop)
            })
        })?;
        // A failed fixed mapping may have removed the old pages, so there is nothing to go back to.
        moved.unwrap_or_else(|_| std::process::abort());
        Ok(shared)
    }

    /// Makes the globals private again. If that cannot be done they stay in the file, and keep it open.
    pub fn unshare(self: Arc<Self>) {
        // SAFETY: nothing else runs between the copy and its installation.
        let restored = freeze::exclusively(|| unsafe { self.install(self.snapshot()?) });
        if restored != Ok(Ok(())) {
            // The globals are still shared, so the fork handlers still need this value.
            std::mem::forget(self);
        }
    }

    /// Makes a private copy of the globals, in which pages that were never written take no memory.
    pub fn snapshot(&self) -> Result<*mut u8, Errno> {
        let globals: Range<usize> = self.program.globals();
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: a fresh mapping.
        let copy: *mut u8 =
            unsafe { mmap_anonymous(std::ptr::null_mut(), globals.len(), READ_WRITE, flags) }?.cast();
        for data in sparse::written(&self.file, self.file_offset, 0..globals.len()) {
            let written = globals.start + data.start..globals.start + data.end;
            for range in &self.program.writable {
                let (start, end) = (written.start.max(range.start), written.end.min(range.end));
                if start < end {
                    // SAFETY: part of the globals, and the same part of the copy.
                    unsafe { copy_pages(copy.add(start - globals.start), start as *const u8, end - start) };
                }
            }
        }
        Ok(copy)
    }

    /// Puts a snapshot in the place of the globals.
    ///
    /// # Safety
    /// `copy` comes from [`Self::snapshot`], and stores made since then may be lost.
    pub unsafe fn install(&self, copy: *mut u8) -> Result<(), Errno> {
        let globals = self.program.globals();
        let mut moved = 0;
        self.program.writable.iter().try_for_each(|range| {
            let offset = range.start - globals.start;
            // SAFETY: the gap before this range and the range itself are parts of the copy.
            unsafe {
                let _ = munmap(copy.add(moved).cast(), offset - moved);
                moved = offset + range.len();
                mremap_fixed(
                    copy.add(offset).cast(),
                    range.len(),
                    range.len(),
                    MremapFlags::MAYMOVE,
                    range.start as *mut c_void,
                )
                .map(drop)
            }
        })?;
        SHARED.store(std::ptr::null_mut(), Release);
        Ok(())
    }
}

/// Copies without the C library. A sanitizer replaces its `memcpy` with one that objects to the red zones between
/// globals, and that may take a lock which a held thread owns.
///
/// # Safety
/// `source` is readable and `dest` writable for `bytes`, which is a whole number of pages.
unsafe fn copy_pages(dest: *mut u8, source: *const u8, bytes: usize) {
    let mut offset = 0;
    while offset < bytes {
        // SAFETY: the word lies within both ranges.
        unsafe { u64::load_at(source, offset).store_at(dest, offset) };
        offset += size_of::<u64>();
    }
}

/// Visits each page of `range` that is not all zeros. From `zeroed_from` on, the page map tells
/// which pages were never touched, so that a huge `.bss` is not even read.
fn for_each_written_page(
    range: Range<usize>,
    zeroed_from: usize,
    page: usize,
    page_map: Option<&OwnedFd>,
    mut visit: impl FnMut(usize),
) {
    const PRESENT_OR_SWAPPED: u64 = 0b11 << 62;
    const BATCH: usize = 512;
    for batch in range.clone().step_by(BATCH * page) {
        let mut entries = [PRESENT_OR_SWAPPED; BATCH];
        if let Some(page_map) = page_map {
            let _ =
                pread(page_map, bytemuck::cast_slice_mut::<u64, u8>(&mut entries), (batch / page * 8) as u64);
        }
        for (start, entry) in (batch..range.end).step_by(page).zip(entries) {
            if start < zeroed_from || entry & PRESENT_OR_SWAPPED != 0 {
                // SAFETY: a mapped page, which nothing else is writing.
                let words = unsafe { std::slice::from_raw_parts(start as *const u64, page / 8) };
                if words.iter().any(|&word| word != 0) {
                    visit(start);
                }
            }
        }
    }
}

//! The checks of `TALLY_CHECK` that need only this PE's knowledge.

use std::hash::{DefaultHasher, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, ThreadId};

use backtrace::Backtrace;
use parking_lot::Mutex;

use crate::base::error::Routine;
use crate::fatal::{fatal, source_line};
use crate::job;
use crate::memory::{GRANULE, LOCAL_SEGMENTS, Segment};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadLevel {
    Single,
    Funneled,
    Serialized,
    Multiple,
}

/// The level that the program was given, and the thread that initialized.
static PROMISE: Mutex<Option<(ThreadLevel, ThreadId)>> = Mutex::new(None);
static IS_IN_LIBRARY: AtomicBool = AtomicBool::new(false);
static ELEMENT_ALIGNMENT: OnceLock<fn(Routine) -> usize> = OnceLock::new();

/// Holds the program to `level`, or to an earlier init's if that is higher; `None` at finalize.
pub(crate) fn promise_threads(level: Option<ThreadLevel>) {
    let mut promise = PROMISE.lock();
    *promise = level.map(|level| {
        promise.map_or((level, thread::current().id()), |(old, thread)| (old.max(level), thread))
    });
}

pub(crate) fn promised_level() -> Option<ThreadLevel> {
    PROMISE.lock().map(|(level, _)| level)
}

/// A thread's right to be in the library.
pub(super) struct ThreadTurn {
    is_exclusive: bool,
}

impl ThreadTurn {
    pub fn take(routine: Routine) -> Self {
        const REMEDY: &str = "ask shmem_init_thread for SHMEM_THREAD_MULTIPLE";
        let promise: Option<(ThreadLevel, ThreadId)> = *PROMISE.lock();
        let Some((level, initializer)) = promise else { return Self { is_exclusive: false } };
        if level <= ThreadLevel::Funneled && thread::current().id() != initializer {
            fatal(
                routine,
                format_args!("called from a second thread, but the thread level is {level:?}; {REMEDY}"),
            );
        }
        if level == ThreadLevel::Serialized && IS_IN_LIBRARY.swap(true, Acquire) {
            fatal(
                routine,
                format_args!("called by two threads at once, but the thread level is {level:?}; {REMEDY}"),
            );
        }
        Self { is_exclusive: level == ThreadLevel::Serialized }
    }
}

impl Drop for ThreadTurn {
    fn drop(&mut self) {
        if self.is_exclusive {
            IS_IN_LIBRARY.store(false, Release);
        }
    }
}

/// Lets a typed binding say how the elements of each of its routines must be aligned.
pub fn set_element_alignment(of_routine: fn(Routine) -> usize) {
    let _ = ELEMENT_ALIGNMENT.set(of_routine);
}

fn require_aligned(routine: Routine, role: &str, address: *const u8) {
    let alignment: usize = ELEMENT_ALIGNMENT.get().map_or(1, |of_routine| of_routine(routine));
    if !address.addr().is_multiple_of(alignment) {
        fatal(
            routine,
            format_args!(
                "{role} {address:p} is misaligned; its elements need {alignment} bytes (the mem routines need none)"
            ),
        );
    }
}

/// In checking mode, ends the job unless a buffer is aligned and, if it is in the heap, lies within one live block.
#[inline(always)]
pub fn check_buffer(routine: Routine, role: &str, address: *const u8, bytes: usize) {
    if super::is_checking() && bytes > 0 {
        require_aligned(routine, role, address);
        require_live(routine, role, address, bytes);
    }
}

pub(crate) fn require_live(routine: Routine, role: &str, address: *const u8, bytes: usize) {
    let Some(offset) = LOCAL_SEGMENTS.offset_in(Segment::Heap, address, 1) else { return };
    let block: Option<(usize, usize)> = job::current(routine).memory.allocator().block_before(offset);
    // The padding up to the next cache line belongs to no other block.
    let Some((start, size)) = block.filter(|(start, size)| offset < start + size.next_multiple_of(GRANULE))
    else {
        fatal(
            routine,
            format_args!(
                "{role} {address:p} is in no live block of the heap; it was freed, or is far past the end of one"
            ),
        );
    };
    if bytes > (start + size).saturating_sub(offset) {
        let excess: usize = (offset - start).saturating_add(bytes) - size;
        fatal(
            routine,
            format_args!(
                "{role} runs {excess} bytes past the end of its block of {size} bytes; check the count and the strides"
            ),
        );
    }
}

/// The sources of a context's non-blocking puts since its last quiet.
#[derive(Default)]
pub(crate) struct Loans(Vec<Loan>);

struct Loan {
    routine: Routine,
    source: usize,
    bytes: usize,
    digest: u64,
    caller: Option<Backtrace>,
}

/// # Safety
/// The bytes are readable.
unsafe fn digest(source: usize, bytes: usize) -> u64 {
    let (mut hasher, mut buffer) = (DefaultHasher::new(), [0u8; 4096]);
    for start in (0..bytes).step_by(buffer.len()) {
        let length: usize = buffer.len().min(bytes - start);
        // SAFETY: part of the bytes; the copy tolerates the very race that is being looked for.
        unsafe { crate::memory::copy(buffer.as_mut_ptr(), (source + start) as *const u8, length) };
        hasher.write(&buffer[..length]);
    }
    hasher.finish()
}

impl Loans {
    /// # Safety
    /// The source stays readable until [`Self::verify`].
    pub unsafe fn lend(&mut self, routine: Routine, source: *const u8, bytes: usize) {
        // Bounds on the memory and the time that a long stream costs.
        const MOST: usize = 1 << 20;
        const MOST_LOCATED: usize = 64;
        if self.0.len() < MOST {
            let caller: Option<Backtrace> = (self.0.len() < MOST_LOCATED).then(Backtrace::new_unresolved);
            // SAFETY: passed on from our caller.
            let digest: u64 = unsafe { digest(source as usize, bytes) };
            self.0.push(Loan { routine, source: source as usize, bytes, digest, caller });
        }
    }

    /// Ends the job if a source is not what it was.
    pub fn verify(self, completer: Routine) {
        // SAFETY: `lend`'s promise.
        let has_changed = |loan: &&Loan| unsafe { digest(loan.source, loan.bytes) } != loan.digest;
        if let Some(loan) = self.0.iter().find(has_changed) {
            let place: String = loan
                .caller
                .as_ref()
                .and_then(source_line)
                .map_or_else(String::new, |line| format!(" at {line}"));
            fatal(
                completer,
                format_args!(
                    "the source of {}{place} ({} bytes) was changed before the put was complete; leave it alone until a quiet",
                    loan.routine, loan.bytes
                ),
            );
        }
    }
}

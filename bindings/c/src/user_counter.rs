//! A counter that a C program holds.

use tally::raw::context;
use tally::raw::counter::{Counter, Counts, Hold};
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::memory::{LOCAL_SEGMENTS, Segment};
use tally::raw::{instrument, triggered};

pub struct UserCounter {
    counter: Counter,
    /// If the counter reads a word of a heap, the job that the heap belongs to.
    heap_generation: Option<u32>,
    _hold: Hold,
}

impl UserCounter {
    pub fn new(counter: Counter) -> Self {
        let is_in_heap = |word: *const u64| {
            LOCAL_SEGMENTS
                .locate(word.cast(), 1)
                .is_some_and(|at| matches!(at.segment, Segment::Heap | Segment::Device))
        };
        let heap_generation = counter.signal_word().is_some_and(is_in_heap).then(context::generation);
        Self { _hold: Hold::on(&counter), counter, heap_generation }
    }

    /// The counts, if the header's inline functions may read them without a call. Otherwise null.
    pub fn inlinable_counts(&self) -> *const Counts {
        let is_plain = self.counter.signal_word().is_none() && !instrument::is_on();
        if is_plain { self.counter.as_raw() } else { std::ptr::null() }
    }

    #[inline]
    fn has_lost_its_word(&self) -> bool {
        self.heap_generation.is_some_and(|generation| generation != context::generation())
    }

    /// The counter, for reading it, waiting for it or arming an operation on it.
    #[inline]
    pub fn readable(&self, routine: Routine) -> &Counter {
        if self.has_lost_its_word() {
            fatal(
                routine,
                "the counter reads a signal word in a heap that shmem_finalize has freed; \
                 make a new counter with shmemx_cntr_from_signal",
            );
        }
        &self.counter
    }

    /// The counter, for a call that increments it.
    #[inline]
    pub fn writable(&self, routine: Routine) -> &Counter {
        if self.counter.signal_word().is_some() {
            fatal(
                routine,
                "the counter reads a signal word, so only signals to that word can raise it; \
                 use shmem_signal_add, or a counter from shmemx_cntr_create",
            );
        }
        &self.counter
    }
}

impl Drop for UserCounter {
    /// Cancels the counter's triggered operations that are not yet due. If its signal word has been freed, finalize has
    /// cancelled them already.
    fn drop(&mut self) {
        if !self.has_lost_its_word() {
            triggered::cancel_from(&self.counter, 0);
        }
    }
}

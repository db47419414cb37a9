//! The layout of a PE's ring in the control segment, and the transfers by which other PEs reach it.

use std::sync::atomic::AtomicU64;

use crate::base::error::Routine;
use crate::context::{Context, Members};
use crate::job::Job;
use crate::memory::RACE_LOG_BYTES;

pub(super) const ROUTINE: Routine = "the race detector";
/// The words come first, each on its own cache line.
const WORD_SPACING: usize = 128;
const DATA_OFFSET: usize = 4096;
pub(super) const CAPACITY: usize = RACE_LOG_BYTES - DATA_OFFSET;

#[derive(Clone, Copy)]
pub(super) enum Word {
    /// The bytes that the PE has written so far.
    Written,
    /// The bytes that PE 0 has fetched.
    Fetched,
    /// Twice the number of the last `Settle` record that was analysed, plus one if there were races by then.
    Verdict,
    /// On PE 0, the next ticket.
    Tickets,
}

/// This PE's ring, at a symmetric address, and a context for reaching the others.
pub(super) struct Ring {
    pub job: &'static Job,
    pub context: Context,
}

impl Ring {
    /// The result must be dropped before the job ends.
    pub fn open(job: &'static Job) -> Self {
        Self { job, context: Context::for_runtime(ROUTINE, Members::strided(0, 1, job.n_pes)) }
    }

    pub fn word(&self, word: Word) -> &AtomicU64 {
        let address = self.job.memory.race_log().wrapping_add(word as usize * WORD_SPACING);
        // SAFETY: the word is aligned, mapped while the job lasts, and only accessed atomically.
        unsafe { AtomicU64::from_ptr(address.cast()) }
    }

    /// Where the log's bytes from `position` on lie, and how many of `bytes` fit before the ring wraps round.
    pub fn span(&self, position: u64, bytes: usize) -> (*mut u8, usize) {
        let offset = (position % CAPACITY as u64) as usize;
        (self.job.memory.race_log().wrapping_add(DATA_OFFSET + offset), bytes.min(CAPACITY - offset))
    }
}

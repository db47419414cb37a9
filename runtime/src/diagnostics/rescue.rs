//! Has the profile written when a job ends early: by a crash, an error, a hang time-out or `shmem_global_exit`.
//!
//! The reporter threads do all of it, since the program's may be stuck. The PE that is ending the job asks PE 0, which
//! asks every PE for its part, writes the files and then tells them all. No step waits long for any PE.

use super::inquiry::wait_for_answers;
use super::profile;
use crate::base::error::Routine;
use crate::context::{self, Atomic};
use crate::job::Job;
use crate::memory;
use crate::progress::status;

const ROUTINE: Routine = "the profile";
/// The flags in [`status::rescue`].
const WANTED: u32 = 1;
const WRITTEN: u32 = 2;

fn word() -> u32 {
    // SAFETY: the word is mapped while the job lasts.
    unsafe { memory::load(status::rescue().cast()) }
}

fn post(update: Atomic<u32>, pe: usize) {
    // SAFETY: the word is symmetric.
    unsafe { context::internal().atomic_post(ROUTINE, status::rescue(), update, pe as i32) }
}

/// Whether another PE has asked for the profile.
pub(super) fn is_wanted() -> bool {
    word() & WANTED != 0
}

/// Takes this PE's part, and returns once the files are written or PE 0 has taken too long.
pub(super) fn run(job: &Job) {
    let askees = if job.pe == 0 { 0..job.n_pes } else { 0..1 };
    askees.for_each(|pe| post(Atomic::Or(WANTED), pe));
    // The text is leaked, because PE 0 may never take it.
    profile::send(ROUTINE, job).leak();
    if job.pe == 0 {
        wait_for_answers(|| profile::has_all_parts(job));
        profile::write(job, true);
        (0..job.n_pes).for_each(|pe| post(Atomic::Or(WRITTEN), pe));
    }
    // PE 0 may itself have to wait as long as one answer can take.
    (0..2).for_each(|_| wait_for_answers(|| word() & WRITTEN != 0));
}

//! How a thread that waits in the library drives a worker.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::state::{NetWorker, State};
use crate::fabric::Sleep;
use crate::peer::{Drive, Wakeups};

thread_local! {
    /// A bit for each worker but the first that this thread has used, and so drives while it waits.
    static ATTENDED: Cell<u64> = const { Cell::new(0) };
}

impl NetWorker {
    /// The indexes of the workers, apart from the first, that the calling thread drives while it waits.
    #[inline]
    pub fn attended_by_this_thread() -> impl Iterator<Item = usize> {
        let mut bits = ATTENDED.get();
        std::iter::from_fn(move || {
            let index = bits.trailing_zeros() as usize;
            (bits != 0).then(|| {
                bits &= bits - 1;
                index
            })
        })
    }

    /// Makes the calling thread drive this worker while it waits.
    #[inline(always)]
    pub(super) fn adopt(&self) {
        if self.bit != 0 {
            ATTENDED.set(ATTENDED.get() | self.bit);
        }
    }

    #[inline(always)]
    pub(super) fn mark_attended(&self) {
        if !self.is_attended.load(Relaxed) {
            self.is_attended.store(true, Relaxed);
        }
    }

    /// One step for a waiting thread, unless another thread is taking one. Returns whether anything happened.
    #[inline]
    pub fn progress(&self, drive: Drive) -> bool {
        self.mark_attended();
        let Some(mut state) = self.state.try_lock() else { return false };
        let is_active = state.progress(drive);
        if self.bit != 0 && !is_active && !state.is_sending() && state.protocol.awaited_pes().next().is_none()
        {
            // Only the first worker is sent to unasked, so this one needs no polling until its next operation.
            ATTENDED.set(ATTENDED.get() & !self.bit);
        }
        self.leave(state);
        self.tick.put_off();
        is_active
    }

    pub fn progress_if_idle(&self) {
        let is_idle =
            |state: &mut State| std::mem::replace(&mut state.earlier_posts, state.posts) == state.posts;
        if self.state.try_lock().is_some_and(|mut state| is_idle(&mut state)) {
            self.progress(Drive::Flush);
        }
    }

    #[inline]
    pub fn begin_short_wait(&self) {
        self.mask.mask();
    }

    #[inline]
    pub fn end_short_wait(&self) {
        if self.mask.is_masked() {
            self.unmask();
        }
    }

    #[inline(never)]
    fn unmask(&self) {
        // Some fabrics leave their descriptor readable for completions that the wait has taken, until it is armed anew.
        self.with(|state| {
            if !matches!(state.prepare_sleep(), Sleep::Until(_)) && state.is_parked {
                state.needless_ticks = 0;
                self.unpark(state);
            }
        });
        if self.mask.unmask() {
            // The progress thread has not been disturbed, so it has no reason to stand back.
            self.is_attended.store(false, Relaxed);
        }
    }

    /// Takes a step and, if nothing happened, tells a waiting thread what should wake it.
    pub fn prepare_sleep(&self, wakeups: &mut Wakeups) -> bool {
        self.with(|state| {
            let is_active = state.progress(Drive::Flush);
            match if is_active { Sleep::No } else { state.prepare_sleep() } {
                Sleep::No => wakeups.within(Duration::ZERO),
                Sleep::Until(descriptor) => wakeups.on(descriptor),
                Sleep::Briefly => {}
            }
            is_active
        })
    }
}

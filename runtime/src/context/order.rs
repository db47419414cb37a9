//! Fence and quiet, across every peer.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::fence;

use super::counters::{ContextCounters, Kind};
use super::definition::Context;
use crate::base::error::Routine;
use crate::instrument::{self, ProgramEvent};
use crate::peer::Worker;
use crate::peer::counter::PeerCounter;
use crate::progress::background;

impl Context {
    /// For each PE, what was issued before is delivered before what is issued after.
    #[inline(always)]
    pub fn fence(&self, routine: Routine) {
        fence(Release);
        if self.is_tracked.load(Relaxed) {
            self.fence_peers(routine);
        }
    }

    #[inline(never)]
    fn fence_peers(&self, routine: Routine) {
        let state = self.state(routine);
        let counters = &state.counters;
        let usage = state.begin_use(routine);
        if counters.triggers.begin_fence() {
            counters.await_triggers(routine, 0);
            fence(Release);
        }
        let _usage = usage.map(|usage| usage.fence(counters));
        if counters.must_wait_to_fence() {
            counters.await_completion(routine);
        } else {
            counters.busy_workers().for_each(Worker::fence);
        }
    }

    /// Everything that was issued before is complete, and visible to every PE.
    #[inline(always)]
    pub fn quiet(&self, routine: Routine) {
        if self.is_tracked.load(Relaxed) {
            std::hint::cold_path();
            return self.quiet_peers(routine);
        }
        fence(SeqCst);
    }

    /// A [`Self::quiet`] that promises completion only at these members. The race detector holds the program to that.
    pub fn quiet_of(&self, routine: Routine, members: &[i32]) {
        for &member in members.iter().filter(|_| instrument::detects_races()) {
            instrument::announce(routine, || {
                ProgramEvent::QuietNames(self.members().world_pe(member as usize))
            });
        }
        self.quiet(routine);
    }

    #[inline(never)]
    fn quiet_peers(&self, routine: Routine) {
        let state = self.state(routine);
        let _usage = state.begin_use(routine);
        state.counters.drain(routine);
        fence(SeqCst);
    }

    /// Whether a quiet would have nothing to wait for.
    #[inline]
    pub fn is_quiet(&self) -> bool {
        self.try_state().is_none_or(|state| state.counters.is_drained())
    }

    /// How many operations have failed so far.
    #[inline]
    pub(crate) fn failures(&self) -> u64 {
        self.totals()[2]
    }

    /// Of the operations that outlived their calls, how many were issued, have completed and have failed.
    pub fn totals(&self) -> [u64; 3] {
        self.state("a context").counters.totals()
    }

    /// The context's worker on a peer of the path table, and the handle for its puts there. Tests use them to post what
    /// a context would refuse.
    pub fn connection(&self, peer: usize) -> (&dyn Worker, Arc<PeerCounter>) {
        let counters = &self.state("a context").counters;
        self.track();
        // SAFETY: the handle is cloned while the guard is held.
        (counters.worker(peer), unsafe { counters.handle(Kind::Put, peer) }.0.clone())
    }
}

/// Quiets every context of this PE, from any thread.
pub fn quiet_all(routine: Routine) {
    ContextCounters::all().iter().for_each(|counters| counters.drain(routine));
    fence(SeqCst);
}

/// [`quiet_all`] for memory that is given up. Of what waits for its signal words, all that is due is completed, and the
/// rest is dropped.
pub(crate) fn quiet_and_retire(routine: Routine, addresses: Range<usize>) {
    // A signal that is still in flight may make a trigger due.
    quiet_all(routine);
    background::retire_words(addresses);
    quiet_all(routine);
}

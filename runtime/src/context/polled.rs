//! Posting and fencing for a background task, which must never wait.

use super::definition::Context;
use super::observer::ResolvedCall;
use super::resolve::Resolver;
use crate::base::error::Routine;
use crate::peer::{CompletionHandle, Operation, Worker};

impl Context {
    /// Posts a checked operation to a world PE. Returns false, having done nothing, if the caller should try again later.
    ///
    /// # Safety
    /// As for [`Worker::post`].
    pub(crate) unsafe fn try_post(
        &self,
        routine: Routine,
        pe: usize,
        operation: &Operation,
        completion: CompletionHandle,
    ) -> bool {
        let counters = &*self.state(routine).counters;
        let peer = Resolver { routine, counters }.peer(pe, Some(operation));
        if counters.is_starving_a_quiet() || counters.worker(peer).has_back_pressure(pe) {
            return false;
        }
        ResolvedCall { counters, pe, peer, operation: &Some(*operation) }.report_for_kernel(routine);
        self.track();
        // SAFETY: passed on from our caller.
        unsafe { counters.worker(peer).post(pe, operation, &counters.connection(peer).unbound, completion) };
        true
    }

    /// A fence. Returns false if it is not done yet, and must be tried again before anything else is posted.
    pub(crate) fn try_fence(&self, routine: Routine) -> bool {
        let counters = &self.state(routine).counters;
        if counters.must_wait_to_fence() {
            return counters.is_drained();
        }
        counters.busy_workers().for_each(Worker::fence);
        true
    }
}

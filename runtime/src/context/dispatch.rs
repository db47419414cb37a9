//! Picks the peer of a checked operation, and hands the operation over.

use std::sync::Arc;

use crate::base::error::Routine;
use crate::fatal::fatal;
use crate::job::Job;
use crate::memory::Segment;
use crate::peer::counter::PeerCounter;
use crate::peer::net::{Feed, NetPeer};
use crate::peer::{CompletionHandle, Operation, Peer};

/// The net peer for an operation, or `None` for the shm peer.
#[inline(always)]
pub(super) fn choose_peer<'a>(
    routine: Routine,
    job: &'a Job,
    pe: usize,
    operation: &Operation,
) -> Option<&'a NetPeer> {
    if job.loops_atomics_back
        && matches!(operation, Operation::Atomic { width: 8, at, .. } if at.segment != Segment::Control)
    {
        return job.adapter();
    }
    (!job.shm.reaches(pe, operation)).then(|| {
        job.net_to(pe).unwrap_or_else(|| {
            let cause = "are not mapped and libfabric did not start (SHMEM_DEBUG=1 says why); install libfabric, or use the heap";
            fatal(routine, format_args!("the global variables of PE {pe} {cause}"))
        })
    })
}

/// Hands an operation to its peer. Returns the net peer, and a PE, if operations are piling up for that.
/// `on_net` is called if the peer is a net peer, and gives the context's feed into it.
///
/// # Safety
/// As for [`Peer::post`].
#[inline(always)]
pub unsafe fn dispatch<'a>(
    routine: Routine,
    job: &'a Job,
    pe: usize,
    operation: Operation,
    counter: &Arc<PeerCounter>,
    caller: CompletionHandle,
    on_net: impl FnOnce(&NetPeer) -> Option<&'a Feed>,
) -> Option<(&'a NetPeer, usize)> {
    // SAFETY: passed on from our caller.
    unsafe {
        let Some(net) = choose_peer(routine, job, pe, &operation) else {
            job.shm.post(pe, operation, counter, caller);
            return None;
        };
        net.post_through(on_net(net), pe, operation.by_value(), counter, caller).map(|pe| (net, pe))
    }
}

//! What a transport offers to the rest of the runtime: post, fence, progress and failure.

use std::sync::Arc;
use std::time::Duration;

use super::completion::CompletionHandle;
use super::counter::PeerCounter;
use super::operation::{Access, Operation};
use super::wakeups::Wakeups;
use crate::base::error::Error;
use crate::fabric::Limits;
use crate::memory::SymmetricAddress;

/// Why a thread is driving progress.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drive {
    /// It is in the middle of a stream of posts, so what has been batched may stay.
    Reap,
    /// It is waiting for something, or serving others.
    Flush,
    /// It is waiting for its own operations to be counted.
    Complete,
}

/// A transport. Every method may be called from any thread. Only the first three have no default.
pub trait Peer: Send + Sync {
    /// The transport and its device, for people.
    fn describe(&self) -> String;

    /// Whether it can carry this kind of access to world PE `pe`. Asked once, at start-up.
    fn carries(&self, pe: usize, access: Access) -> bool;

    /// The worker for a context, which keeps it from its first operation on this peer until it ends. A context that one
    /// thread uses at a time is `is_exclusive`, and should get a worker that no other context has.
    fn worker(&self, is_exclusive: bool) -> Arc<dyn Worker>;

    /// Whether every operation is complete when its post returns. Such a peer is never polled or fenced.
    fn is_synchronous(&self) -> bool {
        false
    }

    /// One step for a thread that is waiting in the library. Never blocks. Returns whether anything happened.
    fn progress(&self, _drive: Drive) -> bool {
        false
    }

    /// A step for a thread that may be polling. It is left out if operations have been posted since the last call, because it
    /// would break up their stream.
    fn progress_if_idle(&self) {}

    /// The calling thread begins to wait for an answer that needs nothing of another PE's program. It calls
    /// [`Self::progress`] until [`Self::end_short_wait`], so the progress thread need not wake meanwhile.
    fn begin_short_wait(&self) {}

    fn end_short_wait(&self) {}

    /// A step for a waiting thread that is about to sleep. Unless it returns true, it says in `wakeups` what should end
    /// that sleep early.
    fn prepare_sleep(&self, _wakeups: &mut Wakeups) -> bool {
        self.progress(Drive::Flush)
    }

    /// The same for the progress thread, which calls this whenever it wakes and otherwise sleeps for as long as it can.
    fn serve(&self, wakeups: &mut Wakeups) -> bool {
        let is_active = self.progress(Drive::Flush);
        wakeups.within(if is_active { Duration::ZERO } else { Duration::from_millis(1) });
        is_active
    }

    /// Ends the job, later and from another thread, if `pe` stays silent for too long.
    fn probe(&self, _pe: usize) {}

    /// Why `pe` cannot be reached, if that is known.
    fn failure(&self, _pe: usize) -> Option<Error> {
        None
    }

    /// The PEs that owe this one an answer, for hang reports.
    fn awaited_pes(&self) -> Vec<usize> {
        Vec::new()
    }

    /// The bytes of the user's operations that have gone by RDMA, for the profile.
    fn rdma_bytes(&self) -> u64 {
        0
    }

    /// The sizes and abilities of the network below, if there is one.
    fn limits(&self) -> Option<&Limits> {
        None
    }

    /// The registered buffer that starts at `start` is about to be unregistered, so nothing may stay pinned or remembered.
    ///
    /// # Safety
    /// No operation of any PE is using it.
    unsafe fn forget_buffer(&self, _start: SymmetricAddress) {}

    /// The job is ending. From now on a lost PE may simply have finished, and matters only if this one is still running
    /// `grace` later.
    fn expect_closing(&self, _grace: Duration) {}

    /// Returns once other PEs need nothing more of this one. The progress thread has ended.
    fn linger(&self) {}

    /// Releases the device when the process exits with the job still open. Threads that use the peer afterwards wait
    /// for ever.
    ///
    /// # Safety
    /// The peer has lingered, and is never dropped.
    unsafe fn close_at_exit(&self) {}
}

/// A stream of operations into a peer. Several contexts, and so several threads, may share one.
pub trait Worker: Send + Sync {
    /// Takes an operation without waiting for any other PE. Returns false if operations to `pe` are piling up, and the
    /// caller should wait for [`Self::has_back_pressure`] to end.
    ///
    /// The worker calls one of `counter`'s `_at_once` methods, or else `issue` before it returns and later exactly one
    /// of `succeed` and `fail`. It reports success only once the operation is complete at its target. It releases
    /// `completion` once the caller may reuse a put's source, or read a result.
    ///
    /// # Safety
    /// The operation's buffers stay valid until `completion` is released or, if that is absent, until the operation is
    /// counted.
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool;

    /// Orders, for each PE, what has been posted before what will be.
    fn fence(&self) {}

    fn has_back_pressure(&self, _pe: usize) -> bool {
        false
    }

    /// The calling thread is about to wait for this worker, so [`Peer::progress`] on that thread should cover it.
    fn attend(&self) {}
}

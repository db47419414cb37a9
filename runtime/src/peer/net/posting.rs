//! How an operation reaches the engine: at once if that is free, and else through a queue.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Core, Drive, Engine, EngineGuard, Feed, NetPeer};
use crate::peer::counter::PeerCounter;
use crate::peer::{CompletionHandle, Operation, Peer};

/// An operation whose thread found the engine busy, and went on without waiting.
pub(super) struct Deferred {
    pe: usize,
    operation: Operation,
    counter: Arc<PeerCounter>,
    caller: CompletionHandle,
    epoch: u64,
}

impl Core {
    #[cold]
    pub(super) fn post_deferred(&self, engine: &mut Engine) {
        // Bounded, so that other threads cannot keep this one here; all that were there get their turn.
        for Deferred { pe, operation, counter, caller, epoch } in
            std::iter::from_fn(|| self.deferred.pop()).take(self.deferred.capacity())
        {
            // SAFETY: the poster's promise holds until the caller is released or the operation counted.
            unsafe { engine.protocol.post(&mut *engine.fabric, pe, operation, &counter, caller, epoch) };
        }
    }

    /// Lets go of the engine, after a step if the posts have called for one.
    #[inline(always)]
    pub(super) fn leave_after_post(&self, mut engine: EngineGuard<'_, Engine>) {
        if engine.protocol.wants_poll() {
            self.step_within_stream(&mut engine);
        }
        self.leave(engine);
    }

    #[inline(never)]
    fn step_within_stream(&self, engine: &mut Engine) {
        self.is_attended.store(true, Relaxed);
        let flushes: bool = self.wants_flush.swap(false, Relaxed);
        if flushes {
            self.empty_feeds(engine);
        }
        engine.protocol.progress(&mut *engine.fabric, if flushes { Drive::Flush } else { Drive::Reap });
    }
}

impl NetPeer {
    /// [`Peer::post`] for a context that may have a feed. Returns a PE for which operations are piling up.
    ///
    /// # Safety
    /// As for [`Peer::post`].
    #[inline(always)]
    pub(crate) unsafe fn post_through(
        &self,
        feed: Option<&Feed>,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        mut caller: CompletionHandle,
    ) -> Option<usize> {
        if let Some(feed) = feed.filter(|feed| feed.is_open()) {
            if operation.borrows_nothing() {
                caller.release(true);
                return self.queue(feed, pe, operation, counter);
            }
            self.flush(feed);
        }
        let epoch: u64 = self.core.epoch.load(Relaxed);
        let mut engine: EngineGuard<'_, Engine> = match (self.core.try_lock(), feed) {
            (Some(engine), _) => {
                counter.issue_as(self.issuer);
                feed.inspect(|feed| feed.note_free_engine());
                engine
            }
            (None, Some(feed)) if operation.borrows_nothing() && feed.note_busy_engine() => {
                caller.release(true);
                return self.queue(feed, pe, operation, counter);
            }
            (None, _) if self.defer(pe, operation, counter, caller, epoch) => return None,
            (None, _) => self.core.lock(),
        };
        let Engine { fabric, protocol, .. } = &mut *engine;
        // SAFETY: passed on from our caller.
        let has_room: bool = unsafe { protocol.post(&mut **fabric, pe, operation, counter, caller, epoch) };
        self.core.leave_after_post(engine);
        (!has_room).then_some(pe)
    }

    /// Issues the operation. Returns false if the queue is full, and the operation must wait for the engine after all.
    #[cold]
    fn defer(
        &self,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        mut caller: CompletionHandle,
        epoch: u64,
    ) -> bool {
        counter.issue();
        let held: CompletionHandle =
            if operation.borrows_nothing() { CompletionHandle::ABSENT } else { caller };
        let deferred = Deferred { pe, operation, counter: counter.clone(), caller: held, epoch };
        if self.core.deferred.push(deferred).is_err() {
            return false;
        }
        if operation.borrows_nothing() {
            caller.release(true);
        }
        // The engine's holder may have left just before the push.
        match self.core.try_lock() {
            Some(engine) => self.core.leave(engine),
            None => self.core.doorbell.ring_if_armed(),
        }
        true
    }
}

impl Peer for NetPeer {
    unsafe fn post(
        &self,
        pe: usize,
        operation: Operation,
        counter: &Arc<PeerCounter>,
        caller: CompletionHandle,
    ) -> bool {
        // SAFETY: passed on from our caller.
        unsafe { self.post_through(None, pe, operation, counter, caller) }.is_none()
    }
}

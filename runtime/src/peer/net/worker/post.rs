//! How a worker takes the program's operations.
//!
//! A packet that arrives while the program is sending one wakes the progress thread, which finds the worker locked and
//! has to be woken again. Where that has just happened, the next posts are short waits: they mask arrivals, and poll.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::state::{Guard, NetWorker, State};
use crate::memory::Strided;
use crate::peer::counter::PeerCounter;
use crate::peer::net::protocol::LONGEST_FLAG;
use crate::peer::net::tick::LONGEST_TICK;
use crate::peer::{CompletionHandle, Drive, Operation, Worker};

/// A stream of posts looks this often whether it should poll, and so keep the progress thread away.
const POSTS_BETWEEN_LOOKS: u32 = 64;
/// How many small posts count as short waits after one has met an arrival.
const MASKED_POSTS: u8 = 32;
/// A fabric that copies takes long to post a transfer of this size, and the program's next steps with such data take a few
/// times as long. The progress thread stays away for that time, or each step would let a tick pass.
const LONG_TRANSFER_BYTES: usize = 128 << 10;
const STEPS_AFTER_TRANSFER: u32 = 4;

impl NetWorker {
    #[inline(never)]
    fn progress_within_stream(&self, state: &mut State) {
        self.mark_attended();
        let now = Instant::now();
        // A thread that keeps the progress thread away must also send the open packets to other PEs.
        let is_due = now >= state.flush_at;
        if is_due {
            state.flush_at = now + LONGEST_TICK;
        }
        state.progress(if is_due { Drive::Flush } else { Drive::Reap });
    }

    /// Does the progress thread's work after a masked post, unless that has left an open packet. Returns whether anything
    /// had arrived.
    #[inline(never)]
    fn take_masked_arrivals(&self, state: &mut State) -> bool {
        let has_arrived =
            self.mask.is_masked() && !state.protocol.has_output() && state.progress(Drive::Reap);
        if has_arrived {
            state.protocol.end_bursts();
        }
        has_arrived
    }

    /// Posts an operation on one word. Most of a stream of those only lengthen the open packet.
    ///
    /// # Safety
    /// As for [`Worker::post`].
    #[inline(always)]
    unsafe fn submit_word(
        &self,
        pe: usize,
        operation: impl Fn() -> Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        let mut state = self.state.lock();
        let posts = state.posts.wrapping_add(1);
        // SAFETY: passed on from our caller.
        unsafe {
            if state.is_parked
                || posts.is_multiple_of(POSTS_BETWEEN_LOOKS)
                || !state.protocol.continue_stream(pe, operation(), counter, completion)
            {
                return self.submit(state, pe, &operation(), counter, completion);
            }
        }
        counter.issue();
        state.posts = posts;
        true
    }

    /// # Safety
    /// As for [`Worker::post`].
    #[inline(never)]
    unsafe fn submit(
        &self,
        mut state: Guard<'_>,
        pe: usize,
        &operation: &Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        // Larger operations need no mask, because their data usually leaves with the flag that follows it.
        let masks = state.masked_posts > 0 && operation.bytes() <= LONGEST_FLAG;
        if masks {
            state.masked_posts -= 1;
            self.begin_short_wait();
        }
        let State { endpoint, protocol, .. } = &mut *state;
        counter.issue();
        // SAFETY: passed on from our caller.
        let has_room = unsafe { protocol.post(&mut **endpoint, pe, operation, counter, completion) };
        state.posts = state.posts.wrapping_add(1);
        if state.posts.is_multiple_of(POSTS_BETWEEN_LOOKS) && self.tick.put_off() {
            self.progress_within_stream(&mut state);
        }
        while state.protocol.wants_poll() {
            self.progress_within_stream(&mut state);
        }
        // The progress thread wants the lock only if an arrival has woken it during this post.
        if self.is_wanted.load(Relaxed) || masks && self.take_masked_arrivals(&mut state) {
            state.masked_posts = MASKED_POSTS;
        }
        // With no output left, the packet has been sent, and the program is likely to await an answer.
        let nudge = self.doorbell.nudge_to_put_off().filter(|_| !state.protocol.has_output());
        self.leave(state);
        if masks {
            self.end_short_wait();
        }
        if let Some(timer) = nudge {
            timer.put_off_early(Instant::now());
        }
        has_room
    }
}

impl Worker for NetWorker {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        completion: CompletionHandle,
    ) -> bool {
        self.attend();
        // SAFETY: passed on from our caller. Each operation on one word gets its own copy of the inlined code, in which
        // its kind is a constant.
        unsafe {
            match *operation {
                Operation::PutWord { to, value, bytes: 8 } => {
                    self.submit_word(pe, || Operation::PutWord { to, value, bytes: 8 }, counter, completion)
                }
                Operation::Put { to, from, shape: Strided { block: bytes @ 1..=8, count: 1, .. } } => {
                    let value = from.load_word(bytes);
                    self.submit_word(pe, || Operation::PutWord { to, value, bytes }, counter, completion)
                }
                Operation::Atomic { at, width, ref update, fetch: None } => {
                    let atomic =
                        || Operation::Atomic { at, width, update: update.copy_by_words(), fetch: None };
                    self.submit_word(pe, atomic, counter, completion)
                }
                Operation::Get { to, from, shape: Strided { block: bytes @ 1..=8, count: 1, .. } } => {
                    let get = || Operation::Get { to, from, shape: Strided::contiguous(bytes) };
                    self.submit_word(pe, get, counter, completion)
                }
                _ if operation.bytes() >= LONG_TRANSFER_BYTES => {
                    let start = Instant::now();
                    let has_room = self.submit(self.state.lock(), pe, operation, counter, completion);
                    self.tick.allow(STEPS_AFTER_TRANSFER * start.elapsed());
                    has_room
                }
                _ => self.submit(self.state.lock(), pe, operation, counter, completion),
            }
        }
    }

    fn fence(&self) {
        self.state.lock().protocol.fence();
    }

    fn has_back_pressure(&self, pe: usize) -> bool {
        self.attend();
        self.state.lock().protocol.has_back_pressure(pe)
    }

    #[inline(always)]
    fn attend(&self) {
        self.adopt();
    }
}

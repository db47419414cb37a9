//! The shared-memory peer: every operation is done at once on mapped memory, by the CPU or by the PE's device.
//!
//! Most such operations take a context's fast path and never come here. Those that are checked, profiled or triggered do,
//! and so do those on device memory.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use super::api::{Peer, Worker};
use super::completion::CompletionHandle;
use super::counter::PeerCounter;
use super::operation::{Access, Operation};
use crate::fatal::fatal;
use crate::memory::{Buffer, LOCAL_SEGMENTS, Mapping, Strided, SymmetricAddress};

/// It has no state, so it is its own worker.
#[derive(Clone)]
pub struct ShmPeer(pub Arc<Mapping>);

impl ShmPeer {
    /// `None` if the range is out of bounds, which are the same on every PE.
    #[inline(always)]
    fn target(&self, pe: usize, at: SymmetricAddress, span: usize) -> Option<Buffer> {
        LOCAL_SEGMENTS.resolve(at, span)?;
        // SAFETY: a mapped address is not null.
        self.0.address(pe, at).map(|start| unsafe { LOCAL_SEGMENTS.buffer_like(at.segment, start) })
    }

    /// Does the operation, unless it is out of bounds.
    unsafe fn apply(&self, pe: usize, operation: &Operation) -> Option<()> {
        // SAFETY: each target is within a mapped segment, and the poster vouches for the local buffers.
        unsafe {
            match *operation {
                Operation::PutWord { to, value, bytes } => {
                    self.target(pe, to, bytes)?.store_word(value, bytes)
                }
                Operation::Put { to, from, shape } => {
                    self.target(pe, to, shape.dest().span(shape.bytes()))?.copy_from(from, shape)
                }
                Operation::Get { to, from, shape } => {
                    to.copy_from(self.target(pe, from, shape.source().span(shape.bytes()))?, shape);
                    // The get is complete only once its loads are, which AArch64 may otherwise do later.
                    fence(Ordering::Acquire);
                }
                Operation::Atomic { at, width, update, fetch } => {
                    let old = self.target(pe, at, width)?.update(width, update);
                    fetch.inspect(|fetch| fetch.store_word(old, width));
                }
                Operation::PutSignal { to, from, bytes, signal, update } => {
                    let signal = self.target(pe, signal, 8)?;
                    if bytes > 0 {
                        self.target(pe, to, bytes)?.copy_from(from, Strided::contiguous(bytes));
                    }
                    signal.update(8, update);
                }
                Operation::CopyWithin { to, from, bytes } => self
                    .target(pe, to, bytes)?
                    .copy_from(self.target(pe, from, bytes)?, Strided::contiguous(bytes)),
            }
        }
        Some(())
    }
}

impl Peer for ShmPeer {
    fn describe(&self) -> String {
        "shared memory".to_owned()
    }

    fn carries(&self, pe: usize, access: Access) -> bool {
        let is_mapped = self.0.address(pe, SymmetricAddress { segment: access.segment, offset: 0 }).is_some();
        is_mapped && (!access.is_wide_atomic || self.0.allows_wide_atomics())
    }

    fn worker(&self, _is_exclusive: bool) -> Arc<dyn Worker> {
        Arc::new(self.clone())
    }

    fn is_synchronous(&self) -> bool {
        true
    }
}

impl Worker for ShmPeer {
    unsafe fn post(
        &self,
        pe: usize,
        operation: &Operation,
        counter: &Arc<PeerCounter>,
        mut completion: CompletionHandle,
    ) -> bool {
        // SAFETY: passed on from our caller.
        let has_succeeded = unsafe { self.apply(pe, operation) }.is_some();
        if has_succeeded {
            counter.succeed_at_once();
        } else if counter.is_watched() {
            counter.fail_at_once();
        } else {
            fatal("shared memory", format_args!("an operation lies outside PE {pe}'s symmetric memory"));
        }
        completion.release(has_succeeded);
        true
    }
}

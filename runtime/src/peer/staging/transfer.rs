//! One staged transfer, as a future that posts ordinary operations to the network's worker.
//!
//! A piece of a put is copied to a slot here, written to a slot on the target, and copied from that to the device. A
//! get is the reverse, and either side does without a slot if the adapter reaches its memory. Each step of a piece
//! waits for the one before, so none needs ordering. The pieces in different slots overlap each other.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::task::Poll;
use std::time::{Duration, Instant};

use super::areas::{self, AREAS, LEASE_WORD, OwnArea, SLOT_BYTES, SLOTS};
use crate::memory::{Atomic, Buffer, LOCAL_SEGMENTS, Strided, SymmetricAddress};
use crate::peer::counter::{Counter, Ledger, PeerCounter};
use crate::peer::{CompletionHandle, Operation, Worker};

/// Shorter transfers go in packets, which costs less than leasing an area.
const SHORTEST: usize = 128 << 10;
const SHORTEST_PIECE: usize = 64 << 10;
/// A transfer that finds no free area for this long goes in packets, so that a stopped PE cannot hold it up.
const PATIENCE: Duration = Duration::from_millis(250);
const LEASE_INTERVAL: Duration = Duration::from_micros(100);

/// What a transfer moves, and which of its sides need a slot.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    operation: Operation,
    local: Buffer,
    remote: SymmetricAddress,
    stages_local: bool,
    stages_remote: bool,
}

impl Plan {
    /// `None` if the network can take the operation as it is. `is_direct` says that adapters reach symmetric device memory.
    pub fn of(operation: &Operation, is_direct: bool) -> Option<Self> {
        let (local, remote) = match *operation {
            Operation::Put { to, from, shape } if shape.is_dense() => (from, to),
            Operation::Get { to, from, shape } if shape.is_dense() => (to, from),
            Operation::PutSignal { to, from, .. } => (from, to),
            _ => return None,
        };
        let is_symmetric = || LOCAL_SEGMENTS.holds_on_device(local.as_ptr(), operation.bytes());
        let stages_local = local.is_on_device() && !(is_direct && is_symmetric());
        let stages_remote = remote.segment.is_on_device() && !is_direct;
        (operation.bytes() >= SHORTEST && (stages_local || stages_remote)).then_some(Self {
            operation: *operation,
            local,
            remote,
            stages_local,
            stages_remote,
        })
    }
}

/// An operation on the network has failed.
pub(super) struct Failed;

pub(super) struct Transfer {
    pub plan: Plan,
    pub pe: usize,
    pub worker: Arc<dyn Worker>,
    pub own_areas: Arc<AtomicU64>,
    /// Counts the operations that the transfer posts.
    pub ledger: Arc<Ledger>,
}

async fn until(mut is_ready: impl FnMut() -> bool) {
    poll_fn(|_| if is_ready() { Poll::Ready(()) } else { Poll::Pending }).await
}

impl Transfer {
    /// # Safety
    /// The operation's buffer is valid until the future has finished, and the future is not dropped before that.
    pub async unsafe fn run(self) -> Result<(), Failed> {
        let (deadline, mut own) = (Instant::now() + PATIENCE, None);
        if self.plan.stages_local {
            until(|| {
                own = OwnArea::take(&self.own_areas);
                own.is_some() || Instant::now() > deadline
            })
            .await;
        }
        let has_own = own.is_some() == self.plan.stages_local;
        let leased = if has_own && self.plan.stages_remote { self.lease(deadline).await? } else { None };
        // SAFETY: passed on from our caller.
        unsafe {
            if !has_own || leased.is_some() != self.plan.stages_remote {
                drop(own);
                return self.complete(self.plan.operation).await;
            }
            self.move_pieces(own.as_ref(), leased).await?;
            drop(own);
            if let Some(area) = leased {
                // Nothing waits for this. Packets keep their order, so the next lease finds the area free.
                let update = Atomic::And(!(1 << area));
                self.post(Operation::Atomic { at: LEASE_WORD, width: 8, update, fetch: None });
            }
            match self.plan.operation {
                Operation::PutSignal { signal, update, .. } => {
                    self.complete(Operation::PutSignal {
                        to: signal,
                        from: Buffer::EMPTY,
                        bytes: 0,
                        signal,
                        update,
                    })
                    .await
                }
                _ => Ok(()),
            }
        }
    }

    /// Returns a counter that rises when the operation is complete.
    unsafe fn post(&self, operation: Operation) -> Counter {
        let done = Counter::new();
        let handle = PeerCounter::new(self.ledger.clone(), Some(done.clone()));
        // SAFETY: passed on from our caller.
        unsafe { self.worker.post(self.pe, &operation, &handle, CompletionHandle::ABSENT) };
        done
    }

    async unsafe fn complete(&self, operation: Operation) -> Result<(), Failed> {
        // SAFETY: passed on from our caller.
        let done = unsafe { self.post(operation) };
        until(|| done.read() + done.read_errors() > 0).await;
        if done.read() > 0 { Ok(()) } else { Err(Failed) }
    }

    /// One of the areas that the other PE lends, unless all stay taken.
    async fn lease(&self, deadline: Instant) -> Result<Option<usize>, Failed> {
        let (mut area, mut taken) = (AREAS - 1, 0u64);
        while Instant::now() < deadline {
            let (update, fetch) = (Atomic::Or(1 << area), Buffer::at((&raw mut taken).cast()));
            // SAFETY: the result's place lives until the atomic is complete.
            unsafe { self.complete(Operation::Atomic { at: LEASE_WORD, width: 8, update, fetch }) }.await?;
            if taken & 1 << area == 0 {
                return Ok(Some(area));
            }
            let next_try = Instant::now() + LEASE_INTERVAL;
            until(|| areas::first_free(taken).is_some() || Instant::now() > next_try).await;
            area = areas::first_free(taken).unwrap_or((area + 1) % AREAS);
        }
        Ok(None)
    }

    /// Returns only when no slot is in use, even after a failure.
    async unsafe fn move_pieces(&self, own: Option<&OwnArea>, leased: Option<usize>) -> Result<(), Failed> {
        let total = self.plan.operation.bytes();
        let piece = total.div_ceil(SLOTS).next_multiple_of(SHORTEST_PIECE).min(SLOT_BYTES);
        let through_slot = |index: usize| async move {
            // SAFETY: the slot lies in the control segment.
            let here = own.map(|area| unsafe { LOCAL_SEGMENTS.buffer(area.slot(index)) });
            let there = leased.map(|area| areas::leased_slot(area, index));
            for offset in (index * piece..total).step_by(SLOTS * piece) {
                // SAFETY: the piece lies within the operation, and fits the slots, which no other piece is using.
                unsafe { self.move_piece(offset, piece.min(total - offset), here, there) }.await?;
            }
            Ok(())
        };
        let (mut slots, mut outcome) = (Vec::from_iter((0..SLOTS).map(through_slot).map(Box::pin)), Ok(()));
        poll_fn(|context| {
            slots.retain_mut(|slot| {
                slot.as_mut().poll(context).map_err(|failed| outcome = Err(failed)).is_pending()
            });
            if slots.is_empty() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        outcome
    }

    async unsafe fn move_piece(
        &self,
        offset: usize,
        bytes: usize,
        here: Option<Buffer>,
        there: Option<SymmetricAddress>,
    ) -> Result<(), Failed> {
        let (local, remote) = (self.plan.local.after(offset), self.plan.remote.after(offset));
        let (near, far, shape) = (here.unwrap_or(local), there.unwrap_or(remote), Strided::contiguous(bytes));
        // SAFETY: passed on from our caller.
        unsafe {
            if self.plan.operation.is_read() {
                if let Some(slot) = there {
                    self.complete(Operation::CopyWithin { to: slot, from: remote, bytes }).await?;
                }
                self.complete(Operation::Get { to: near, from: far, shape }).await?;
                here.inspect(|&slot| local.copy_from(slot, shape));
            } else {
                here.inspect(|slot| slot.copy_from(local, shape));
                self.complete(Operation::Put { to: far, from: near, shape }).await?;
                if let Some(slot) = there {
                    self.complete(Operation::CopyWithin { to: remote, from: slot, bytes }).await?;
                }
            }
        }
        Ok(())
    }
}

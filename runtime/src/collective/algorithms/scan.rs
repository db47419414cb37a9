//! Prefix reductions.

use super::buffers::{UserBuffers, copy, pieces};
use super::net::{NetGroup, StepFlags};
use super::node::NodeGroup;
use super::state::{Hierarchy, TeamState};
use crate::collective::Reduction;
use crate::collective::messenger::Messenger;

/// Whether a member's result includes its own contribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// Member `k` gets the combination of members `0..=k`.
    Inclusive,
    /// Member `k` gets the combination of members `0..k`, and member 0 gets zero bytes.
    Exclusive,
}

impl TeamState {
    pub async unsafe fn scan(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        kind: Scan,
    ) {
        let Hierarchy { node, net, .. } = self.hierarchy_for(messenger, buffers);
        // SAFETY: the caller's promise. Node-local PEs use each other's buffers only between the two steps.
        unsafe {
            if net.len() > 1 {
                return self.flat.net.scan(messenger, buffers, bytes, reduction, kind).await;
            }
            node.sync(messenger).await;
            node.scan_share(messenger, buffers, bytes, reduction, kind);
            node.sync(messenger).await;
        }
    }

    /// The sum of `value` over the members before this one.
    pub async fn sum_before(&self, messenger: &impl Messenger, mut value: usize) -> usize {
        let (buffers, sum) = (UserBuffers::in_place((&raw mut value).cast()), Reduction::sum::<usize>());
        // SAFETY: this scan moves data only through scratch.
        unsafe { self.flat.net.scan(messenger, buffers, size_of::<usize>(), &sum, Scan::Exclusive).await };
        value
    }
}

impl NodeGroup {
    /// Scans this member's share of the elements across the buffers of all node-local members.
    unsafe fn scan_share(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        kind: Scan,
    ) {
        for (offset, bytes) in self.share(bytes, reduction.element_bytes) {
            let UserBuffers { dest, source } = buffers.skip(offset);
            let (dest, source) =
                (|rank| self.object(messenger, dest, rank), |rank| self.object(messenger, source, rank));
            // SAFETY: no other member touches this share.
            unsafe {
                copy(dest(0), source(0), bytes);
                for rank in 1..self.len() {
                    reduction.apply(dest(rank), dest(rank - 1), source(rank), bytes);
                }
                if kind == Scan::Exclusive {
                    (1..self.len()).rev().for_each(|rank| copy(dest(rank), dest(rank - 1), bytes));
                    zero(dest(0), bytes);
                }
            }
        }
    }
}

impl NetGroup {
    async unsafe fn scan(
        &self,
        messenger: &impl Messenger,
        buffers: UserBuffers,
        bytes: usize,
        reduction: &Reduction,
        kind: Scan,
    ) {
        let vectors = self.rounds().len() + 1;
        let (staging, _borrowed) = self.staging(messenger, bytes.saturating_mul(vectors)).await;
        for (offset, bytes) in pieces(bytes, reduction.round_down(staging.bytes / vectors)) {
            let step = self.begin();
            let staged = |round: usize| staging.bank(step).wrapping_add(round * bytes);
            let UserBuffers { dest, source } = buffers.skip(offset);
            // SAFETY: the bank has room for a vector for each round and one for the final shift.
            unsafe {
                copy(dest, source, bytes);
                // Hillis and Steele's scan. Ranks whose message would wrap round the ring send a bare signal, so that
                // nobody finishes before all have begun, as a step requires.
                for (round, distance) in self.rounds() {
                    let sent = if self.rank + distance < self.len() { bytes } else { 0 };
                    self.send(
                        messenger,
                        staged(round),
                        dest,
                        sent,
                        step.flag(round, 0),
                        self.after(distance),
                    )
                    .await;
                    self.receive(messenger, step.flag(round, 0), self.before(distance)).await;
                    if self.rank >= distance {
                        reduction.apply(dest, staged(round), dest, bytes);
                    }
                }
                if kind == Scan::Exclusive {
                    self.shift(messenger, dest, bytes, step, staged(vectors - 1)).await;
                }
            }
        }
    }

    /// Moves each rank's `dest` to the next rank, and zeroes the first.
    async unsafe fn shift(
        &self,
        messenger: &impl Messenger,
        dest: *mut u8,
        bytes: usize,
        step: StepFlags,
        staged: *mut u8,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.rank + 1 < self.len() {
                self.send(messenger, staged, dest, bytes, step.extra_flag(), self.rank + 1).await;
            }
            if self.rank == 0 {
                return zero(dest, bytes);
            }
            self.receive(messenger, step.extra_flag(), self.rank - 1).await;
            copy(dest, staged, bytes);
        }
    }
}

/// Zeroes with the runtime's copy. Unlike `write_bytes`, that is defined even if a put races with it.
unsafe fn zero(dest: *mut u8, bytes: usize) {
    static ZEROS: [u8; 16 << 10] = [0; _];
    for (offset, bytes) in pieces(bytes, ZEROS.len()) {
        // SAFETY: the caller's promise.
        unsafe { copy(dest.add(offset), ZEROS.as_ptr(), bytes) };
    }
}

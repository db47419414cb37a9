//! One member's buffers in an all-to-all-v. No other file of this collective touches the user's data.

use crate::collective::algorithms::buffers::copy;
use crate::collective::algorithms::net::NetGroup;
use crate::collective::algorithms::node::NodeGroup;
use crate::collective::messenger::Messenger;
use crate::context::{Signal, SignalOp};

/// From this size on, a blocking put may wait for its target, so the puts to all members are started before any is waited for.
const BULK_BYTES: usize = 32 << 10;

/// What one member passes to an all-to-all-v.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    pub dest: *mut u8,
    /// The bytes that this member's `dest` holds.
    pub capacity: usize,
    /// How far into another member's `dest` this one may write, whatever that member says of its capacity.
    pub reach: usize,
    pub source: *const u8,
    /// For each member, the elements that go to it.
    pub counts: &'a [usize],
    pub element_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Failure {
    /// This is the first member whose `dest` is too small. All members find the same one, and none writes to a `dest`.
    Overflow { member: usize },
    /// The members have not passed the same `dest`. Only this member may know, so the job must end.
    OutOfReach,
}

/// A part of `source`, and the member that it goes to.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub to: usize,
    pub bytes: usize,
    start: *const u8,
}

impl Block {
    /// Copies the block to scratch.
    #[inline]
    pub unsafe fn pack(self, scratch: *mut u8) {
        // SAFETY: the caller's promise that the scratch has room.
        unsafe { copy(scratch, self.start, self.bytes) }
    }
}

impl Blocks<'_> {
    #[inline]
    pub(super) fn bytes_for(&self, member: usize) -> usize {
        self.counts[member] * self.element_bytes
    }

    #[inline]
    fn block(&self, to: usize) -> Block {
        let offset = self.counts[..to].iter().sum::<usize>() * self.element_bytes;
        Block { to, bytes: self.bytes_for(to), start: self.source.wrapping_add(offset) }
    }

    /// The blocks for the other members. They start after `me`, so that the members do not all send to the same one.
    #[inline]
    pub(super) fn for_others(&self, me: usize) -> impl Iterator<Item = Block> {
        let mut last = self.block(me);
        (1..self.counts.len()).map(move |_| {
            let (to, start) = match last.to + 1 {
                to if to < self.counts.len() => (to, last.start.wrapping_add(last.bytes)),
                _ => (0, self.source),
            };
            last = Block { to, bytes: self.bytes_for(to), start };
            last
        })
    }

    /// Copies a block that has come through scratch to its place in `dest`.
    #[inline]
    pub(super) unsafe fn unpack(&self, offset: usize, scratch: *const u8, bytes: usize) {
        // SAFETY: the caller's promise that the block lies within both.
        unsafe { copy(self.dest.add(offset), scratch, bytes) }
    }

    /// Copies this member's block for itself. `received` has the size of every block, and they fit in `dest`.
    #[inline]
    pub(super) unsafe fn keep_own(&self, me: usize, received: &[usize]) {
        let (own, offset) = (self.block(me), received[..me].iter().sum());
        // SAFETY: the caller's promise.
        unsafe { copy(self.dest.wrapping_add(offset), own.start, own.bytes) }
    }

    #[inline]
    fn check_reach(&self, block: Block, offset: usize) -> Result<(), Failure> {
        if offset.saturating_add(block.bytes) <= self.reach { Ok(()) } else { Err(Failure::OutOfReach) }
    }

    /// Delivers each of `placed` at its offset, in a team whose members all map each other's `dest`. It also keeps
    /// this member's own block, and returns when all blocks for this member have arrived.
    #[inline]
    pub(super) async unsafe fn deliver_by_copies(
        &self,
        messenger: &impl Messenger,
        node: &NodeGroup,
        placed: impl Iterator<Item = (Block, usize)>,
        received: &[usize],
    ) -> Result<(), Failure> {
        for (block, offset) in placed {
            self.check_reach(block, offset)?;
            // SAFETY: the receiver is in this call, and has room for the block there.
            unsafe {
                copy(node.object(messenger, self.dest, block.to).add(offset), block.start, block.bytes)
            };
        }
        // SAFETY: the caller's promise.
        node.sync_while(messenger, || unsafe { self.keep_own(node.rank, received) }).await;
        Ok(())
    }

    /// Like [`Self::deliver_by_copies`], for any team. It delivers the blocks of at least `least_bytes`, so pairs with
    /// nothing to say exchange no message. All members must just have finished a step of `net`.
    pub(super) async unsafe fn deliver_by_puts(
        &self,
        messenger: &impl Messenger,
        net: &NetGroup,
        placed: impl Iterator<Item = (Block, usize)>,
        received: &[usize],
        least_bytes: usize,
    ) -> Result<(), Failure> {
        let deliveries = net.latest_step().late_arrivals();
        let signal = Signal { address: deliveries.address, value: 1, op: SignalOp::Add };
        let mut has_bulk = false;
        for (block, offset) in placed {
            self.check_reach(block, offset)?;
            let (dest, pe) = (self.dest.wrapping_add(offset), net.pe(block.to));
            has_bulk |= block.bytes >= BULK_BYTES;
            // SAFETY: the receiver is in this call and has room there, and the sends are finished below.
            unsafe {
                match block.bytes >= BULK_BYTES {
                    true => messenger.start_bulk_send(dest, block.start, block.bytes, signal, pe),
                    false => messenger.start_send(dest, block.start, block.bytes, signal, pe),
                }
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.keep_own(net.rank, received) };
        let senders = (0..net.len()).filter(|&from| from != net.rank && received[from] >= least_bytes);
        net.receive_count(messenger, deliveries, senders.count() as u64).await;
        if has_bulk {
            messenger.finish_bulk_sends().await
        } else {
            messenger.finish_sends().await
        }
        Ok(())
    }
}

//! The choice of algorithm, and all-to-all-v in a team so small that every member can read every size.

use super::blocks::{Blocks, Failure};
use super::matrix::{SizeMatrix, header_bytes, write_header};
use crate::collective::algorithms::buffers::pieces;
use crate::collective::algorithms::net::{NetGroup, Staging};
use crate::collective::algorithms::node::{NodeGroup, PAYLOAD_BYTES};
use crate::collective::algorithms::state::{Hierarchy, TeamState};
use crate::collective::messenger::Messenger;
use crate::context::{Signal, SignalOp};

/// An eager message goes in pieces of this size. Over TCP, a longer put would be a bulk transfer, whose signal and
/// acknowledgement are messages of their own.
const PIECE_BYTES: usize = 31 << 10;
/// The pieces of one message add this much to the receiver's count between them, so it need not know their number.
const MESSAGE_WEIGHT: u64 = 1 << 16;
const CACHE_LINE: usize = 64;

impl TeamState {
    /// Leaves the size in bytes of each member's block in `received`, even after an overflow.
    #[inline]
    pub async unsafe fn alltoallv(
        &self,
        messenger: &impl Messenger,
        blocks: &Blocks<'_>,
        received: &mut [usize],
    ) -> Result<(), Failure> {
        let (Hierarchy { node, net, .. }, header) = (self.hierarchy(messenger), header_bytes(self.size));
        let is_small = self.size < messenger.table().size_matrix_below;
        // SAFETY: the caller's promise.
        unsafe {
            if self.size == 1 {
                SizeMatrix::new(blocks, 0, 0, |_| unreachable!()).receive(received, |_| unreachable!())?;
                blocks.keep_own(0, received);
                return Ok(());
            }
            if is_small && net.len() == 1 && header <= PAYLOAD_BYTES {
                return self.alltoallv_in_slots(messenger, node, blocks, received).await;
            }
            let net = &self.flat.net;
            if is_small {
                let messages = 2 * (self.size - 1);
                let longest = messenger.table().eager_below.saturating_add(header + CACHE_LINE);
                let (staging, borrowed) = net.staging(messenger, longest.saturating_mul(messages)).await;
                let room = staging.bytes / messages / CACHE_LINE * CACHE_LINE;
                if header <= room {
                    let outcome = net.alltoallv_in_messages(messenger, blocks, received, staging, room).await;
                    if borrowed.is_some() && outcome != Err(Failure::OutOfReach) {
                        // The area holds this member's messages, which the fabric may read until they have arrived.
                        net.sync(messenger).await;
                    }
                    return outcome;
                }
            }
            net.alltoallv_by_offsets(messenger, blocks, received).await
        }
    }

    /// On one node, a member's slot holds its header, and then a place for a short block for each other member.
    #[inline]
    async unsafe fn alltoallv_in_slots(
        &self,
        messenger: &impl Messenger,
        node: &NodeGroup,
        blocks: &Blocks<'_>,
        received: &mut [usize],
    ) -> Result<(), Failure> {
        let (me, header) = (self.me, header_bytes(self.size));
        let room = (PAYLOAD_BYTES - header) as u32 / (self.size - 1) as u32;
        let eager_below = messenger.table().slot_alltoallv_below.clamp(1, room as usize + 1);
        let place = |from: usize, to: usize| header + (to - usize::from(to > from)) * room as usize;
        // SAFETY: the places lie within a payload, which is read only between its owner's flag and this member's next.
        unsafe {
            let payload = node.next_payload();
            for block in blocks.for_others(me).filter(|block| (1..eager_below).contains(&block.bytes)) {
                block.pack(payload.add(place(me, block.to)));
            }
            // The header shares the flag's cache line, which the others are polling, so it is written last.
            write_header(payload, blocks);
            let step = node.sync(messenger).await;
            let matrix = SizeMatrix::new(blocks, me, eager_below, |from| node.payload(step, from));
            if !matrix.receive(received, |from| node.payload(step, from).add(place(from, me)))? {
                blocks.keep_own(me, received);
                Ok(())
            } else if blocks.reach == 0 {
                Err(Failure::OutOfReach)
            } else if messenger.is_shared(blocks.dest) {
                blocks.deliver_by_copies(messenger, node, matrix.deliveries(), received).await
            } else {
                let net = &self.flat.net;
                net.sync(messenger).await;
                blocks.deliver_by_puts(messenger, net, matrix.deliveries(), received, eager_below).await
            }
        }
    }
}

impl NetGroup {
    /// Each member sends every other one message: its header and, if that is short, its block. The bank has `room` bytes
    /// for each message that arrives, and for each that leaves. One that leaves is not overwritten for two steps, by
    /// when it has arrived, so nobody waits for an acknowledgement.
    async unsafe fn alltoallv_in_messages(
        &self,
        messenger: &impl Messenger,
        blocks: &Blocks<'_>,
        received: &mut [usize],
        staging: Staging,
        room: usize,
    ) -> Result<(), Failure> {
        let (me, others, header, step) = (self.rank, self.len() - 1, header_bytes(self.len()), self.begin());
        let eager_below = messenger.table().eager_below.clamp(1, room - header + 1);
        let message = |index: usize| staging.bank(step).wrapping_add(index * room);
        let incoming = |from: usize, to: usize| message(from - usize::from(from > to));
        // SAFETY: a header and an eager block fit in `room`, and are read only after all messages have arrived.
        unsafe {
            for (index, block) in blocks.for_others(me).enumerate() {
                let (outgoing, dest, mut bytes) = (message(others + index), incoming(me, block.to), header);
                write_header(outgoing, blocks);
                if (1..eager_below).contains(&block.bytes) {
                    block.pack(outgoing.add(header));
                    bytes += block.bytes;
                }
                for (earlier, (offset, length)) in (0..).zip(pieces(bytes, PIECE_BYTES)) {
                    let value = if offset + length < bytes { 1 } else { MESSAGE_WEIGHT - earlier };
                    let signal = Signal { address: step.arrivals().address, value, op: SignalOp::Add };
                    messenger.post(dest.add(offset), outgoing.add(offset), length, signal, self.pe(block.to));
                }
            }
            self.receive_count(messenger, step.arrivals(), others as u64 * MESSAGE_WEIGHT).await;
            let matrix = SizeMatrix::new(blocks, me, eager_below, |from| incoming(from, me));
            if matrix.receive(received, |from| incoming(from, me).add(header))? {
                return blocks
                    .deliver_by_puts(messenger, self, matrix.deliveries(), received, eager_below)
                    .await;
            }
            blocks.keep_own(me, received);
        }
        Ok(())
    }
}

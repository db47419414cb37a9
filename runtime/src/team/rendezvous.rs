//! How the members of a new active set agree on a workspace. They have none yet, so they send their bids to message
//! slots in each other's scratch, which any PE may claim.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::base::error::Routine;
use crate::collective::ReduceOp;
use crate::collective::pool::Bid;
use crate::collective::scratch::{RENDEZVOUS_BYTES, RENDEZVOUS_OFFSET};
use crate::context::{self, Members, Signal, SignalOp};
use crate::job::Job;
use crate::memory::{self, Atomic};
use crate::progress::wait;

/// Names an active set and its `pSync` in the same way on every PE.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(super) struct SetId {
    pub set: [u32; 4],
    pub p_sync: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct BidMessage {
    set_id: SetId,
    sender: usize,
    bid: Bid,
}

/// A sender claims a slot with an atomic and then fills it. The receiver reads the message and clears both flags.
#[repr(C)]
struct MessageSlot {
    claimed: u32,
    filled: u64,
    message: BidMessage,
}

/// This is ample: only a PE's parent and children in the tree of a set that is being formed write to it, one message
/// each.
const MESSAGE_SLOTS: usize = RENDEZVOUS_BYTES / size_of::<MessageSlot>();

/// This PE's side of the message slots.
#[derive(Default)]
pub(super) struct SetRendezvous {
    /// Keeps one thread from reading a message while another frees its slot.
    reading: Mutex<()>,
}

fn message_slots(job: &Job) -> impl Iterator<Item = *mut MessageSlot> + Clone {
    let first: *mut MessageSlot = job.memory.scratch().wrapping_add(RENDEZVOUS_OFFSET).cast();
    (0..MESSAGE_SLOTS).map(move |index| first.wrapping_add(index))
}

fn send(routine: Routine, job: &Job, message: BidMessage, pe: usize) {
    let (context, pe) = (context::internal(), pe as i32);
    let claim = Atomic::CompareSwap { expected: 0, new: 1 };
    // SAFETY: the slots are symmetric scratch, and a successful claim gives one to this sender alone.
    unsafe {
        let claimed =
            |slot: &*mut MessageSlot| context.atomic(routine, &raw mut (**slot).claimed, claim, pe) == 0;
        let slot = message_slots(job).cycle().find(claimed).expect("a cycle is endless");
        let signal = Signal { address: &raw mut (*slot).filled, value: 1, op: SignalOp::Set };
        let dest = (&raw mut (*slot).message).cast();
        context.put_signal(routine, dest, (&raw const message).cast(), size_of::<BidMessage>(), signal, pe);
    }
}

impl SetRendezvous {
    /// Takes the bid of `sender` for this set out of its slot, if it has arrived.
    fn take(&self, job: &Job, set_id: SetId, sender: usize) -> Option<Bid> {
        let _reading = self.reading.lock();
        // SAFETY: the two flags are only accessed atomically, and a message is read only after its slot is filled.
        message_slots(job).find_map(|slot| unsafe {
            let filled = AtomicU64::from_ptr(&raw mut (*slot).filled);
            if filled.load(Ordering::Acquire) == 0 {
                return None;
            }
            let message: BidMessage = memory::load((&raw const (*slot).message).cast());
            (message.set_id == set_id && message.sender == sender).then(|| {
                filled.store(0, Ordering::Relaxed);
                AtomicU32::from_ptr(&raw mut (*slot).claimed).store(0, Ordering::Release);
                message.bid
            })
        })
    }

    fn receive(&self, routine: Routine, job: &Job, set_id: SetId, sender: usize) -> Bid {
        let mut received = None;
        wait::until(
            routine,
            || format!("for PE {sender} to call with the same active set and pSync"),
            || {
                received = received.or_else(|| self.take(job, set_id, sender));
                received.is_some()
            },
        );
        received.expect("the wait has ended")
    }

    /// Merges the members' bids up a binary tree and passes the result down.
    pub fn merge(&self, routine: Routine, job: &Job, members: &Members, set_id: SetId, mine: Bid) -> Bid {
        let me = members.index_of(job.pe).expect("only members call");
        let children = (2 * me + 1..members.len().min(2 * me + 3)).map(|child| members.world_pe(child));
        let mut bid =
            children.clone().map(|child| self.receive(routine, job, set_id, child)).fold(mine, Bid::apply);
        if me > 0 {
            let parent = members.world_pe((me - 1) / 2);
            send(routine, job, BidMessage { set_id, sender: job.pe, bid }, parent);
            bid = self.receive(routine, job, set_id, parent);
        }
        children.for_each(|child| send(routine, job, BidMessage { set_id, sender: job.pe, bid }, child));
        bid
    }
}

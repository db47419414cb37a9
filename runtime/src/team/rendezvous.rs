//! How the members of an active set talk before they have a slot: letters in a box that any PE can write to.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::base::error::Routine;
use crate::collective::Operation;
use crate::collective::pool::Bid;
use crate::collective::scratch::{MAILBOX_BYTES, MAILBOX_OFFSET};
use crate::context::{self, Members, Signal, SignalOp};
use crate::job::Job;
use crate::memory::{self, Atomic};
use crate::progress::wait;

/// Names an active set and its `pSync` in the same way on every PE.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Subject {
    pub set: [u32; 4],
    pub p_sync: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Letter {
    subject: Subject,
    sender: usize,
    bid: Bid,
}

/// A sender claims a pigeonhole, then fills it; the owner empties it and withdraws the claim.
#[repr(C)]
struct Pigeonhole {
    claimed: u32,
    filled: u64,
    letter: Letter,
}

/// Only a PE's neighbours in the trees of the sets that are being formed write to it, a letter each.
const PIGEONHOLES: usize = MAILBOX_BYTES / size_of::<Pigeonhole>();

/// Keeps one thread from reading a letter while another frees its pigeonhole.
static READING: Mutex<()> = Mutex::new(());

fn pigeonholes(job: &Job) -> impl Iterator<Item = *mut Pigeonhole> + Clone {
    let first: *mut Pigeonhole = job.memory.scratch().wrapping_add(MAILBOX_OFFSET).cast();
    (0..PIGEONHOLES).map(move |index| first.wrapping_add(index))
}

fn send(routine: Routine, job: &Job, letter: Letter, pe: usize) {
    let (context, pe) = (context::internal(), pe as i32);
    let claim: Atomic<u32> = Atomic::CompareSwap { expected: 0, new: 1 };
    // SAFETY: pigeonholes are scratch, and the claim makes one this sender's.
    unsafe {
        let claimed =
            |hole: &*mut Pigeonhole| context.atomic(routine, &raw mut (**hole).claimed, claim, pe) == 0;
        let hole: *mut Pigeonhole = pigeonholes(job).cycle().find(claimed).expect("a cycle is endless");
        let signal = Signal { address: &raw mut (*hole).filled, value: 1, op: SignalOp::Set };
        let dest: *mut u8 = (&raw mut (*hole).letter).cast();
        context.put_signal(routine, dest, (&raw const letter).cast(), size_of::<Letter>(), signal, pe);
    }
}

fn take(job: &Job, subject: Subject, sender: usize) -> Option<Bid> {
    let _reading = READING.lock();
    // SAFETY: the two words are only accessed atomically, and a letter is read only once it is filled.
    pigeonholes(job).find_map(|hole| unsafe {
        let filled: &AtomicU64 = AtomicU64::from_ptr(&raw mut (*hole).filled);
        if filled.load(Ordering::Acquire) == 0 {
            return None;
        }
        let letter: Letter = memory::load((&raw const (*hole).letter).cast());
        (letter.subject == subject && letter.sender == sender).then(|| {
            filled.store(0, Ordering::Relaxed);
            AtomicU32::from_ptr(&raw mut (*hole).claimed).store(0, Ordering::Release);
            letter.bid
        })
    })
}

fn receive(routine: Routine, job: &Job, subject: Subject, sender: usize) -> Bid {
    let mut received: Option<Bid> = None;
    wait::until(
        routine,
        || format!("for PE {sender} to call with the same active set and pSync"),
        || {
            received = received.or_else(|| take(job, subject, sender));
            received.is_some()
        },
    );
    received.expect("the wait has ended")
}

/// Merges the members' bids up a binary tree and passes the result down.
pub(super) fn merge(routine: Routine, job: &Job, members: &Members, subject: Subject, mine: Bid) -> Bid {
    let me: usize = members.index_of(job.pe).expect("only members call");
    let children = (2 * me + 1..members.len().min(2 * me + 3)).map(|child| members.world_pe(child));
    let mut bid: Bid =
        children.clone().map(|child| receive(routine, job, subject, child)).fold(mine, Bid::apply);
    if me > 0 {
        let parent: usize = members.world_pe((me - 1) / 2);
        send(routine, job, Letter { subject, sender: job.pe, bid }, parent);
        bid = receive(routine, job, subject, parent);
    }
    children.for_each(|child| send(routine, job, Letter { subject, sender: job.pe, bid }, child));
    bid
}

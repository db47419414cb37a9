//! One link's state, and the credits that bound what is in flight on it.
//!
//! Each direction of a link has two windows. One is for packets on their last hop, which the receiver always consumes
//! at once. The other is for packets that it must relay, which wait only for the first kind of window. So no wait for
//! credit can form a cycle.

use std::collections::LinkedList;

use super::wire::{Credit, HEADER_BYTES, Kind};
use crate::base::error::Error;

/// The memory in which a PE holds packets for others. Its links have equal shares.
const RELAY_BYTES: usize = 6 << 20;
/// The bounds of such a share.
const SMALLEST_WINDOW: usize = 4 << 10;
const LARGEST_WINDOW: usize = 128 << 10;
/// How many of the largest packets fit in a window.
const PACKETS_IN_WINDOW: usize = 4;
/// What a waiting packet takes beyond its own bytes: its place in the queue, and the allocator's records.
const OVERHEAD: usize = 80;

/// The credit that a packet takes.
#[inline]
pub fn cost(packet: &[u8]) -> usize {
    packet.len() + OVERHEAD
}

/// The size of every window, and of the largest packet. They are the same on every PE.
#[derive(Clone, Copy)]
pub struct Window {
    pub bytes: usize,
    pub packet: usize,
}

impl Window {
    pub fn new(most_links: usize, largest_message: usize) -> Self {
        Self::of((RELAY_BYTES / most_links).clamp(SMALLEST_WINDOW, LARGEST_WINDOW), largest_message)
    }

    pub fn of(bytes: usize, largest_message: usize) -> Self {
        Self {
            bytes,
            packet: (largest_message - HEADER_BYTES).min(bytes / PACKETS_IN_WINDOW - OVERHEAD) / 8 * 8,
        }
    }

    /// Credit goes back in a message of its own from this amount on. While less is owed, every packet still fits.
    fn worth_returning(self) -> usize {
        self.bytes / 8 * 3
    }
}

/// A packet that waits at its relay.
pub struct Waiting {
    /// The link on which it came.
    pub source: usize,
    pub packet: Box<[u8]>,
}

#[derive(Default)]
pub struct Link {
    /// The PE at the other end.
    pub pe: usize,
    /// The credit taken by packets that were sent for that PE itself, and for it to relay.
    pub delivering: usize,
    pub relaying: usize,
    /// Other PEs' packets for that PE. Unlike a ring, a list keeps no memory from an earlier peak.
    pub queue: LinkedList<Waiting>,
    /// The credit that is owed for packets which came for this PE.
    pub delivered: usize,
    /// The credit of packets that came to be relayed and still wait here.
    pub held: usize,
    /// The credit that is owed for those that have left, in all and by target.
    pub forwarded: usize,
    pub credits: Vec<Credit>,
    /// The failed links that the other end has yet to hear of.
    pub losses: Vec<usize>,
    /// A message about the job's end that has yet to be sent, and whether the other end's has come.
    pub farewell: Option<Kind>,
    pub has_heard_farewell: bool,
    /// A packet has passed between this link and another.
    pub has_relayed: bool,
    /// How many relays had been avoided when the other end last was. It is 0 once that has been heard from.
    pub avoided_at: u64,
    /// A probe has yet to be sent, or the answer to the other end's.
    pub owes_probe: bool,
    pub owes_answer: bool,
    pub is_pending: bool,
    pub failure: Option<Error>,
}

impl Link {
    #[inline]
    pub fn may_deliver(&self, cost: usize, window: Window) -> bool {
        self.delivering + cost <= window.bytes
    }

    /// Other PEs' packets leave room for one of this PE's own, which could otherwise starve.
    pub fn may_forward(&self, cost: usize, window: Window) -> bool {
        self.may_deliver(cost + window.bytes / PACKETS_IN_WINDOW, window)
    }

    /// Whether the other end has room for a packet whose target has `taken` this much credit already. A target gets no
    /// more than is left free, so one that has stopped leaves room for the others.
    #[inline]
    pub fn may_relay(&self, cost: usize, taken: usize, window: Window) -> bool {
        taken + cost <= window.bytes - self.relaying
    }

    /// Records that a packet from this link has left for `target`, or has been dropped.
    pub fn note_forwarded(&mut self, target: usize, cost: usize) {
        (self.held, self.forwarded) = (self.held - cost, self.forwarded + cost);
        match self.credits.iter_mut().rfind(|credit| credit.target as usize == target) {
            Some(credit) => credit.bytes += cost as u32,
            None => self.credits.push(Credit { target: target as u32, bytes: cost as u32 }),
        }
    }

    /// Whether credit must go back now. While packets wait here, the other end may be short of even a little.
    #[inline]
    pub fn owes_credit(&self, window: Window) -> bool {
        self.delivered.max(self.forwarded) >= window.worth_returning()
            || self.owes_answer
            || (self.held > 0 && self.forwarded > 0)
    }
}

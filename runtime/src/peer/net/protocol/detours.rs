//! Sends packets again by another relay, when the first has stopped with them in its hands.
//!
//! A packet that passes through a relay is copied until it is acknowledged. The receiver drops whichever of the two comes
//! second, so taking a relay for stopped when it is not costs only the traffic.

use std::collections::{HashMap, VecDeque};

use crate::fabric::{Address, Endpoint, Posted};

/// Bounds the copies. A packet that finds no room has none, and waits for its relay.
const MOST_BYTES: usize = 3 << 19;
/// What a copy takes beyond its own bytes, if it is the only one for its target.
const OVERHEAD: usize = 256;
/// If both relays have been tried, the target itself has probably stopped. The tries then come up to this many looks apart.
const MOST_LOOKS: u32 = 16;

struct Kept {
    sequence: u64,
    packet: Box<[u8]>,
    /// The relay that took it last. `None` while it has to be sent again.
    relay: Option<usize>,
    /// The looks since it was last sent, and how often it has been sent again.
    looks: u32,
    tries: u32,
}

#[derive(Default)]
pub struct Detours {
    /// By target, the oldest first.
    copies: HashMap<Address, VecDeque<Kept>>,
    bytes: usize,
    /// The targets that may have copies to send.
    due: Vec<Address>,
}

impl Detours {
    /// A packet has gone to `relay`.
    pub fn keep(&mut self, to: Address, sequence: u64, packet: &[u8], relay: usize) {
        if self.bytes + packet.len() + OVERHEAD <= MOST_BYTES {
            self.bytes += packet.len() + OVERHEAD;
            let copy = Kept { sequence, packet: packet.into(), relay: Some(relay), looks: 0, tries: 0 };
            self.copies.entry(to).or_default().push_back(copy);
        }
    }

    /// Drops the copies up to this sequence number.
    #[inline]
    pub fn release(&mut self, to: Address, sequence: u64) {
        if self.bytes > 0 {
            self.release_kept(to, sequence);
        }
    }

    fn release_kept(&mut self, to: Address, sequence: u64) {
        let Some(copies) = self.copies.get_mut(&to) else { return };
        while let Some(copy) = copies.pop_front_if(|copy| copy.sequence <= sequence) {
            self.bytes -= copy.packet.len() + OVERHEAD;
        }
        if copies.is_empty() {
            self.copies.remove(&to);
        }
    }

    /// Says whether a packet for `to` has been unacknowledged for too long, at least since the last look. If so, its relay
    /// is avoided, and it is due to be sent again with all that have been sent only once.
    pub fn look(&mut self, to: Address, endpoint: &mut dyn Endpoint) -> bool {
        let Some(copies) = self.copies.get_mut(&to) else { return false };
        copies.iter_mut().for_each(|copy| copy.looks = copy.looks.saturating_add(1));
        let Kept { sequence: oldest, relay, looks, tries, .. } = copies[0];
        if looks < 2u32.saturating_pow(tries).clamp(2, MOST_LOOKS) {
            return false;
        }
        relay.or_else(|| endpoint.relay_for(to)).inspect(|&relay| endpoint.avoid_relay(relay));
        for copy in copies.iter_mut().filter(|copy| copy.sequence == oldest || copy.tries == 0) {
            (copy.relay, copy.looks, copy.tries) = (None, 0, copy.tries.saturating_add(1));
        }
        if !self.due.contains(&to) {
            self.due.push(to);
        }
        true
    }

    pub fn has_copies_for(&self, to: Address) -> bool {
        self.copies.contains_key(&to)
    }

    #[inline]
    pub fn has_output(&self) -> bool {
        !self.due.is_empty()
    }

    /// Sends what is due, as far as the endpoint takes it. The endpoint reports a failure with the next packet.
    #[cold]
    pub fn send(&mut self, endpoint: &mut dyn Endpoint) {
        self.due.retain(|&to| {
            let mut unsent =
                self.copies.get_mut(&to).into_iter().flatten().filter(|copy| copy.relay.is_none());
            unsent.any(|copy| {
                let is_refused = matches!(endpoint.send(to, &copy.packet), Posted::Busy | Posted::Declined);
                copy.relay = endpoint.relay_for(to).filter(|_| !is_refused);
                is_refused
            })
        });
    }
}

//! Shares an endpoint's sends, transfers and bounce buffers among its peers.
//!
//! A peer that has stopped keeps what it holds. So each may take only as much of the common part as is still free,
//! which is half for the first. A peer that holds nothing may also draw on a reserve, and so always gets on.

use std::ops::{Index, IndexMut};

/// Only as many stopped PEs as this can use up the reserve: all those of a large node.
const RESERVE: usize = 128;
/// Buffer memory for each direction of the first worker. Both together fit the common 8 MiB locked-memory limit.
const PACKET_BYTES: usize = 1 << 20;
/// One peer can then have all of its channel's unacknowledged packets in flight.
const FEWEST_SENDS: usize = 64;
const FEWEST_RECEIVES: usize = 32;
const TRANSFERS: usize = 128;
/// One peer gets 2 MiB, which a link of 400 Gb/s carries in 40 µs.
const BOUNCES: usize = 64;
pub(super) const BOUNCE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Resource {
    Send,
    Transfer,
    Bounce,
}

/// What one peer holds of each resource.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Holdings([u16; 3]);

impl Index<Resource> for Holdings {
    type Output = u16;

    fn index(&self, resource: Resource) -> &u16 {
        &self.0[resource as usize]
    }
}

impl IndexMut<Resource> for Holdings {
    fn index_mut(&mut self, resource: Resource) -> &mut u16 {
        &mut self.0[resource as usize]
    }
}

pub(super) struct Quotas {
    pub receives: usize,
    common: Holdings,
    reserve: u16,
    /// What all peers hold together.
    pub used: Holdings,
}

impl Quotas {
    /// Sends and transfers each get half of the provider's transmit queue at most, so neither can fill it.
    pub(super) fn new((transmit, receive): (usize, usize), packet: usize, worker: usize) -> Self {
        let buffers = if worker == 0 { PACKET_BYTES / packet } else { 0 };
        let half = (transmit / 2).max(1);
        let reserve = RESERVE.min(half / 2);
        let common =
            [buffers.max(FEWEST_SENDS), TRANSFERS, BOUNCES].map(|wanted| wanted.min(half - reserve) as u16);
        Self {
            receives: buffers.max(FEWEST_RECEIVES).min(receive).max(1),
            common: Holdings(common),
            reserve: reserve as u16,
            used: Holdings::default(),
        }
    }

    pub(super) fn common(&self, resource: Resource) -> usize {
        self.common[resource].into()
    }

    /// The most operations that are ever with the provider.
    pub(super) fn operations(&self) -> usize {
        self.receives
            + self.common(Resource::Send)
            + self.common(Resource::Transfer)
            + 2 * usize::from(self.reserve)
    }

    #[inline]
    pub(super) fn admits(&self, held: &Holdings, resource: Resource) -> bool {
        let reserve = if held[resource] == 0 { self.reserve } else { 0 };
        held[resource] + self.used[resource] < self.common[resource] + reserve
    }

    #[inline]
    pub(super) fn take(&mut self, held: &mut Holdings, resource: Resource) {
        held[resource] += 1;
        self.used[resource] += 1;
    }

    #[inline]
    pub(super) fn give_back(&mut self, held: &mut Holdings, resource: Resource) {
        held[resource] -= 1;
        self.used[resource] -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_node_of_stopped_peers_leaves_room_for_another_within_the_providers_queue() {
        const DEPTH: usize = 512;
        let mut quotas = Quotas::new((DEPTH, DEPTH), 8192, 0);
        for resource in [Resource::Send, Resource::Transfer, Resource::Bounce] {
            let taken = Vec::from_iter((0..DEPTH).map(|_| {
                let mut held = Holdings::default();
                while quotas.admits(&held, resource) {
                    quotas.take(&mut held, resource);
                }
                held[resource]
            }));
            assert!(taken[0] >= 32 && taken[128] > 0, "{taken:?}");
        }
        let posted = usize::from(quotas.used[Resource::Send] + quotas.used[Resource::Transfer]);
        assert!(posted <= DEPTH && posted + quotas.receives == quotas.operations());
    }
}

//! The endpoints that are in this one's address vector. Any other PE costs four bytes.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use tally_libfabric_sys::fi_addr_t;

use super::quotas::Holdings;
use crate::fabric::Address;
use crate::fabric::by_address::ByAddress;

/// How far a further worker has got with telling a PE about itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Greeting {
    Owed,
    /// Messages may follow, but writes and reads must wait for the answer.
    Sent,
    Done,
}

pub(super) struct Peer {
    /// The provider's number for it.
    pub route: fi_addr_t,
    pub held: Holdings,
    pub greeting: Greeting,
    /// The provider has accepted a message for it, so any connection that it needs is made.
    pub is_reached: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PeerId(NonZeroU32);

pub(super) struct Peers {
    ids: ByAddress<PeerId>,
    all: Vec<Peer>,
}

impl Peers {
    pub(super) fn new(n_pes: usize) -> Self {
        Self { ids: ByAddress::new(n_pes), all: Vec::new() }
    }

    #[inline]
    pub(super) fn find(&self, address: Address) -> Option<PeerId> {
        self.ids.get(address).copied()
    }

    pub(super) fn add(&mut self, address: Address, route: fi_addr_t, greeting: Greeting) -> PeerId {
        let id = PeerId(NonZeroU32::MIN.saturating_add(self.all.len() as u32));
        self.all.push(Peer { route, held: Holdings::default(), greeting, is_reached: false });
        self.ids.insert(address, id);
        id
    }
}

impl Index<PeerId> for Peers {
    type Output = Peer;

    #[inline]
    fn index(&self, id: PeerId) -> &Peer {
        &self.all[id.0.get() as usize - 1]
    }
}

impl IndexMut<PeerId> for Peers {
    #[inline]
    fn index_mut(&mut self, id: PeerId) -> &mut Peer {
        &mut self.all[id.0.get() as usize - 1]
    }
}

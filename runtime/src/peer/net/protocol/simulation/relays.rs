//! Two relays between every pair of simulated PEs, of which one may stop.

use crate::fabric::Address;

#[derive(Default)]
pub struct Relays {
    /// Each PE's, which is 0 or 1.
    in_use: [usize; 3],
    pub stopped: Option<usize>,
    /// The packets that the stopped one holds, with their targets.
    pub held: Vec<(Address, Vec<u8>)>,
}

impl Relays {
    pub fn in_use(&self, pe: usize) -> usize {
        self.in_use[pe]
    }

    pub fn avoid(&mut self, pe: usize, relay: usize) {
        self.in_use[pe] = 1 - relay;
    }

    /// Says whether a packet gets no further than its relay. If it does, the target answers by the same one.
    pub fn hold(&mut self, from: Address, to: Address, packet: &[u8]) -> bool {
        let relay = self.in_use[from.pe()];
        if self.stopped == Some(relay) {
            self.held.push((to, packet.to_vec()));
        } else {
            self.in_use[to.pe()] = relay;
        }
        self.stopped == Some(relay)
    }
}

//! Enters other endpoints into the address vector, and introduces a further worker to the PEs that it uses.

use super::state::OfiEndpoint;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::ofi::hello;
use crate::fabric::ofi::peers::{Greeting, PeerId};
use crate::fabric::{Address, Event, EventHandler, Posted};

impl OfiEndpoint {
    /// The peer at `to`, once our greeting has got as far as is `needed`, or the answer to a post that cannot go now.
    #[inline]
    pub(super) fn route(&mut self, to: Address, needed: Greeting) -> Result<PeerId, Posted> {
        match self.peers.find(to) {
            Some(peer) if self.peers[peer].greeting >= needed => Ok(peer),
            known => self.first_route(to, known, needed),
        }
    }

    #[cold]
    fn first_route(
        &mut self,
        to: Address,
        known: Option<PeerId>,
        needed: Greeting,
    ) -> Result<PeerId, Posted> {
        let peer = match known {
            Some(peer) => peer,
            // A packet of that worker has overtaken its hello.
            None if to.worker() != 0 => return Err(Posted::Busy),
            None => self.insert_first_worker(to.pe()).map_err(Posted::Failed)?,
        };
        if self.peers[peer].greeting == Greeting::Owed {
            match self.send_hello(to, peer) {
                Posted::Yes if self.directory.provider.must_know_initiator => {
                    self.peers[peer].greeting = Greeting::Sent
                }
                Posted::Yes => self.peers[peer].greeting = Greeting::Done,
                refusal => return Err(refusal),
            }
        }
        if self.peers[peer].greeting >= needed { Ok(peer) } else { Err(Posted::Busy) }
    }

    pub(super) fn insert_first_worker(&mut self, pe: usize) -> Result<PeerId> {
        let directory = self.directory.clone();
        let Some(name) = directory.names.get(pe) else {
            return Err(Error::new(ErrorKind::Fabric, format_args!("this fabric does not reach PE {pe}")));
        };
        self.insert(Address::new(pe, 0), name, if self.worker == 0 { Greeting::Done } else { Greeting::Owed })
    }

    fn insert(&mut self, address: Address, name: &[u8], greeting: Greeting) -> Result<PeerId> {
        let route = self.resources.insert(name).map_err(|failure| {
            let (pe, cause) = (address.pe(), failure.explain(&self.library));
            let advice = "TALLY_DEVICES can put all nodes on one network";
            Error::new(
                ErrorKind::Fabric,
                format_args!("the address of PE {pe} is unusable ({cause}); {advice}"),
            )
        })?;
        Ok(self.peers.add(address, route, greeting))
    }

    fn send_hello(&mut self, to: Address, peer: PeerId) -> Posted {
        let from = Address::new(self.directory.pe, self.worker);
        self.send_to(to, peer, &hello::encode(self.directory.token, from, &self.name))
    }

    /// Learns how to answer a further worker, or that a PE has learnt how to answer this one.
    #[cold]
    pub(super) fn take_hello(&mut self, from: Address, name: &[u8], events: &mut EventHandler<'_>) {
        if from.pe() >= self.directory.names.n_pes() {
            return;
        }
        if let Some(peer) = self.peers.find(from) {
            return self.peers[peer].greeting = Greeting::Done;
        }
        if let Some(sockets) = &mut self.sockets {
            sockets.expect_worker(from.worker());
        }
        match self.insert(from, name, Greeting::Done) {
            Ok(_) if self.directory.provider.must_know_initiator => self.answer_hello(from, events),
            Ok(_) => (),
            Err(cause) => events(Event::Failed { address: Some(from), work_id: None, cause }),
        }
    }

    pub(super) fn answer_hello(&mut self, to: Address, events: &mut EventHandler<'_>) {
        let peer = self.peers.find(to).expect("its hello has been taken");
        match self.send_hello(to, peer) {
            Posted::Yes => (),
            Posted::Busy | Posted::Declined => self.unanswered.push(to),
            Posted::Failed(cause) => events(Event::Failed { address: Some(to), work_id: None, cause }),
        }
    }
}
